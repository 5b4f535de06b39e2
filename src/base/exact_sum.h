#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace covey {

class Archive;

// A sum with no rounding until it is read, so that it does not depend on the terms' order or on
// how they were shared among ranks. It holds up to 2³⁰ terms, in digits of 32 bits.
class ExactSum {
 public:
  void add(double term) {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const auto exponent = static_cast<int>(bits >> 52 & 0x7FF);
    if (exponent == 0x7FF) {
      unbounded_ += term;
      return;
    }
    // |term| = mantissa × 2^(place − 1074)
    const std::uint64_t mantissa = (bits << 12 >> 12) | (exponent > 0 ? 1ULL << 52 : 0);
    const int place = std::max(exponent, 1) - 1;
    const std::uint64_t low = (mantissa & kDigit) << place % 32;
    const std::uint64_t high = (mantissa >> 32) << place % 32;
    const std::int64_t sign = bits >> 63 == 0 ? 1 : -1;
    std::int64_t* digits = &digits_[place / 32];
    digits[0] += sign * static_cast<std::int64_t>(low & kDigit);
    digits[1] += sign * static_cast<std::int64_t>((low >> 32) + (high & kDigit));
    digits[2] += sign * static_cast<std::int64_t>(high >> 32);
  }
  void add(const ExactSum& other);
  double value() const;  // Within a unit in the last place.

  void keep(Archive& archive);

 private:
  static constexpr std::uint64_t kDigit = 0xFFFFFFFF;

  std::array<std::int64_t, 67> digits_{};
  double unbounded_ = 0;  // The sum of the terms that are not finite.
};

}  // namespace covey
