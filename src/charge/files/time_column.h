// A column of times, with all that its file states about them.
#pragma once

#include <string>
#include <vector>

#include "charge/files/site_clock.h"
#include "charge/files/table_file.h"

namespace covey::charging {

// Whether most of the first cells are times, or intervals of them. Epoch numbers count only under
// a header that speaks of time.
bool holds_times(const TableFile& file, int column);

// One stamp a row; absent where the cell is no time. A time of day in another column is added, and
// a zone in the header, in the cell or in another column becomes an offset. With kSeries, an
// interval's end is moved to its start, and a repeated hour is placed by the rows' order.
// Throws InputError where the meaning is in doubt.
enum class Times { kEvents, kSeries };
io::Stamps read_times(TableFile& file, const std::string& role, int column, Times kind);

}  // namespace covey::charging
