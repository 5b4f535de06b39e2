#include <iostream>

#include "cli/program.h"

int main(int argc, char** argv) {
  try {
    return covey::cli::run_program(argc, argv);
  } catch (...) {
    const auto [message, code] = covey::cli::current_failure();
    std::cerr << "covey: " << message << '\n';
    return code;
  }
}
