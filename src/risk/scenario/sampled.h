#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/formula/program.h"
#include "covey/fleet.h"

namespace covey::scenario {

// The sample under which a point is furthest outside a row.
struct Excess {
  std::size_t sample = 0;
  double amount = -kInfinity;
};

// An agent's uncertain rows. Each is linear in a few features of the sample: the formula
// `nominal * efficiency` makes one feature, efficiency, however many coefficients it sets.
// Features are evaluated a chunk of samples at a time. The parts come from the formulas alone,
// never from the samples' values, as certificates count them. The agent and samples must outlive
// this.
//
// Equalities with uncertain right sides are solved for the agent's states. The agent that this
// shows is then a rewritten one, with the same variables: see states.cpp.
class SampledRows {
 public:
  // A feature's part in a row: it adds feature × factor to the coefficient of each term.
  struct Part {
    int feature = 0;
    // By position in the row's terms, or Uncertain::kRightSide. Each is there at most once.
    std::vector<Term> factors;
  };
  struct Entry {
    int row = 0;  // In the model.
    Row certain;  // With zero for each uncertain number.
    std::vector<Part> parts{};
    std::vector<std::size_t> ignored{};  // Discarded samples, in increasing order.
    int bound_of = -1;                   // The state, if the row stands for one of its bounds.

    bool only_right_side() const;
  };
  static constexpr std::size_t kChunk = 1024;

  SampledRows() = default;
  // Without any samples the rows can only be counted. Throws InputError.
  SampledRows(const Agent& agent, const Table& samples);

  const Agent& agent() const { return *agent_; }
  const std::vector<Entry>& rows() const { return rows_; }
  // Each as the row `terms <= right side`, so that its excess is its use. `row` is its position.
  const std::vector<Entry>& shares() const { return shares_; }

  const Table& samples() const { return *samples_; }
  const std::vector<const Column*>& columns() const { return columns_; }  // Those in use.

  void ignore(std::size_t row, std::vector<std::size_t> samples) {
    rows_[row].ignored = std::move(samples);
  }

  // Moves a row's one side inwards, under every sample.
  void tighten(std::size_t row, double margin);
  // Takes a number for each sample off the row's one side. The column must outlive this.
  void subtract(std::size_t row, const Column& amounts);

  // Writes part k's feature, for the sample first + j, to values[k * count + j].
  void evaluate(const Entry& entry, std::size_t first, std::size_t count,
                std::vector<double>& values, formula::Scratch& scratch) const;

  // The row as one sample makes it.
  Row realize(const Entry& entry, std::size_t sample) const;

  // Calls visit(first, amounts) with how far x is outside the row, for a chunk of samples at a
  // time: −∞ for those that it ignores. For a direction, right sides count as zero.
  void for_each_excess(
      const Entry& entry, std::span<const double> x, bool direction,
      const std::function<void(std::size_t, std::span<const double>)>& visit) const;
  Excess worst_excess(const Entry& entry, std::span<const double> x, bool direction = false) const;

 private:
  struct Feature {
    formula::Program program{};  // Input 0 is `nominal`; input 1 + k is columns_[k].
    double nominal = 0;
    int formula = 0;
    const double* table = nullptr;  // Its value under each sample, if it has no program.
  };
  class Compiler;
  class States;

  static double& number(Row& row, int term);
  static Row row_of(const Share& share);
  static void add_factor(Entry& entry, int feature, int term, double factor);
  void solve_for_states();

  void run(const Feature& feature, std::size_t first, std::size_t count, double* values,
           formula::Scratch& scratch) const;
  std::pair<double, double> check_values(const Feature& feature) const;  // Its least and most.

  const Agent* agent_ = nullptr;
  const Table* samples_ = nullptr;
  std::vector<Entry> rows_, shares_;
  std::vector<Feature> features_;
  std::vector<const Column*> columns_;
  // With states: the rewritten agent, and how far each sample moves each state.
  std::shared_ptr<const Agent> rewritten_;
  std::shared_ptr<const std::vector<double>> drifts_;
};

}  // namespace covey::scenario
