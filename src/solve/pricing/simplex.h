#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "covey/model.h"

namespace covey::fleet {

// A dense bounded dual simplex for small models, whose bounds can change between solves.
//
// Constraints are the n variables' bounds, then the rows. A basis is n of them, held at one side
// each; its inverse is kept whole. As every constraint has two finite sides (implied or artificial
// where the model has none), choosing the sides makes any basis dual feasible for any cost.
class Simplex {
 public:
  enum class Result { kOptimal, kCutOff, kInfeasible, kFailed };
  using Basis = std::vector<std::int16_t>;
  static constexpr std::size_t kMostVariables = 300;
  static constexpr std::size_t kMostRows = 3000;

  // The model must stay as it is while in use. Rows hold to within `tolerance`.
  void load(const Model& model, double tolerance);
  // `basis` is empty or from an earlier solve of the same model.
  void start(std::span<const double> cost, const Basis& basis);

  double lower(int variable) const { return lower_[variable]; }
  double upper(int variable) const { return upper_[variable]; }
  void set_bounds(int variable, double lower, double upper);

  // Each pivot takes one from `budget`. kFailed claims nothing; it also stands for unbounded.
  Result solve(double cutoff, int& budget);

  std::span<const double> x() const { return {activity_.data(), n_}; }
  double objective() const { return objective_; }
  // A lower bound from the multipliers alone, which holds whatever error the inverse has gathered.
  double proven_bound();
  double cost_size() const { return cost_size_; }
  // Whether a point next to x is feasible too. It takes the place of x.
  bool holds_at(std::span<const double> point);
  void save(Basis& basis) const { basis.assign(basis_.begin(), basis_.end()); }

 private:
  std::span<const Term> terms(int constraint) const;
  double side(std::size_t slot) const;
  void express(int constraint);
  void exchange(std::size_t slot, int constraint);
  void locate();
  int most_violated();
  std::ptrdiff_t ratio_test(int constraint, double direction);
  bool proves_infeasible(int constraint, double direction);
  double least_over_box(std::span<const double> weights, std::span<double> residual,
                        double noise) const;

  const Model* model_ = nullptr;
  std::size_t n_ = 0;
  double tolerance_ = 0;
  std::vector<std::size_t> start_;
  std::vector<Term> terms_;
  std::vector<double> lower_, upper_, norm_;  // For each constraint.
  std::vector<double> cost_;
  double cost_size_ = 0;

  std::vector<int> basis_;     // The constraint in each slot.
  std::vector<int> slot_;      // Of each constraint, or −1.
  std::vector<double> sense_;  // +1 if a slot is held at its lower side, −1 at its upper.
  std::vector<double> held_;   // The value at which x last held it.
  std::vector<double> multipliers_;
  std::vector<double> inverse_;  // ∂x_j/∂(slot i's value) is at [j * n + i].
  std::vector<double> activity_, alpha_, work_;
  std::vector<int> spare_;
  std::vector<std::size_t> candidates_;
  double objective_ = 0;
};

}  // namespace covey::fleet
