#include "page/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace covey::report {

std::string rounded_up(double value) {
  std::string nearest = fmt::format("{:.3g}", value);
  if (std::stod(nearest) >= value) return nearest;
  return fmt::format("{:.3g}",
                     std::stod(nearest) + std::pow(10, std::floor(std::log10(value)) - 2));
}

std::string grouped(double count) {
  if (count >= 1e15) return rounded_up(count);
  return fmt::format("{}", fmt::group_digits(static_cast<std::int64_t>(count)));
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string risk(double epsilon) { return epsilon < 1 ? rounded_up(epsilon) : "no promise"; }

std::string figure_of(double value, int digits) {
  if (!std::isfinite(value)) return "none";
  const double size = std::abs(value);
  if (size < std::min(999.5, std::pow(10, digits) - 0.5) || size >= 1e15)
    return fmt::format("{:.{}g}", value + 0.0, digits);
  const int decimals = std::max(0, digits - 1 - static_cast<int>(std::log10(size)));
  std::string text = fmt::format("{:.{}f}", size, decimals);
  const std::size_t whole = std::min(text.find('.'), text.size());
  text.resize(std::max(whole, text.find_last_not_of("0.") + 1));
  for (std::size_t at = whole; at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return (value < 0 ? "-" : "") + text;
}

std::string percent(double share) {
  return figure_of(100 * share, 3) + (std::isfinite(share) ? "%" : "");
}

void append(std::string& text, std::string_view sentence) {
  if (!text.empty() && !sentence.empty()) text += ' ';
  text += sentence;
}

}  // namespace covey::report
