#include "cli/program.h"

int main(int argc, char** argv) { return covey::cli::run_alone(argc, argv); }
