// Readers for one rank of several. Every rank calls the same one; a null link is one process.
#pragma once

#include "core/team.h"
#include "covey/files.h"

namespace covey::io {

template <class Input>
struct Spread {
  Input input;
  Placement placement;
};

// The fleet has this rank's agents. No other's model or samples are opened.
Spread<FleetInput> read_fleet(const std::filesystem::path& file, const FleetFileOptions& options,
                              Link* link);

// Other ranks' agents have empty sets.
Spread<TrackingInput> read_tracking(const std::filesystem::path& file, Link* link);

}  // namespace covey::io
