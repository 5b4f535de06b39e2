#include "solve/central/highs.h"

#include <Highs.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "solve/presolve/scaling.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

using namespace std::chrono_literals;

constexpr auto kPoll = 20ms;    // Between looks at the clock while HiGHS works.
constexpr auto kGrace = 200ms;  // For HiGHS to end, once it is told to.
// Its tolerances are absolute, so costs are brought to about this size.
constexpr double kCostSize = 1024;
constexpr double kTiny = 500;  // Entries and variables.

// HiGHS with a program in it. A class of our own, or HiGHS's virtual destructor would be the one to
// free it.
class Solver final : public Highs {
 public:
  Solver(const Program& program, const HighsGoal& goal)
      : scale_(kCostSize / power_of_two(goal.cost_size > 0 ? goal.cost_size
                                                           : cost_size(program, program.cost))),
        integer_(std::ranges::count(program.integer, 1) > 0),
        size_(static_cast<double>(program.rows.terms.size() + program.cost.size())) {
    setOptionValue("output_flag", false);
    setOptionValue("threads", 1);
    setOptionValue("small_matrix_value", 1e-12);
    setOptionValue("primal_feasibility_tolerance",
                   integer_ ? 1e-7 : std::clamp(program.tolerance / 100, 1e-10, 1e-8));
    setOptionValue("mip_rel_gap", goal.gap);
    setOptionValue("mip_abs_gap", scale_ * goal.absolute_gap);
    setOptionValue("mip_max_nodes", goal.nodes);
    setOptionValue("time_limit", std::max(0.0, goal.seconds));
    // On a small model it takes longer than the search.
    setOptionValue("mip_heuristic_run_feasibility_jump",
                   program.variables() > 500 && goal.start.empty());
    // Its presolve has cut off the optimum of tiny models, which do not need it.
    if (size_ < kTiny) setOptionValue("presolve", "off");
    allow_heuristics(goal.heuristics);
    load(program);
    if (integer_ && !goal.start.empty()) {
      HighsSolution start;
      start.col_value = goal.start;
      setSolution(start);
    }
  }

  void allow_heuristics(bool allowed) {
    for (const char* name : {"rins", "rens", "root_reduced_cost"})
      setOptionValue(std::string("mip_heuristic_run_") + name, allowed);
  }
  double scale() const { return scale_; }
  bool integer() const { return integer_; }

  // HiGHS keeps a scheduler for each calling thread, and fails if that has another number of
  // workers than it is asked for. So one that the host's own solves left is ended.
  HighsProgress finish() {
    if (run() == HighsStatus::kError && getModelStatus() == HighsModelStatus::kNotset) {
      resetGlobalScheduler(true);
      run();
    }
    using enum HighsModelStatus;
    const HighsModelStatus status = getModelStatus();
    HighsProgress progress{
        .work = work(getInfo().simplex_iteration_count, getInfo().mip_node_count),
        .finished = true};
    progress.unbounded = status == kUnbounded || status == kUnboundedOrInfeasible;
    if (status == kInfeasible) progress.bound = kInfinity;
    if (status != kOptimal && status != kSolutionLimit && status != kInterrupt &&
        status != kTimeLimit)
      return progress;
    if (integer_ || status == kOptimal)
      progress.bound = (integer_ ? getInfo().mip_dual_bound : getObjectiveValue()) / scale_;
    if (getInfo().primal_solution_status == kSolutionStatusFeasible)
      progress.point = getSolution().col_value;
    if (!integer_ && status == kOptimal) progress.prices = getSolution().row_dual;
    for (double& price : progress.prices) price /= -scale_;
    return progress;
  }

  // Fitted to its times. At the root, an iteration also stands for cuts and heuristics.
  double work(std::int64_t iterations, std::int64_t nodes) {
    const auto count = static_cast<double>(std::max<std::int64_t>(0, iterations));
    if (!integer_) return 2e5 + 300 * size_ + count * (3000 + size_ / 2);
    if (first_iterations_ == 0) first_iterations_ = count;
    if (nodes <= 1) root_iterations_ = count - first_iterations_;
    return 3e6 + 8000 * size_ + (count + 4 * root_iterations_) * 450 * std::sqrt(size_ + 1000);
  }

 private:
  // As arrays, which HiGHS copies. It would free a HighsLp's vectors, and in the Python module it
  // has another allocator than we do.
  void load(const Program& program) {
    std::vector<double> costs = program.cost;
    for (double& cost : costs) cost *= scale_;
    const std::vector<HighsInt> kinds(program.integer.begin(), program.integer.end());
    const std::vector<HighsInt> starts(program.rows.starts.begin(), program.rows.starts.end());
    std::vector<HighsInt> indices(program.rows.terms.size());
    std::vector<double> entries(indices.size());
    std::ranges::transform(program.rows.terms, indices.begin(), &Term::index);
    std::ranges::transform(program.rows.terms, entries.begin(), &Term::coefficient);
    passModel(program.variables(), program.rows.size(), static_cast<HighsInt>(entries.size()),
              static_cast<HighsInt>(MatrixFormat::kRowwise),
              static_cast<HighsInt>(ObjSense::kMinimize), scale_ * program.constant, costs.data(),
              program.lower.data(), program.upper.data(), program.row_lower.data(),
              program.row_upper.data(), starts.data(), indices.data(), entries.data(),
              integer_ ? kinds.data() : nullptr);
  }

