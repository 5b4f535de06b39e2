#include "base/exact_sum.h"

#include <cmath>

#include "base/archive.h"

namespace covey {
namespace {

// The digits from the first to the last that is not zero.
template <class Digits>
std::pair<int, int> used(const Digits& digits) {
  int first = 0;
  int end = static_cast<int>(digits.size());
  while (end > 0 && digits[end - 1] == 0) --end;
  while (first < end && digits[first] == 0) ++first;
  return {first, end};
}

}  // namespace

void ExactSum::add(const ExactSum& other) {
  for (std::size_t k = 0; k < digits_.size(); ++k) digits_[k] += other.digits_[k];
  unbounded_ += other.unbounded_;
}

double ExactSum::value() const {
  if (unbounded_ != 0) return unbounded_;
  // After the carries each digit is from −2³¹ to below 2³¹, which makes the digits unique.
  auto digits = digits_;
  const auto [first, end] = used(digits);
  for (int k = first; k < end && k + 1 < std::ssize(digits); ++k) {
    const std::int64_t carry = (digits[k] + (1LL << 31)) >> 32;
    digits[k] -= carry * (1LL << 32);
    digits[k + 1] += carry;
  }
  const int top = used(digits).second;
  double sum = 0;
  for (int k = std::max(0, top - 3); k < top; ++k)
    sum = sum * 0x1p-32 + static_cast<double>(digits[k]);
  return std::ldexp(sum, 32 * (top - 1) - 1074);
}

void ExactSum::keep(Archive& archive) {
  auto [first, end] = used(digits_);
  archive("first", first)("end", end)("unbounded", unbounded_);
  archive.expect(first >= 0 && first <= end && end <= std::ssize(digits_));
  if (archive.reads()) digits_.fill(0);
  archive.fixed("digits", std::span(digits_).subspan(first, end - first));
}

}  // namespace covey
