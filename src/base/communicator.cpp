#include "base/communicator.h"

#include <algorithm>

namespace covey {

Communicator::Communicator(Placement placement, std::size_t agents, MessageLog log)
    : placement_(std::move(placement)),
      agents_(static_cast<int>(agents)),
      rank_(placement_.link ? placement_.link->rank() : 0),
      size_(placement_.link ? placement_.link->size() : 1),
      log_(std::move(log)) {}

std::vector<int> Communicator::own() const {
  std::vector<int> agents;
  for (int i = 0; i < agents_; ++i) {
    if (rank_of(i) == rank_) agents.push_back(i);
  }
  return agents;
}

std::string Communicator::name(int agent) const {
  return "agent " + (placement_.names.empty() ? std::to_string(agent) : placement_.names[agent]);
}

void Communicator::add(std::string_view kind, std::vector<ExactSum>& sums) const {
  reduce(kind, sums, [](std::vector<ExactSum>& own, const std::vector<ExactSum>& other) {
    for (std::size_t k = 0; k < own.size(); ++k) own[k].add(other.at(k));
  });
}

void Communicator::take_largest(std::string_view kind, std::vector<double>& values) const {
  reduce(kind, values, [](std::vector<double>& own, const std::vector<double>& other) {
    for (std::size_t k = 0; k < own.size(); ++k) own[k] = std::max(own[k], other.at(k));
  });
}

bool Communicator::agrees(std::string_view kind, std::uint64_t value) const {
  std::pair range(value, value);
  reduce(kind, range, [](auto& own, const auto& other) {
    own = {std::min(own.first, other.first), std::max(own.second, other.second)};
  });
  return range.first == range.second;
}

}  // namespace covey
