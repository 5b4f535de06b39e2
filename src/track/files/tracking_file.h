#pragma once

#include "covey/files.h"
#include "formats/settings_file.h"
#include "formats/spread.h"

namespace covey::io {

// Every rank calls it; a null link is one process.
// Other ranks' agents have empty sets.
Spread<TrackingInput> read_tracking(const std::filesystem::path& file, Link* link);
Spread<TrackingInput> read_tracking(const SettingsFile& settings, Link* link);

}  // namespace covey::io
