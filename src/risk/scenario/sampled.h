#pragma once

#include <cstddef>
#include <functional>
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
class SampledRows {
 public:
  // A feature's part in a row: it adds feature × factor to the coefficient of each term.
  struct Part {
    int feature = 0;
    std::vector<Term> factors;  // By position in the row's terms, or Uncertain::kRightSide.
  };
  struct Entry {
    int row = 0;  // In the model.
    Row certain;  // With zero for each uncertain number.
    std::vector<Part> parts{};
    std::vector<std::size_t> ignored{};  // Discarded samples, in increasing order.

    bool only_right_side() const;
  };
  static constexpr std::size_t kChunk = 1024;

  SampledRows() = default;
  // Without any samples the rows can only be counted. Throws InputError.
  SampledRows(const Agent& agent, const Table& samples);

  const Agent& agent() const { return *agent_; }
  const std::vector<Entry>& rows() const { return rows_; }

  const Table& samples() const { return *samples_; }
  const std::vector<const Column*>& columns() const { return columns_; }  // Those in use.

  void ignore(std::size_t row, std::vector<std::size_t> samples) {
    rows_[row].ignored = std::move(samples);
  }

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
    formula::Program program;  // Input 0 is `nominal`; input 1 + k is columns_[k].
    double nominal = 0;
    int formula = 0;
  };
  class Compiler;

  void run(const Feature& feature, std::size_t first, std::size_t count, double* values,
           formula::Scratch& scratch) const;
  void check_values(const Feature& feature) const;

  const Agent* agent_ = nullptr;
  const Table* samples_ = nullptr;
  std::vector<Entry> rows_;
  std::vector<Feature> features_;
  std::vector<const Column*> columns_;
};

}  // namespace covey::scenario