  double scale_;
  bool integer_;
  double size_;
  double first_iterations_ = 0, root_iterations_ = 0;  // Of its first LP, and the rest at the root.
};

}  // namespace

HighsProgress solve_with_highs(const Program& program, const HighsGoal& goal, const Stop& stop) {
  Solver solver(program, goal);
  if (stop) {
    solver.setCallback([&](int, const std::string&, const HighsCallbackOutput*,
                           HighsCallbackInput* in, void*) { in->user_interrupt = stop(); });
    solver.startCallback(solver.integer() ? kCallbackMipInterrupt : kCallbackSimplexInterrupt);
  }
  return solver.finish();
}

struct HighsSearch::Shared {
  Shared(const Program& program, const HighsGoal& goal) : solver(program, goal) {}

  // On HiGHS's thread.
  void on_event(int kind, const HighsCallbackOutput& out, HighsCallbackInput* in) {
    std::unique_lock lock(mutex);
    if (kind == kCallbackMipImprovingSolution) {
      progress.point = out.mip_solution;
    } else if (kind == kCallbackMipUserSolution) {
      if (!turn.point.empty())
        in->setSolution(static_cast<HighsInt>(turn.point.size()), turn.point.data());
      turn.point.clear();
      return;
    } else if (kind == kCallbackMipInterrupt) {
      progress.bound = std::max(progress.bound, out.mip_dual_bound / solver.scale());
      progress.work = std::max(progress.work + kWorkPerLook,
                               solver.work(out.mip_total_lp_iterations, out.mip_node_count));
    } else {
      progress.work = solver.work(out.simplex_iteration_count, 0);
    }
    if (progress.work >= turn.work || progress.bound >= turn.bound || !progress.point.empty()) {
      running = false;
      changed.notify_all();
      changed.wait(lock, [&] { return running || abandoned; });
    }
    if (kind != kCallbackMipImprovingSolution) in->user_interrupt = abandoned;
  }

  void run() {
    HighsProgress last = solver.finish();
    const std::scoped_lock lock(mutex);
    last.work = std::max(last.work, progress.work);
    progress = std::move(last);
    running = false;
    changed.notify_all();
  }

  static constexpr double kWorkPerLook = 1e4;

  Solver solver;
  std::thread thread;
  std::mutex mutex;
  std::condition_variable changed;
  Turn turn;
  HighsProgress progress;
  bool running = false;
  bool abandoned = false;
};

HighsSearch::HighsSearch(const Program& program, const HighsGoal& goal)
    : shared_(std::make_shared<Shared>(program, goal)) {
  Solver& solver = shared_->solver;
  solver.setCallback([shared = shared_.get()](
                         int kind, const std::string&, const HighsCallbackOutput* out,
                         HighsCallbackInput* in, void*) { shared->on_event(kind, *out, in); });
  if (!solver.integer()) {
    solver.startCallback(kCallbackSimplexInterrupt);
    return;
  }
  for (const HighsCallbackType kind :
       {kCallbackMipInterrupt, kCallbackMipImprovingSolution, kCallbackMipUserSolution})
    solver.startCallback(kind);
}

HighsSearch::~HighsSearch() {
  if (!shared_->thread.joinable()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->abandoned = true;
  shared_->changed.notify_all();
  const bool ended =
      shared_->changed.wait_for(lock, kGrace, [&] { return shared_->progress.finished; });
  lock.unlock();
  ended ? shared_->thread.join() : shared_->thread.detach();
}

HighsProgress HighsSearch::advance(Turn turn, const Stop& stop) {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  if (!shared.progress.finished) {
    if (turn.point.empty()) turn.point = std::move(shared.turn.point);
    if (turn.heuristics) shared.solver.allow_heuristics(true);
    shared.turn = std::move(turn);
    shared.running = true;
    if (!shared.thread.joinable()) shared.thread = std::thread([own = shared_] { own->run(); });
    shared.changed.notify_all();
    while (!shared.changed.wait_for(lock, kPoll, [&] { return !shared.running; }) && !stop()) {
    }
  }
  HighsProgress progress = shared.progress;
  shared.progress.point.clear();
  return progress;
}

std::optional<Relaxed> relax(const Model& model, std::span<const double> cost) {
  Program program = to_program(model, {}, Program{}.tolerance);
  program.cost.assign(cost.begin(), cost.end());
  program.constant = 0;
  std::ranges::fill(program.integer, 0);
  std::vector<double> sizes(model.rows.size());
  for (int row = 0; row < program.rows.size(); ++row) sizes[row] = scale_row(program, row);
  Solver solver(program, {});
  const HighsProgress found = solver.finish();
  if (!std::isfinite(found.bound)) return std::nullopt;
  Relaxed relaxed{found.bound, found.prices};
  for (std::size_t row = 0; row < sizes.size(); ++row) relaxed.prices[row] /= sizes[row];
  return relaxed;
}

double round_integers(const Program& program, std::span<double> x) {
  double largest = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (program.integer[k] == 0) continue;
    largest = std::max(largest, std::abs(x[k] - std::round(x[k])));
    x[k] = std::round(x[k]);
  }
  return largest;
}

std::vector<double> polish(Program program, std::span<const double> x, const Stop& stop) {
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (std::exchange(program.integer[k], 0) != 0)
      program.lower[k] = program.upper[k] = std::round(x[k]);
  }
  program.tolerance = 0;
  return solve_with_highs(program, {}, stop).point;
}

}  // namespace covey::fleet
