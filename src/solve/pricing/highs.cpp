#include "solve/pricing/highs.h"

#include <Highs.h>

#include <algorithm>
#include <cmath>

namespace covey::fleet {
namespace {

void quieten(Highs& highs) {
  highs.setOptionValue("output_flag", false);
  highs.setOptionValue("threads", 1);
  highs.setOptionValue("small_matrix_value", 1e-12);
}

// HiGHS keeps a scheduler for each calling thread, and fails if that has another number of workers
// than it is asked for. So one that the host's own solves left is ended; their next makes it anew.
void run(Highs& solver) {
  if (solver.run() != HighsStatus::kError || solver.getModelStatus() != HighsModelStatus::kNotset)
    return;
  Highs::resetGlobalScheduler(true);
  solver.run();
}

// A power of two that brings `size` to about 1. HiGHS's tolerances are absolute.
double unit_scale(double size) { return size > 0 ? std::ldexp(1, -std::ilogb(size)) : 1; }

double row_scale(const Row& row) {
  double size = 0;
  for (const Term term : row.terms) size = std::max(size, std::abs(term.coefficient));
  return std::max(1.0, unit_scale(size));
}

// Passes the model on, and returns the factor by which its costs were multiplied.
double load(Highs& highs, const Model& model, std::span<const double> cost,
            std::span<const BranchBound> cuts, double tolerance, bool integer) {
  const double scale = 1024 * unit_scale(cost_size(model, cost));
  std::vector<double> costs;
  std::vector<double> lowers;
  std::vector<double> uppers;
  std::vector<HighsInt> kinds;
  for (const Variable& variable : model.variables) {
    const auto [lower, upper] = range(variable);
    costs.push_back(scale * cost[costs.size()]);
    lowers.push_back(lower);
    uppers.push_back(upper);
    kinds.push_back(static_cast<HighsInt>(variable.integer ? HighsVarType::kInteger
                                                           : HighsVarType::kContinuous));
  }
  for (const BranchBound& cut : cuts)
    narrow(cut.variable, {&cut, 1}, lowers[cut.variable], uppers[cut.variable]);
  std::vector<HighsInt> starts;
  std::vector<HighsInt> indices;
  std::vector<double> entries;
  std::vector<double> row_lowers;
  std::vector<double> row_uppers;
  for (const Row& row : model.rows) {
    const double factor = row_scale(row);
    starts.push_back(static_cast<HighsInt>(indices.size()));
    for (const auto [index, coefficient] : row.terms) {
      indices.push_back(index);
      entries.push_back(factor * coefficient);
    }
    row_lowers.push_back(factor * row.lower);
    row_uppers.push_back(factor * row.upper);
  }
  quieten(highs);
  highs.setOptionValue("primal_feasibility_tolerance", std::clamp(tolerance / 100, 1e-10, 1e-8));
  highs.setOptionValue("mip_feasibility_tolerance", std::min(tolerance / 2, 1e-6));
  // As arrays, which HiGHS copies. It would free a HighsLp's vectors, and in the Python module it
  // has another allocator than we do.
  highs.passModel(static_cast<HighsInt>(costs.size()), static_cast<HighsInt>(starts.size()),
                  static_cast<HighsInt>(entries.size()),
                  static_cast<HighsInt>(MatrixFormat::kRowwise),
                  static_cast<HighsInt>(ObjSense::kMinimize), 0, costs.data(), lowers.data(),
                  uppers.data(), row_lowers.data(), row_uppers.data(), starts.data(),
                  indices.data(), entries.data(), integer ? kinds.data() : nullptr);
  return scale;
}

double work_of(const Highs& highs) {
  const double size = 3000 + 30.0 * highs.getNumRow() + 0.5 * highs.getNumNz();
  return (10 + std::max(0, highs.getInfo().simplex_iteration_count)) * size;
}

bool copy_point(const Highs& highs, std::span<double> x) {
  if (highs.getInfo().primal_solution_status != kSolutionStatusFeasible) return false;
  std::ranges::copy(highs.getSolution().col_value, x.begin());
  return true;
}

}  // namespace

Answer solve_relaxation(const Model& model, std::span<const double> cost,
                        std::span<const BranchBound> cuts, const PricerOptions& options,
                        std::vector<std::uint8_t>& basis, std::span<double> x) {
  Highs highs;
  const double scale = load(highs, model, cost, cuts, options.tolerance, false);
  highs.setOptionValue("presolve", "off");
  if (!basis.empty()) {
    HighsBasis warm;
    for (std::size_t k = 0; k < basis.size(); ++k) {
      (k < x.size() ? warm.col_status : warm.row_status).push_back(HighsBasisStatus{basis[k]});
    }
    highs.setBasis(warm);
  }
  run(highs);
  if (highs.getModelStatus() == HighsModelStatus::kInfeasible) return {kInfinity, false};
  if (highs.getModelStatus() != HighsModelStatus::kOptimal) return {};
  basis.clear();
  for (const auto* statuses : {&highs.getBasis().col_status, &highs.getBasis().row_status}) {
    for (const HighsBasisStatus status : *statuses) basis.push_back(static_cast<int>(status));
  }
  return {highs.getObjectiveValue() / scale, copy_point(highs, x), 2e5 + work_of(highs)};
}

std::optional<Relaxed> relax(const Model& model, std::span<const double> cost,
                             const PricerOptions& options, double seconds) {
  Highs highs;
  const double scale = load(highs, model, cost, {}, options.tolerance, false);
  highs.setOptionValue("presolve", "off");
  highs.setOptionValue("time_limit", std::max(0.0, seconds));
  run(highs);
  if (highs.getModelStatus() != HighsModelStatus::kOptimal) return std::nullopt;
  const HighsSolution& found = highs.getSolution();
  Relaxed result{highs.getObjectiveValue() / scale, found.col_value, found.col_dual,
                 found.row_dual};
  for (double& reduced : result.reduced_costs) reduced /= scale;
  for (std::size_t r = 0; r < model.rows.size(); ++r)
    result.prices[r] *= -row_scale(model.rows[r]) / scale;
  return result;
}

double round_integers(const Model& model, std::span<double> x) {
  double largest = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (!model.variables[k].integer) continue;
    largest = std::max(largest, std::abs(x[k] - std::round(x[k])));
    x[k] = std::round(x[k]);
  }
  return largest;
}

