#pragma once

#include <filesystem>

#include "covey/charging.h"

namespace covey::charging {

// A site, without its series, and the files that hold those.
struct SiteFile {
  Site site;
  std::filesystem::path limits, load, solar;
};

SiteFile read_site(const std::filesystem::path& file);

}  // namespace covey::charging
