#pragma once

#include <cmath>

namespace covey {

// A compensated sum (Neumaier) of finite terms, whose error does not grow with their number.
class Sum {
 public:
  void add(double term) {
    const double total = total_ + term;
    lost_ += std::abs(total_) >= std::abs(term) ? (total_ - total) + term : (term - total) + total_;
    total_ = total;
    magnitude_ += std::abs(term);
  }
  double value() const { return total_ + lost_; }
  // How far rounding in the terms themselves may have moved the value.
  double noise() const { return 1e-15 * magnitude_; }

 private:
  double total_ = 0;
  double lost_ = 0;
  double magnitude_ = 0;
};

}  // namespace covey