std::vector<BranchBound> fix_integers(const Model& model, std::span<const double> x) {
  std::vector<BranchBound> cuts;
  for (int k = 0; k < std::ssize(x); ++k) {
    if (!model.variables[k].integer) continue;
    if (x[k] < model.variables[k].upper) cuts.push_back({k, x[k], false});
    if (x[k] > model.variables[k].lower) cuts.push_back({k, x[k] - 1, true});
  }
  return cuts;
}

Answer solve_integer(const Model& model, std::span<const double> cost,
                     std::span<const BranchBound> cuts, const PricerOptions& options,
                     const SearchLimits& limits, std::span<double> x) {
  std::vector<std::uint8_t> basis;
  if (std::ranges::none_of(model.variables, &Variable::integer)) {
    return solve_relaxation(model, cost, cuts, options, basis, x);
  }
  Highs highs;
  const double scale = load(highs, model, cost, cuts, options.tolerance, true);
  highs.changeObjectiveOffset(scale * limits.constant);
  highs.setOptionValue("mip_rel_gap", limits.gap);
  highs.setOptionValue("mip_abs_gap", scale * limits.absolute_gap);
  highs.setOptionValue("mip_max_nodes", limits.nodes);
  highs.setOptionValue("time_limit", std::max(0.0, limits.seconds));
  highs.setOptionValue("objective_target", scale * limits.target);
  // On a small model it takes longer than the search.
  highs.setOptionValue("mip_heuristic_run_feasibility_jump", x.size() > 500);
  if (!limits.start.empty()) {
    HighsSolution start;
    start.col_value = limits.start;
    highs.setSolution(start);
  }
  if (options.stop) {
    highs.setCallback([&](int, const std::string&, const HighsCallbackOutput*,
                          HighsCallbackInput* in, void*) { in->user_interrupt = options.stop(); });
    highs.startCallback(kCallbackMipInterrupt);
  }
  run(highs);
  using enum HighsModelStatus;
  const HighsModelStatus status = highs.getModelStatus();
  Answer answer{status == kInfeasible ? kInfinity : -kInfinity, false, 3e6 + work_of(highs)};
  if (status != kOptimal && status != kSolutionLimit && status != kInterrupt &&
      status != kTimeLimit && status != kObjectiveTarget) {
    return answer;
  }
  answer.bound = highs.getInfo().mip_dual_bound / scale - limits.constant;
  answer.found = copy_point(highs, x);
  // Rounding may break a row with a large coefficient, so the continuous part is solved again.
  if (answer.found && round_integers(model, x) > 1e-13) {
    solve_relaxation(model, cost, fix_integers(model, x), options, basis, x);
    round_integers(model, x);
  }
  return answer;
}

