#pragma once

#include <string>

#include "base/communicator.h"

namespace covey::cli {

enum ExitCode { kUsable = 0, kUnusable = 1, kBadInput = 2 };

struct Ranks {
  Link& link;
  int threads = 0;       // The default for each.
  bool traffic = false;  // Set if the user asks what each rank sent.
};

// Parses the command line and runs it. On ranks it offers only `solve` and `track`, and only the
// leader prints.
int run_program(int argc, char** argv, Ranks* ranks = nullptr);

// The same for one process, which also reports any failure.
int run_alone(int argc, char** argv);

struct Failure {
  std::string message;
  ExitCode code = kUnusable;
};

Failure current_failure();  // Call it in a catch block.

}  // namespace covey::cli
