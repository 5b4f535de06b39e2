#include "page/csv.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "page/escape.h"

namespace covey::report {
namespace {

constexpr std::size_t kChunk = 1 << 18;
constexpr std::size_t kLongestNumber = 32;

// Whether csv_text() would certainly leave it alone, as it does most names.
bool is_plain(std::string_view text) {
  static constexpr auto kPlain = [] {
    std::array<bool, 256> plain{};
    for (int c = '('; c <= '~'; ++c) plain[c] = true;
    for (const unsigned char c : std::string_view(",;=+-@")) plain[c] = false;
    return plain;
  }();
  return std::ranges::all_of(text, [](unsigned char c) { return kPlain[c]; });
}

}  // namespace

Csv::Csv(Folder& folder, std::string name, const std::vector<std::string>& header)
    : folder_(folder), name_(std::move(name)) {
  for (const std::string& column : header) cell(column);
  end_row();
}

// For a cell and the comma after it.
char* Csv::room(std::size_t size) {
  if (used_ + size >= buffer_.size()) buffer_.resize(2 * (used_ + size + 1));
  return buffer_.data() + used_;
}

void Csv::end_cell(char* end) {
  *end = ',';
  used_ = end + 1 - buffer_.data();
}

void Csv::cell(std::string_view text) {
  const auto copy = [&](std::string_view safe) {
    end_cell(std::ranges::copy(safe, room(safe.size())).out);
  };
  is_plain(text) ? copy(text) : copy(csv_text(text));
}

void Csv::cell(double number) {
  // Most of a plan is whole numbers, which print faster as such. It also drops the sign of −0.
  if (std::abs(number) < 1e15 && number == static_cast<double>(static_cast<std::int64_t>(number))) {
    integer(static_cast<std::int64_t>(number));
    return;
  }
  std::array<char, kLongestNumber> digits{};
  char* const first = digits.data();
  const char* last = std::isnan(number) ? first : fmt::format_to(first, FMT_COMPILE("{}"), number);
  end_cell(std::copy_n(first, last - first, room(kLongestNumber)));
}

void Csv::cell(const std::optional<double>& number) { cell(number.value_or(std::nan(""))); }

void Csv::integer(std::int64_t number) {
  end_cell(fmt::format_to(room(kLongestNumber), FMT_COMPILE("{}"), number));
}

void Csv::end_row() {
  buffer_[used_ - 1] = '\n';
  if (used_ >= kChunk) finish();
}

void Csv::finish() {
  folder_.append(name_, {buffer_.data(), used_});
  used_ = 0;
}

}  // namespace covey::report
