// Uncertain dynamics. The equalities that hold the states s read A s + B u = w, with A square. A
// plan fixes u, and has the states s̄ that the model's own right sides w̄ give. Under a sample,
//
//   s = s̄ + A⁻¹ (w − w̄).
//
// So the equalities stay as the model has them, and every other row, bound and share that holds a
// state gets the last term, the state's drift, as part of an uncertain right side.
#include <Eigen/SparseLU>
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/fail.h"
#include "base/random.h"
#include "risk/scenario/sampled.h"

namespace covey::scenario {

class SampledRows::States {
 public:
  explicit States(SampledRows& out)
      : out_(out), given_(*out.agent_), number_of_(given_.model.variables.size(), -1) {
    for (const int index : given_.states) add_state(index);
    for (Entry& entry : std::exchange(out.rows_, {})) entries_.emplace(entry.row, std::move(entry));
    factorize();
    find_drifts();
  }

  void rewrite() {
    auto agent = std::make_shared<Agent>(given_.name, given_.model, given_.shares, given_.uncertain,
                                         given_.formulas);
    Model& model = agent->model;
    for (int r = 0; r < std::ssize(given_.model.rows); ++r) {
      const Row& row = given_.model.rows[r];
      if (row.lower == row.upper || !(std::isfinite(row.lower) || std::isfinite(row.upper)) ||
          !drifts(row.terms)) {
        continue;
      }
      add_sides(entries_.try_emplace(r, r, row).first->second, model);
    }
    for (const int index : states_) {
      if (!drifts({{index, 1}})) continue;
      Variable& state = model.variables[index];
      const Row bounds{state.name,
                       {{index, 1}},
                       std::exchange(state.lower, -kInfinity),
                       std::exchange(state.upper, kInfinity)};
      if (!std::isfinite(bounds.lower) && !std::isfinite(bounds.upper)) continue;
      add_sides(append({.certain = bounds, .bound_of = index}, model), model);
    }
    for (auto& [row, entry] : entries_) out_.rows_.push_back(std::move(entry));
    rewrite_shares();
    out_.rewritten_ = agent;
    out_.agent_ = agent.get();
  }

 private:
  using Matrix = Eigen::MatrixXd;

  // constant + factor × feature
  struct Drift {
    double constant = 0;
    int feature = 0;
    double factor = 0;
  };

  std::string origin() const { return given_.formulas[0].origin; }

  void add_state(int index) {
    if (index < 0 || index >= std::ssize(number_of_) || number_of_[index] >= 0)
      fail("", "agent {}: state {} is unknown or repeated. List each once.", quote(given_.name),
           index);
    const Variable& state = given_.model.variables[index];
    if (state.lower == state.upper) return;  // A fixed start, which nothing determines.
    if (state.integer) {
      fail(origin(),
           "the state {} of agent {} is an integer, which cannot follow a sample. Narrow `states`.",
           quote(state.name), quote(given_.name));
    }
    number_of_[index] = static_cast<int>(states_.size());
    states_.push_back(index);
  }

  void factorize() {
    std::vector<Eigen::Triplet<double>> terms;
    for (int r = 0; r < std::ssize(given_.model.rows); ++r) {
      const Row& row = given_.model.rows[r];
      if (row.lower != row.upper) continue;
      const std::size_t before = terms.size();
      for (const auto [index, coefficient] : row.terms) {
        if (number_of_[index] >= 0 && coefficient != 0)
          terms.emplace_back(equations_.size(), number_of_[index], coefficient);
      }
      if (terms.size() > before) {
        equations_.push_back(r);
      } else if (entries_.contains(r)) {
        fail(origin(),
             "row {} of agent {} is an uncertain equality, and holds no state that is free to "
             "move. Add the variable that it determines to `states`.",
             quote(row.name), quote(given_.name));
      }
    }
    if (equations_.size() != states_.size()) {
      fail(origin(),
           "agent {} has {} states that are free to move, and {} equalities that hold them. Each "
           "state needs exactly one. {}",
           quote(given_.name), states_.size(), equations_.size(),
           equations_.size() < states_.size()
               ? "Narrow `states`, or fix the starting state by its bounds."
               : "Add to `states` what the others determine; make a target for a state an "
                 "inequality.");
    }
    if (states_.empty()) return;
    matrix_.resize(std::ssize(states_), std::ssize(states_));
    matrix_.setFromTriplets(terms.begin(), terms.end());
    factors_.compute(matrix_);
    if (factors_.info() != Eigen::Success) fail_to_determine();
  }

  [[noreturn]] void fail_to_determine() const {
    fail(origin(),
         "the equalities of agent {} do not determine its states, as some of them repeat or nearly "
         "repeat others. Give each state an equation of its own.",
         quote(given_.name));
  }

  // Checked against the equations, as a matrix that is all but singular can be factorized.
  Matrix solve(const Matrix& right) const {
    constexpr double kMostResidual = 1e-9;  // Of the largest right side.
    constexpr double kMostGain = 1e12;      // Beyond it, rounding decides the states.
    Matrix drifts = factors_.solve(right);
    if (right.size() == 0) return drifts;
    const double size = right.cwiseAbs().maxCoeff();
    const double largest = matrix_.coeffs().abs().maxCoeff();
    if (!drifts.allFinite() || largest * drifts.cwiseAbs().maxCoeff() > kMostGain * size ||
        (matrix_ * drifts - right).cwiseAbs().maxCoeff() > kMostResidual * size) {
      fail_to_determine();
    }
    return drifts;
  }

