#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "charge/files/site_clock.h"
#include "covey/charging.h"
#include "formats/sheet.h"

namespace covey::charging {

// One of the input files: its columns by the user's names, and the rows that had to be skipped.
class TableFile {
 public:
  TableFile(const std::filesystem::path& file, const Files& files);

  const io::Sheet& sheet() const { return sheet_; }
  int find(const std::string& role) const;  // −1 if absent.
  int require(const std::string& role) const;

  // Times in a column whose name holds "UTC" need no Z.
  FileTimes times(const std::vector<int>& columns) const;

  // Absent, and the row skipped, unless the cell is a finite number.
  std::optional<double> number(std::size_t row, int column);

  void skip(std::size_t row, std::string reason);  // A row keeps its first reason.
  void skip_cell(std::size_t row, int column, std::string_view expected);

  // Lists the skipped rows. Throws if that is all of them, as then the fault is the file's.
  void close(std::vector<Skipped>& skipped);

 private:
  const Files& files_;
  io::Sheet sheet_;
  std::vector<std::pair<std::size_t, std::string>> skipped_;
};

}  // namespace covey::charging
