// Judges a plan on the fleet as it was given, sharing nothing with the code that made the plan.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/sum.h"
#include "covey/fleet.h"
#include "risk/scenario/sampled.h"

namespace covey::scenario {

// The first bound, integrality, row or sample that the agent's point breaks; empty if none.
std::string recheck_agent(const SampledRows& sampled, std::span<const double> x, double tolerance,
                          bool with_samples = true);

// 1 for each sample under which the point breaks some row.
std::vector<std::uint8_t> find_broken(const SampledRows& sampled, std::span<const double> x,
                                      double tolerance);

// What one agent's point costs and uses.
struct Usage {
  double cost = 0;
  std::vector<int> limits;
  std::vector<double> use, noise;  // Of each of those, and how far rounding may have moved it.
  std::vector<double> size{};      // Of its terms: see the top of recheck.cpp.
};

Usage find_usage(const Agent& agent, std::span<const double> x);

struct Totals {
  double objective = 0;
  std::vector<double> use;  // Of each limit.
  std::string fault;        // The first limit that is passed; empty if none.
};

// Adds up the agents' usage, which must come in their order.
class Tally {
 public:
  explicit Tally(std::size_t limits) : use_(limits), noise_(limits), size_(limits) {}

  void add(const Usage& usage) { change(usage, 1); }
  void remove(const Usage& usage) { change(usage, -1); }
  std::string fault(std::size_t number, const Limit& limit, double tolerance) const;  // Or empty.
  Totals judge(std::span<const Limit> limits, double tolerance) const;

 private:
  void change(const Usage& usage, double sign);

  Sum objective_;
  std::vector<Sum> use_;
  std::vector<double> noise_, size_;
};

}  // namespace covey::scenario
