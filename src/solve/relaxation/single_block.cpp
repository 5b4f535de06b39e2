#include "solve/relaxation/single_block.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "solve/presolve/presolve.h"
#include "solve/protocol/messages.h"
#include "solve/relaxation/interior_point.h"

namespace covey::fleet {
namespace {

constexpr double kLongestIteration = 10 * kSecond;
constexpr double kFinest = 1e-9;  // Of the cost.

double mean_cost(const Program& program) {
  double size = 0;
  double count = 0;
  for (int k = 0; k < program.variables(); ++k) {
    const double own = std::abs(program.cost[k]) + program.square(k);
    size += own;
    count += own > 0 ? 1 : 0;
  }
  return count > 0 ? size / count : 1;
}

// As closely as the simplex would.
bool holds_rows(const Program& program, std::span<const double> x) {
  const double tolerance = std::clamp(program.tolerance / 10, 1e-12, 1e-9);
  for (int row = 0; row < program.rows.size(); ++row) {
    const double activity = dot(program.rows[row], x);
    if (!(activity >= program.row_lower[row] - tolerance &&
          activity <= program.row_upper[row] + tolerance))
      return false;
  }
  return true;
}

}  // namespace

std::vector<NewtonReply> SingleBlock::newton(const NewtonRequest& request,
                                             std::span<const int> /*agents*/) {
  using Stage = NewtonRequest::Stage;
  if (stopped()) return {{.work = kInfinity}};
  std::vector<NewtonReply> replies(1);
  if (request.stage == Stage::kStart) {
    block_ = start_block(program_, request, replies[0]);
  } else {
    block_->answer(request, std::array{replies.data()}, stop_);
  }
  return replies;
}

Interior minimize_relaxation(Program program, double slack, const std::function<bool()>& stop) {
  program.drop_shares();
  SingleBlock single(program, stop);
  const InteriorPoint::Problem problem{.agents = {0},
                                       .counts = {1},
                                       .touched = {{}},
                                       .cost_unit = mean_cost(program),
                                       .curved = true};
  InteriorPoint method(single, problem, kLongestIteration);
  if (!method.start()) return {};
  Interior found;
  const auto allowance = [&](double cost) { return std::max(slack, kFinest * std::abs(cost)); };
  for (const double violation : {1e-10, 1e-12, 1e-14}) {
    const bool solved = method.run({allowance, violation});
    found.solved = found.solved || solved;
    std::vector<double> x = single.block().point();
    for (int k = 0; k < program.variables(); ++k)
      x[k] = std::clamp(x[k], program.lower[k], program.upper[k]);
    if (std::isfinite(method.cost()) && holds_rows(program, x)) found.point = std::move(x);
    if (!solved || !found.point.empty()) break;
  }
  for (int row = 0; row < program.rows.size(); ++row)
    found.prices.push_back(-single.block().multiplier(row) * problem.cost_unit);
  found.bound = method.bound();
  found.work = 2 * method.take_work();  // Its count leaves out the solves.
  return found;
}

Interior minimize_with_held(Program program, std::span<const double> x, double slack,
                            const std::function<bool()>& stop) {
  program.drop_shares();
  for (int k = 0; k < program.variables(); ++k) {
    if (std::exchange(program.integer[k], 0) != 0 && !x.empty())
      program.lower[k] = program.upper[k] = std::round(x[k]);
  }
  Program reduced = program;
  const Postsolve postsolve = presolve(reduced, {});
  const bool settled = reduced.variables() == 0;
  Interior found = minimize_relaxation(std::move(reduced), slack, stop);
  found.prices.clear();
  found.work += 5000 + 150.0 * static_cast<double>(program.rows.terms.size() + program.cost.size());
  if (found.point.empty() && !settled) return found;
  found.point = postsolve.restore(found.point);
  for (int k = 0; k < program.variables(); ++k)
    found.point[k] = std::min(std::max(found.point[k], program.lower[k]), program.upper[k]);
  if (!holds_rows(program, found.point)) found.point.clear();
  return found;
}

}  // namespace covey::fleet