// A class of our own, or HiGHS's virtual destructor would be the one to free it.
struct LinearProgram::Solver final : Highs {};

LinearProgram::LinearProgram(std::span<const double> row_lower, std::span<const double> row_upper)
    : highs_(std::make_unique<Solver>()) {
  quieten(*highs_);
  highs_->setOptionValue("presolve", "off");
  highs_->setOptionValue("primal_feasibility_tolerance", 1e-9);
  highs_->setOptionValue("dual_feasibility_tolerance", 1e-9);
  highs_->setOptionValue("simplex_scale_strategy", 0);  // Callers scale.
  highs_->addRows(static_cast<HighsInt>(row_lower.size()), row_lower.data(), row_upper.data(), 0,
                  nullptr, nullptr, nullptr);
}

LinearProgram::~LinearProgram() = default;

void LinearProgram::add_column(double cost, std::span<const Term> entries) {
  costs_.push_back(cost);
  starts_.push_back(static_cast<int>(rows_.size()));
  for (const auto [row, value] : entries) {
    rows_.push_back(row);
    entries_.push_back(value);
  }
}

void LinearProgram::flush() {
  if (costs_.empty()) return;
  const std::vector<double> lower(costs_.size(), 0);
  const std::vector<double> upper(costs_.size(), kInfinity);
  highs_->addCols(static_cast<HighsInt>(costs_.size()), costs_.data(), lower.data(), upper.data(),
                  static_cast<HighsInt>(rows_.size()), starts_.data(), rows_.data(),
                  entries_.data());
  costs_.clear();
  starts_.clear();
  rows_.clear();
  entries_.clear();
}

void LinearProgram::set_costs(int first, std::span<const double> costs) {
  flush();
  if (costs.empty()) return;
  highs_->changeColsCost(first, first + static_cast<HighsInt>(costs.size()) - 1, costs.data());
}

void LinearProgram::set_enabled(int column, bool enabled) {
  flush();
  highs_->changeColBounds(column, 0, enabled ? kInfinity : 0);
  bounds_changed_ = true;
}

void LinearProgram::remove_columns(std::span<const int> columns) {
  flush();
  highs_->deleteCols(static_cast<HighsInt>(columns.size()), columns.data());
}

LinearProgram::Status LinearProgram::solve() {
  flush();
  // New columns and costs leave the basis primal feasible; new bounds do not.
  highs_->setOptionValue("simplex_strategy",
                         bounds_changed_ ? kSimplexStrategyDual : kSimplexStrategyPrimal);
  bounds_changed_ = false;
  highs_->setOptionValue("simplex_iteration_limit", 1000 + 100 * highs_->getNumRow());
  run(*highs_);
  work_ = work_of(*highs_);
  if (highs_->getModelStatus() != HighsModelStatus::kOptimal) {
    highs_->clearSolver();
    highs_->setOptionValue("simplex_strategy", kSimplexStrategyDual);
    run(*highs_);
  }
  if (highs_->getModelStatus() == HighsModelStatus::kOptimal) return Status::kOptimal;
  return highs_->getModelStatus() == HighsModelStatus::kUnbounded ? Status::kUnbounded
                                                                  : Status::kFailed;
}

double LinearProgram::objective() const { return highs_->getObjectiveValue(); }
std::span<const double> LinearProgram::values() const { return highs_->getSolution().col_value; }
std::span<const double> LinearProgram::duals() const { return highs_->getSolution().row_dual; }

double LinearProgram::activity(int row) const { return highs_->getSolution().row_value[row]; }

bool LinearProgram::is_basic(int column) const {
  return highs_->getBasis().col_status[column] == HighsBasisStatus::kBasic;
}

}  // namespace covey::fleet
