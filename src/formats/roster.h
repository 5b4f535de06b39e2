#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace covey::io {

struct RosterLine {
  std::string agent;
  int rank = 0;  // Always 0 for one process.
  std::string place;
};

// A table of agent,rank that names each agent once. Throws InputError.
std::vector<RosterLine> read_roster(const std::filesystem::path& file, int ranks);

}  // namespace covey::io
