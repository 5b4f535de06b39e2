#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "page/folder.h"

namespace covey::report {

// Writes one of a folder's files as a table. Call finish() before the folder's commit().
class Csv {
 public:
  Csv(Folder& folder, std::string name, const std::vector<std::string>& header);

  template <class... Cells>
  void row(const Cells&... cells) {
    (cell(cells), ...);
    end_row();
  }

  void cell(std::string_view text);  // It stays text: see csv_text().
  void cell(double number);          // Every digit that it needs. NaN is an empty cell.
  void cell(const std::optional<double>& number);
  void cell(std::integral auto number) { integer(static_cast<std::int64_t>(number)); }
  void end_row();

  void finish();

 private:
  void integer(std::int64_t number);
  char* room(std::size_t size);
  void end_cell(char* end);

  Folder& folder_;
  std::string name_;
  std::string buffer_;
  std::size_t used_ = 0;
};

}  // namespace covey::report
