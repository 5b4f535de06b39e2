#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "track/algorithm/block.h"

namespace covey::tracking {

// Minimizes F_t(x) = Σ_i f_i,t(x_i, σ(x)) over the sets, from the true costs, which only a
// simulation has. Every rank calls each function, and they share sums alone. Its vectors hold the
// kinds' decisions one after another.
class Optimum {
 public:
  using Decisions = std::span<const std::span<const double>>;

  Optimum(const std::vector<Context>& kinds, Decisions start, const Communicator& communicator);

  struct Comparison {
    double regret = 0;    // F(x) − F(x*)
    double distance = 0;  // ‖x − x*‖
    double size = 0;      // ‖x*‖
  };
  // Empty if no stationary point was found: the cost may be unbounded, or kinked at its optimum.
  // An agent whose decisions are NaN is absent, and left out.
  // It also gives up once it has evaluated the costs `budget` times in all.
  std::optional<Comparison> compare(int step, Decisions decisions, double budget);
  double& evaluations() { return evaluations_; }

  // At the last comparison.
  std::span<const double> point() const { return x_; }
  std::span<const double> gradient() const { return gradient_; }

  void keep(Archive& archive);

 private:
  struct Part {
    Context context;
    std::size_t offset;
    SetScratch sets{};
    std::vector<double> terms{};
    std::vector<std::uint8_t> absent{};
  };

  // Σ term(k) over the present agents' components, for each of its N results.
  template <std::size_t N, class Term>
  std::array<double, N> add_up(Term term) const;
  std::vector<double> add_terms(std::size_t count, bool past_decisions) const;
  double evaluate(std::span<const double> x, std::vector<double>& gradient);
  void try_step(double length);
  double residual();
  bool minimize();

  const Communicator& communicator_;
  std::vector<Part> parts_;
  double agents_ = 0;
  int step_ = 0;
  double yardstick_ = 1;  // A safe step length, by which a gradient is judged as small.
  double length_ = 1;     // The last step length, with which the next search starts.
  double least_size_ = kInfinity;
  double cost_ = 0;
  double evaluations_ = 0;
  double budget_ = 0;
  std::vector<double> x_, gradient_, trial_, trial_gradient_, sigma_, mean_slope_;
  CostScratch scratch_;
};

}  // namespace covey::tracking
