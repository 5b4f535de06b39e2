#include "track/transport/fault_simulator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/option.h"

namespace covey::network {

void check_faults(const Faults& faults) {
  require(faults.loss >= 0 && faults.loss <= 0.99, "loss", faults.loss, "a share from 0 to 0.99");
  require(faults.duplication >= 0 && faults.duplication <= 1, "duplication", faults.duplication,
          "a share from 0 to 1");
  require(faults.delay >= 0 && faults.delay <= 1000, "delay", faults.delay,
          "from 0 to 1000 rounds");
  require(faults.outage >= 0 && faults.outage <= 0.99, "outage", faults.outage,
          "a share from 0 to 0.99");
  require(faults.outage_steps >= 1 && faults.outage_steps <= 100'000, "outage_steps",
          faults.outage_steps, "from 1 to 100000");
  require(faults.patience.value_or(1) >= 1, "patience", faults.patience.value_or(1), "at least 1");
}

double mixing_pace(const Faults& faults) {
  const double down = faults.outage > 0 ? faults.outage * faults.outage_steps : 0;
  return (1 - faults.loss) * (1 - faults.outage) / (1 + faults.delay + down);
}

int choose_patience(const Faults& faults) {
  constexpr double kFalseAlarm = 1e-9;  // The chance of so long a silence.
  constexpr double kSpareRounds = 5;    // For neighbours whose rounds are not quite in time.
  constexpr double kLongest = 1 << 28;  // It may double, and must fit in 32 bits.
  const auto run = [](double chance) {
    return chance > 0 ? std::log(kFalseAlarm) / std::log(chance) : 0;
  };
  const double silence = faults.delay + run(faults.loss) + faults.outage_steps * run(faults.outage);
  return faults.patience.value_or(std::min(kLongest, kSpareRounds + std::ceil(silence)));
}

FaultSimulator::FaultSimulator(const Faults& faults, const Graph& graph, std::uint64_t seed)
    : faults_(faults), seed_(seed) {
  list_events(graph);
  const std::vector<bool> start = absent_;
  for (int step = 0; !events_.empty();) {
    move_to(step);
    const auto first = std::ranges::find(absent_, false);
    if (first == absent_.end())
      fail(faults.origin, "at step {} no agent is present. Keep one.", step);
    if (const int lost = graph.first_unreachable(absent_); lost >= 0) {
      fail(faults.origin,
           "at step {} no path joins agent {} and agent {} through those present. Add edges, or "
           "let other agents leave.",
           step, first - absent_.begin(), lost);
    }
    if (next_ == events_.size()) break;
    step = events_[next_].step;
  }
  absent_ = start;
  next_ = 0;
}

// An agent whose first event is to join is absent until then.
void FaultSimulator::list_events(const Graph& graph) {
  for (const bool joins : {false, true}) {
    for (const auto& [step, agents] : joins ? faults_.joins : faults_.leaves) {
      for (const int agent : agents) {
        if (agent < 0 || agent >= graph.agents() || step < 1) {
          fail(faults_.origin,
               "agent {} cannot {} at step {}. Number agents from 0 to {}, and steps from 1.",
               agent, joins ? "join" : "leave", step, graph.agents() - 1);
        }
        events_.push_back({step, agent, joins});
      }
    }
  }
  if (events_.empty()) return;
  std::ranges::stable_sort(events_, {}, &Event::step);
  absent_.resize(graph.agents());
  std::vector<const Event*> last(graph.agents());
  for (const Event& event : events_) {
    const Event* before = std::exchange(last[event.agent], &event);
    if (!before) {
      absent_[event.agent] = event.joins;
    } else if (before->joins == event.joins || before->step == event.step) {
      fail(faults_.origin, "agent {} is listed at steps {} and {}. Let it leave and join by turns.",
           event.agent, before->step, event.step);
    }
  }
}

std::vector<int> FaultSimulator::move_to(int step) {
  std::vector<int> changed;
  for (const Event& event : step == 0 ? std::span(events_) : std::span<Event>())
    changed.push_back(event.agent);
  for (; next_ < events_.size() && events_[next_].step <= step; ++next_) {
    absent_[events_[next_].agent] = !events_[next_].joins;
    changed.push_back(events_[next_].agent);
  }
  return changed;
}

// Both directions fail together. Each link's periods start at a round of its own.
bool FaultSimulator::is_down(int a, int b, int round) const {
  if (faults_.outage == 0) return false;
  const auto [low, high] = std::minmax(a, b);
  const std::int64_t shift = (7919LL * low + 104729LL * high) % faults_.outage_steps;
  Random random(seed_ + 0x9E3779B97F4A7C15 * high, Purpose::kOutage, low,
                (round + shift) / faults_.outage_steps);
  return random.uniform() < faults_.outage;
}

std::array<int, 2> FaultSimulator::fate(int sender, int receiver, int round, Random& stream) const {
  const auto lateness = [&] {
    if (faults_.loss > 0 && stream.uniform() < faults_.loss) return -1;
    return faults_.delay == 0 ? 0 : static_cast<int>(stream.uniform() * (faults_.delay + 1));
  };
  const int first = lateness();
  const bool twice = faults_.duplication > 0 && stream.uniform() < faults_.duplication;
  const int second = twice ? lateness() : -1;
  if (!present(sender) || is_down(sender, receiver, round)) return {-1, -1};
  return {first, second};
}

}  // namespace covey::network