  void find_drifts() {
    const auto size = std::ssize(states_);
    if (size == 0) return;
    // Column 0 is the constant part of w − w̄. Column 1 weighs the features at random, so that it
    // moves just the states that any of them can move, whatever the samples hold.
    Matrix right = Matrix::Zero(size, 2);
    std::map<int, double> weights;
    Random random(0, Purpose::kWeights);
    std::vector<std::pair<Eigen::Index, Entry>> uncertain;
    for (Eigen::Index e = 0; e < size; ++e) {
      auto node = entries_.extract(equations_[e]);
      if (!node) continue;
      const Entry& entry = uncertain.emplace_back(e, std::move(node.mapped())).second;
      right(e, 0) = entry.certain.upper - given_.model.rows[entry.row].upper;
      for (const Part& part : entry.parts) {
        const double weight = weights.empty() ? 1 : random.uniform(1, 2);
        right(e, 1) +=
            part.factors[0].coefficient * weights.try_emplace(part.feature, weight).first->second;
      }
    }
    const Matrix moved = solve(right);
    // With one feature, every drift is a multiple of it, and rows are seen to fail together.
    const bool tabulated = weights.size() > 1;
    const double* table = tabulated ? tabulate(uncertain) : nullptr;
    for (Eigen::Index s = 0; s < size; ++s) {
      Drift& drift = drifts_.emplace_back(moved(s, 0), weights.empty() ? 0 : weights.begin()->first,
                                          moved(s, 1));
      if (!tabulated || drift.factor == 0) continue;
      drift = {drift.constant, static_cast<int>(out_.features_.size()), 1};
      out_.features_.push_back({.table = table + s * out_.samples().rows});
    }
  }

  // What the features add to each state under each sample, state by state.
  const double* tabulate(const std::vector<std::pair<Eigen::Index, Entry>>& uncertain) {
    const std::size_t samples = out_.samples().rows;
    auto table = std::make_shared<std::vector<double>>(states_.size() * samples);
    Eigen::Map<Matrix> by_sample(table->data(), samples, std::ssize(states_));
    std::vector<double> values;
    formula::Scratch scratch;
    for (std::size_t first = 0; first < samples; first += kChunk) {
      const std::size_t count = std::min(kChunk, samples - first);
      Matrix right = Matrix::Zero(std::ssize(states_), count);
      for (const auto& [e, entry] : uncertain) {
        out_.evaluate(entry, first, count, values, scratch);
        for (std::size_t k = 0; k < entry.parts.size(); ++k) {
          right.row(e) += entry.parts[k].factors[0].coefficient *
                          Eigen::RowVectorXd::Map(&values[k * count], count);
        }
      }
      by_sample.middleRows(first, count) = solve(right).transpose();
    }
    out_.drifts_ = table;
    return table->data();
  }

  const Drift* drift_of(int index) const {
    const Drift* drift = number_of_[index] < 0 ? nullptr : &drifts_[number_of_[index]];
    return drift && (drift->constant != 0 || drift->factor != 0) ? drift : nullptr;
  }

  bool drifts(const std::vector<Term>& terms) const {
    return std::ranges::any_of(terms, [&](Term term) { return drift_of(term.index) != nullptr; });
  }

  // Moves the drift of the row's states to its one right side.
  void add_drift(Entry& entry) const {
    for (const Part& part : entry.parts) {
      for (const auto [term, factor] : part.factors) {
        if (term == Uncertain::kRightSide || !drift_of(entry.certain.terms[term].index)) continue;
        fail(origin(),
             "the state {} of agent {} has an uncertain coefficient. Make one of the two certain.",
             quote(given_.model.variables[entry.certain.terms[term].index].name),
             quote(given_.name));
      }
    }
    for (const auto [index, coefficient] : entry.certain.terms) {
      const Drift* drift = drift_of(index);
      if (!drift) continue;
      number(entry.certain, Uncertain::kRightSide) -= coefficient * drift->constant;
      add_factor(entry, drift->feature, Uncertain::kRightSide, -coefficient * drift->factor);
    }
  }

  Entry& append(Entry entry, Model& model) {
    entry.row = static_cast<int>(model.rows.size());
    model.rows.push_back(entry.certain);
    return entries_.emplace(entry.row, std::move(entry)).first->second;
  }

  // A row with two sides becomes two rows.
  void add_sides(Entry& entry, Model& model) {
    if (std::isfinite(entry.certain.lower) && std::isfinite(entry.certain.upper)) {
      Entry lower = entry;
      lower.certain.upper = kInfinity;
      add_drift(append(std::move(lower), model));
      model.rows[entry.row].lower = entry.certain.lower = -kInfinity;
    }
    add_drift(entry);
  }

  void rewrite_shares() {
    std::map<int, Entry> shares;
    for (Entry& entry : std::exchange(out_.shares_, {}))
      shares.emplace(entry.row, std::move(entry));
    for (int k = 0; k < std::ssize(given_.shares); ++k) {
      if (drifts(given_.shares[k].terms))
        add_drift(shares.try_emplace(k, k, row_of(given_.shares[k])).first->second);
    }
    for (auto& [share, entry] : shares) out_.shares_.push_back(std::move(entry));
  }

  SampledRows& out_;
  const Agent& given_;
  std::vector<int> states_;     // Positions of variables.
  std::vector<int> number_of_;  // For each variable, its position among those, or −1.
  std::vector<int> equations_;  // Positions of rows.
  std::map<int, Entry> entries_;
  Eigen::SparseMatrix<double> matrix_;
  Eigen::SparseLU<Eigen::SparseMatrix<double>> factors_;
  std::vector<Drift> drifts_;
};

void SampledRows::solve_for_states() { States(*this).rewrite(); }

}  // namespace covey::scenario
