#include "page/content.h"

#include <fmt/format.h>

namespace covey::report {

void add(ReportContent& content, std::string_view label, std::string_view value) {
  content.facts.push_back({std::string(label), std::string(value)});
}

void add(ReportContent& content, std::string_view label, std::optional<double> value, int digits) {
  if (value) add(content, label, fmt::format("{:.{}g}", *value, digits));
}

}  // namespace covey::report
