#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace covey::blocks {

// Disjoint sets of variables, whose joins can be taken back. Paths are not compressed, so that
// each join changes one link; joining by size keeps them logarithmic.
class Components {
 public:
  explicit Components(std::size_t variables) : links_(variables, -1) {}

  int root(int variable) const {
    while (links_[variable] >= 0) variable = links_[variable];
    return variable;
  }
  int size(int root) const { return -links_[root]; }

  // Joins two roots, which may be the same, and returns the new one.
  int join(int a, int b) {
    if (a == b) return a;
    if (size(a) < size(b)) std::swap(a, b);
    joins_.push_back({b, size(b)});
    count(size(a), size(b), 1);
    links_[a] += links_[b];
    links_[b] = a;
    return a;
  }

  std::size_t joins() const { return joins_.size(); }
  void keep_joins(std::size_t first) {
    for (; joins_.size() > first; joins_.pop_back()) {
      const auto [b, size_of_b] = joins_.back();
      const int a = links_[b];
      links_[a] += size_of_b;
      links_[b] = -size_of_b;
      count(size(a), size_of_b, -1);
    }
  }

  // Over the sets of two or more: their number, the sum of their sizes, and of their squares.
  double sets() const { return joined() - static_cast<double>(joins()); }
  double joined() const { return static_cast<double>(joined_); }
  double squares() const { return static_cast<double>(squares_); }

 private:
  struct Join {
    int root = 0;  // Of the smaller set.
    int size = 0;
  };

  void count(std::int64_t a, std::int64_t b, int sign) {
    const int alone = (a == 1 ? 1 : 0) + (b == 1 ? 1 : 0);
    joined_ += sign * alone;
    squares_ += sign * (2 * a * b + alone);
  }

  std::vector<int> links_;  // A variable's parent, or minus the size of the set of a root.
  std::vector<Join> joins_;
  std::int64_t joined_ = 0;
  std::int64_t squares_ = 0;
};

}  // namespace covey::blocks
