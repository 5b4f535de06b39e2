// Dicts and data frames, for the readers of settings and tables.
#pragma once

#include <memory>

#include "convert.h"
#include "covey/frame.h"
#include "formats/settings_file.h"

namespace covey::python {

// A data frame or a dict of columns. Unlike Given::table(), it keeps text and times.
std::shared_ptr<const Frame> frame_of(const Given& table);

// Marks a value as such a table, where it might also be something else.
struct HeldFrame {
  std::shared_ptr<const Frame> frame;
};

// A dict with a file's keys. None is left out, and paths start from the process's folder.
io::SettingsFile settings_of(const Given& given);

}  // namespace covey::python
