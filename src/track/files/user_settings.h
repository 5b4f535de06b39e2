#pragma once

#include "covey/track.h"
#include "formats/settings_file.h"

namespace covey::io {

// A tracking file's [user] table, but for its history.
User read_user(const Setting& table, TrackMethod method);

}  // namespace covey::io
