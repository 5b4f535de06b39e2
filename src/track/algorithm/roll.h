#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace covey::tracking {

// Which agents of a kind are held here. Lane j of every array belongs to the j-th of them.
struct Roll {
  int first = 0;               // The number in the fleet of the kind's first agent, here or not.
  std::vector<int> numbers{};  // In the fleet, increasing.

  std::size_t size() const { return numbers.size(); }
  std::size_t row(std::size_t lane) const { return numbers[lane] - first; }  // In the kind's table.

  std::optional<std::size_t> lane(int number) const {
    if (numbers.empty() || number < numbers.front() || number > numbers.back()) return std::nullopt;
    if (numbers.back() - numbers.front() + 1 == std::ssize(numbers))
      return number - numbers.front();
    const auto found = std::ranges::lower_bound(numbers, number);
    return *found == number ? std::optional<std::size_t>(found - numbers.begin()) : std::nullopt;
  }
};

}  // namespace covey::tracking
