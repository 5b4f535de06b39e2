#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "charge/files/headers.h"
#include "charge/files/zones.h"
#include "covey/charging.h"
#include "formats/sheet.h"

namespace covey::charging {

// One of the input files: its columns by the user's names, how each was read, and the rows that
// had to be skipped.
class TableFile {
 public:
  TableFile(io::Sheet sheet, const Files& files);

  const io::Sheet& sheet() const { return sheet_; }
  Zones& zones() { return zones_; }

  // −1 if absent. A role such as energy_kwh is also found under another unit, as "Energy (Wh)".
  int find(const std::string& role) const;
  int require(const std::string& role) const;
  int second_column(const std::string& role) const;  // The TIME of --columns role=DATE+TIME.

  // Whether most of the column's first cells pass the test.
  template <class Test>
  bool mostly(int column, Test test) const {
    constexpr std::size_t kRowsSeen = 100;
    int lead = 0;
    for (std::size_t row = 0; row < std::min(kRowsSeen, sheet_.rows()); ++row) {
      const std::string_view cell = sheet_.text(row, column);
      if (!cell.empty()) lead += test(cell) ? 1 : -1;
    }
    return lead > 0;
  }
  template <class Test>
  std::vector<int> columns_that(Test test) const {
    std::vector<int> columns;
    for (int column = 0; column < std::ssize(sheet_.headers()); ++column) {
      if (mostly(column, test)) columns.push_back(column);
    }
    return columns;
  }

  // The other file's dates settle the order of day and month, if this one's do not.
  void consult(const TableFile& other) { others_.push_back(&other.sheet_); }
  std::optional<bool> date_order(int column) const;

  struct Numbers {
    int column = -1;
    Quantity quantity = Quantity::kEnergy;
    std::optional<Unit> unit{};  // That the header states.
    int unit_column = -1;
  };
  Numbers numbers(const std::string& role, int column, Quantity quantity);
  // In the usual unit. Absent if there is no such column, or unless the cell is a finite number.
  std::optional<double> number(std::size_t row, const Numbers& numbers) const;

  // For the summary, which says how each column was read, and which were not.
  void record(const std::string& role, int column, std::string_view how = "");
  void use(int column) { used_[column] = true; }
  bool used(int column) const { return used_[column]; }

  // "column 'a' holds 'b', which is not a time"
  std::string fault(std::size_t row, int column, std::string_view expected) const;
  void skip(std::size_t row, std::string reason);  // A row keeps its first reason.

  // Adds the reading and the skipped rows. Throws if that is most of them, as then the fault is the
  // file's.
  void close(Problem& problem);

 private:
  const Files& files_;
  io::Sheet sheet_;
  Zones zones_;
  std::vector<const io::Sheet*> others_;
  std::vector<bool> used_;
  std::vector<std::string> readings_;
  std::vector<std::pair<std::size_t, std::string>> skipped_;
};

io::Sheet read_sheet(const std::filesystem::path& file, const Files& files);

}  // namespace covey::charging
