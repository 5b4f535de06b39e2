#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/graph.h"
#include "base/random.h"

namespace covey::network {

// The simulated faults of a network. They depend on the seed, the link and the round alone. Here
// and below, `outage_steps` must have been turned into rounds.
class FaultSimulator {
 public:
  // Throws InputError, also if those who are present are ever disconnected.
  FaultSimulator(const Faults& faults, const Graph& graph, std::uint64_t seed);

  // Returns the agents who may have joined or left since the last call.
  std::vector<int> move_to(int step);
  bool present(int agent) const { return absent_.empty() || !absent_[agent]; }

  // Draw a receiver's messages of one round from this, in the order of its neighbours.
  Random stream(int receiver, int round) const {
    return {seed_, Purpose::kFaults, static_cast<std::uint32_t>(receiver),
            static_cast<std::uint32_t>(round)};
  }
  // By how many rounds the message and its copy are late; −1 for one that never comes.
  std::array<int, 2> fate(int sender, int receiver, int round, Random& stream) const;

 private:
  struct Event {
    int step, agent;
    bool joins;
  };

  void list_events(const Graph& graph);
  bool is_down(int a, int b, int round) const;

  const Faults& faults_;
  std::uint64_t seed_;
  std::vector<Event> events_;  // By step.
  std::size_t next_ = 0;
  std::vector<bool> absent_;
};

// Throws OptionError for a value out of range.
void check_faults(const Faults& faults);

// The share of a perfect network's speed of mixing that is left.
double mixing_pace(const Faults& faults);

// Rounds of silence that chance explains less than once in a billion times.
int choose_patience(const Faults& faults);

}  // namespace covey::network
