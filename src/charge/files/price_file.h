#pragma once

#include <vector>

#include "charge/files/table_file.h"

namespace covey::charging {

// Prices are read in two steps, as their times help to find the clock that then places them.
class PriceFile {
 public:
  explicit PriceFile(const Files& files);

  const FileTimes& times() const { return times_; }  // Of the rows that have a price.
  void add_to(Problem& problem);                     // Whose clock is set.

 private:
  void read_times(const std::vector<int>& columns);

  TableFile file_;
  FileTimes times_;
  std::vector<double> per_mwh_;
};

}  // namespace covey::charging
