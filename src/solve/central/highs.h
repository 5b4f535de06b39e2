// covey's use of HiGHS, whose header stays in one source file.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "solve/presolve/program.h"

namespace covey::fleet {

struct HighsGoal {
  double gap = 0;
  double absolute_gap = 0;
  int nodes = std::numeric_limits<int>::max();
  double seconds = kInfinity;
  // Whether it may search smaller models for plans. It cannot pause in those, which take seconds.
  bool heuristics = true;
  double cost_size = 0;  // Of a typical cost coefficient; 0 to work it out.
  std::vector<double> start{};
};

struct HighsProgress {
  // No point costs less. It is +∞ if there is none.
  double bound = -kInfinity;
  std::vector<double> point{};  // The best since the last report, if any.
  double work = 0;              // So far.
  bool finished = false;
  bool unbounded = false;  // Perhaps.
  // Of a linear programme's optimum, for each row: what one more unit of its activity costs.
  std::vector<double> prices{};
};

using Stop = std::function<bool()>;

// The program's shares are ignored.
HighsProgress solve_with_highs(const Program& program, const HighsGoal& goal, const Stop& stop);

// A search that can be paused, so that it may take turns with another. HiGHS runs on a thread of
// its own, but only while advance() waits for it.
class HighsSearch {
 public:
  HighsSearch(const Program& program, const HighsGoal& goal);
  // HiGHS looks up only between its own steps. If it is in a long one, it is left to end alone.
  ~HighsSearch();
  HighsSearch(const HighsSearch&) = delete;
  HighsSearch& operator=(const HighsSearch&) = delete;

  struct Turn {
    double work = kInfinity;      // It pauses at this total, or at a better point...
    double bound = kInfinity;     // ...or once it has proven this.
    std::vector<double> point{};  // A better one than it knows.
    bool heuristics = false;      // Allows them from now on.
  };
  HighsProgress advance(Turn turn, const Stop& stop);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

struct Relaxed {
  double cost = 0;
  std::vector<double> prices;  // For each row: what one more unit of its activity costs.
};

// Minimizes these costs over the model as it is, with its integers relaxed. Empty without an
// optimum.
std::optional<Relaxed> relax(const Model& model, std::span<const double> cost);

// Returns the largest change.
double round_integers(const Program& program, std::span<double> x);

// The best point with the same integers, to a tight tolerance. Empty if there is none.
std::vector<double> polish(Program program, std::span<const double> x, const Stop& stop);

}  // namespace covey::fleet
