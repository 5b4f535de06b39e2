// Numbers as the spreadsheets of any country write them.
#pragma once

#include <string_view>

namespace covey::io {

// What a file's cells show of its marks: 1,234 alone may be 1234 or 1.234.
class Marks {
 public:
  explicit Marks(char delimiter = ',') : suggested_(delimiter == ';' ? ',' : '.') {}

  void hear(std::string_view cell);

  // NaN unless the cell is a number or an infinity, beyond doubt.
  double parse(std::string_view cell) const;

 private:
  struct Seen {
    bool decimal = false;
    bool grouping = false;
  };

  const Seen& seen(char mark) const { return mark == '.' ? point_ : comma_; }
  Seen& seen(char mark) { return mark == '.' ? point_ : comma_; }
  bool is_decimal(char mark) const;
  double parse_any(std::string_view cell) const;

  char suggested_;
  Seen point_, comma_;
};

// Such as 1,234 or -12.500.
bool may_be_thousands(std::string_view cell);

}  // namespace covey::io
