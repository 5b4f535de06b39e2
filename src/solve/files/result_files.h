#pragma once

#include "covey/fleet.h"
#include "formats/sheet.h"

namespace covey::io {

// As covey::read_plan, for a table that need not be a file.
Plan read_plan(const Sheet& sheet, const Fleet& fleet);

}  // namespace covey::io
