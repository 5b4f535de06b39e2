#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "page/chart.h"

namespace covey::report {

// A result in words, for the terminal and the page alike.
struct ReportContent {
  using Rows = report::Rows;

  std::string answer;
  Rows facts{};                      // A label and a value each.
  Rows table{};                      // Under its header.
  std::vector<std::string> notes{};  // One that starts with "  - " is an item of a list.

  // For the page only, which shows these first and then the above as its details.
  std::string command = "covey";
  bool usable = true;
  std::vector<std::string> lead{};  // Under the answer. A note that is also here is not repeated.
  Rows highlights{};                // A few facts, in large type.
  std::vector<Figure> figures{};
};

// Adds a fact. One without a value is left out.
void add(ReportContent& content, std::string_view label, std::string_view value);
void add(ReportContent& content, std::string_view label, std::optional<double> value, int digits);

std::string to_text(const ReportContent& content);
std::string to_html(const ReportContent& content);

// An enumerator's name, from a list in the enumeration's order.
template <class Enum>
std::string_view pick(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[static_cast<int>(value)];
}

}  // namespace covey::report
