// The history, or the list of cars.
#pragma once

#include <vector>

#include "charge/files/drivers.h"
#include "charge/files/site_clock.h"
#include "charge/files/table_file.h"

namespace covey::charging {

// It is read in two steps, as its times help to find the clock that then places them.
class StayFile {
 public:
  enum class Kind { kHistory, kCars };
  StayFile(TableFile& file, const Files& files, Kind kind);

  const FileTimes& times() const { return times_; }

  // What to make of the rows that are plugged in at the plan's start.
  enum class Open { kCars, kListedElsewhere, kSkipped };
  void read_history(const Options& options, Open role, Drivers& drivers, Problem& problem);

  void read_cars(const Options& options, Drivers& drivers, Problem& problem);

 private:
  struct TimeRole {
    int column = -1;
    std::size_t position = 0;  // In times_.
  };

  TimeRole add_times(const std::string& role, int column);
  std::optional<Time> time(std::size_t row, TimeRole role, const Clock& clock,
                           std::optional<Time> after = {}) const;
  bool is_blank(std::size_t row, int column) const;
  Car car(std::size_t row, int driver, const Options& options, Problem& problem) const;
  void take_open_rows(const std::vector<std::size_t>& rows, const Options& options, Open role,
                      Drivers& drivers, Problem& problem);

  TableFile& file_;
  FileTimes times_;
  int user_, charger_ = -1, transaction_ = -1;
  TimeRole arrival_, departure_, stated_, due_;
  TableFile::Numbers energy_, delivered_, power_;
};

}  // namespace covey::charging
