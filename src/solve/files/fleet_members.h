#pragma once

#include <filesystem>
#include <vector>

#include "base/communicator.h"
#include "formats/settings_file.h"

namespace covey::io {

// Who is in a fleet, in what order and on which rank.
struct Members {
  struct Own {
    std::filesystem::path model;
    std::size_t kind = 0;  // The [[agents]] table that matched it.
  };

  Placement placement;
  std::vector<Own> own;
};

// From a fleet file's patterns and roster. Every rank calls it. Throws InputError.
Members find_members(const std::filesystem::path& file, const Setting& root, Link* link);

}  // namespace covey::io
