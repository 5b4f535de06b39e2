#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "covey/charging.h"

namespace covey::charging {

// A name in lower case, without the zeros that lead its numbers, and as valid UTF-8. Spreadsheets
// and card readers change those, so names with one key are one driver.
std::string driver_key(std::string_view name);

// Numbers a problem's drivers, and warns of names that are nearly alike. It refers to the text of
// the names that it is given.
class Drivers {
 public:
  explicit Drivers(Problem& problem) : problem_(problem) {}

  int number(std::string_view name);
  void finish();

 private:
  Problem& problem_;
  std::unordered_map<std::string_view, int> by_name_;
  std::unordered_map<std::string, int> by_key_;
  std::vector<std::string> merged_;
};

}  // namespace covey::charging
