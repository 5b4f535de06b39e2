#pragma once

#include "covey/files.h"
#include "formats/spread.h"

namespace covey::io {

// Every rank calls it; a null link is one process.
// The fleet has this rank's agents. No other's model or samples are opened.
Spread<FleetInput> read_fleet(const std::filesystem::path& file, const FleetFileOptions& options,
                              Link* link);

}  // namespace covey::io
