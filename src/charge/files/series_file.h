#pragma once

#include <string>
#include <utility>
#include <vector>

#include "charge/files/site_clock.h"
#include "charge/files/table_file.h"

namespace covey::charging {

// A number that changes over time, such as a price. It is read in two steps, as its times help to
// find the clock that then places them.
class SeriesFile {
 public:
  // `role` is the usual name of its column of numbers.
  SeriesFile(TableFile& file, const Files& files, std::string role, Quantity quantity);

  const FileTimes& times() const { return times_; }  // Of the rows that have a number.
  bool states_unit() const { return unit_stated_; }

  // In time order, by the problem's clock. Closes the file.
  std::vector<std::pair<Time, double>> place(Problem& problem);

 private:
  void find_times(const Files& files);
  void add_offsets(int column, int other);

  TableFile& file_;
  std::string role_;
  FileTimes times_;
  int time_column_ = -1;
  bool unit_stated_ = false;
  std::vector<double> values_;
};

}  // namespace covey::charging
