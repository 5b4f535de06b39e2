// Works out the site's clock from the times in the files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "covey/charging.h"
#include "formats/times.h"

namespace covey::charging {

struct FileTimes {
  std::string source;
  std::vector<io::Stamps> columns;
};

// Throws InputError where the files leave the clock in doubt in a way that would move a deadline.
Clock find_clock(const FileTimes& prices, const FileTimes& history,
                 std::span<const FileTimes* const> others, std::vector<std::string>& warnings);

// A time without an offset is the site's; if the clock shows it twice, the first.
Time instant_of(const io::Stamp& stamp, const Clock& clock);

}  // namespace covey::charging
