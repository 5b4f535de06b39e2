#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "solve/protocol/messages.h"

namespace covey::fleet {

// Minimize cost·x over a program's points within these bounds, which are at least as tight as its
// own and do not cross.
struct Question {
  std::span<const double> cost, lower, upper;
  Effort effort{};
};

struct Answer {
  // No point costs less: +∞ if there is none, −∞ if the cost may be unbounded or nothing is known.
  double bound = -kInfinity;
  bool found = false;  // Whether x holds a point.
  double work = 0;
  PricerKind pricer = PricerKind::kBounds;
  bool searched = false;  // Whether it had to branch.
};

// A large fleet's agents are never in the cache. Asking for all their small arrays at once lets the
// waits overlap.
template <class... Vectors>
void fetch(const Vectors&... vectors) {
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kMost = 32 * kLine;  // The processor sees a longer read coming.
  for (const std::span<const std::byte> bytes : {std::as_bytes(std::span(vectors))...}) {
    for (std::size_t k = 0; k < std::min(bytes.size(), kMost); k += kLine)
      __builtin_prefetch(&bytes[k]);
  }
}

// Answers one question after another. The program and the options must outlive it. The
// program's costs may change between questions, so nothing that it keeps may depend on them.
class Pricer {
 public:
  virtual ~Pricer() = default;
  virtual Answer minimize(const Question& question, std::span<double> x) = 0;
};

struct PricerOptions {
  std::size_t most_arcs = 0;     // The work that compiling a diagram may take.
  std::function<bool()> stop{};  // Asks a long search to return what it has.
};

// Null unless the program is one inequality over binaries, with weights on a coarse grid.
std::unique_ptr<Pricer> make_knapsack_pricer(const Program& program, const PricerOptions& options);

// Null unless the rows send one unit of flow through a network without cycles.
std::unique_ptr<Pricer> make_path_pricer(const Program& program, const PricerOptions& options);

// Null unless every continuous variable is fixed, pinned by an equality or in no row, and the
// diagram fits its budget.
std::unique_ptr<Pricer> make_diagram_pricer(const Program& program, const PricerOptions& options);

// Null unless one continuous quantity joins small stages: see chain.h.
std::unique_ptr<Pricer> make_chain_pricer(const Program& program, const PricerOptions& options);

std::unique_ptr<Pricer> make_simplex_pricer(const Program& program, const PricerOptions& options);

std::unique_ptr<Pricer> make_highs_pricer(const Program& program, const PricerOptions& options);

// The fastest that applies.
std::unique_ptr<Pricer> make_pricer(const Program& program, const PricerOptions& options);

// For each variable, whether the integers and the equalities determine it.
std::vector<std::uint8_t> find_determined(const Program& program);

// Sets a variable that is in no row, and returns its least cost.
double minimize_alone(const Question& question, int variable, std::span<double> x);

// The size against which a priced cost counts as zero. It is the largest, unless that is a penalty
// which would drown the model's other costs, or the prices.
double cost_size(const Program& program, std::span<const double> cost);

}  // namespace covey::fleet
