#include "solve/restart/restarted_agent.h"

#include <algorithm>
#include <cmath>

#include "solve/protocol/fields.h"

namespace covey::fleet {
namespace {

constexpr int kMostGrowths = 20;  // Times that a point may break a sample not yet in the model.

std::vector<double> carry_over(std::span<const double> point, std::span<const int> positions) {
  std::vector<double> x(positions.size());
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = positions[k] < 0 ? 0 : point[positions[k]];
  return x;
}

double recheck_work(const Program& program) {
  return 500 + 10.0 * (static_cast<double>(program.rows.terms.size()) + program.variables());
}

Position learn(Bidder& bidder, std::vector<double> x) {
  const Program& program = bidder.program();
  Position position{.work = recheck_work(program)};
  for (int j = 0; j < program.uses.size(); ++j)
    position.use.push_back(program.use_constants[j] + dot(program.uses[j], x));
  position.learned = bidder.learn(std::move(x));
  return position;
}

// Each limit gets a row, use − above + below ∈ range, whose two new variables bear the penalties.
Program allocated(Program program, std::span<const Allocation> allocations) {
  program.implied_lower.clear();
  program.implied_upper.clear();
  std::vector<Term> terms;
  for (int j = 0; j < program.uses.size(); ++j) {
    const auto& [range, price, below, above] = allocations[j];
    double largest = 0;
    for (const Term term : program.uses[j]) largest = std::max(largest, std::abs(term.coefficient));
    const double unit = power_of_two(largest);
    terms = {{program.variables(), 1}, {program.variables() + 1, -1}};
    program.add_variable(unit * below, 0, kInfinity, false);
    program.add_variable(unit * above, 0, kInfinity, false);
    for (const auto [k, a] : program.uses[j]) {
      program.cost[k] += price * a;
      terms.push_back({k, a / unit});
    }
    const double constant = program.use_constants[j];
    program.add_row(terms, (range.lower - constant) / unit, (range.upper - constant) / unit);
  }
  return program;
}

}  // namespace

void Allocation::keep(Archive& archive) {
  archive("range", range)("price", price)("below", below)("above", above);
}

void Position::keep(Archive& archive) { archive("learned", learned)("use", use)("work", work); }

const std::vector<Key>& RestartedAgent::keys() {
  if (keys_.empty()) keys_ = keys_of(model_.variables);
  return keys_;
}

std::vector<Key> RestartedAgent::presolved_keys(const Bidder& bidder) {
  std::vector<Key> own(bidder.program().variables());
  for (int k = 0; k < std::ssize(own); ++k) own[k] = keys()[bidder.postsolve().original(k)];
  return own;
}

Position RestartedAgent::recall(Bidder& bidder) {
  const std::vector<int> positions = memory_.variables.match(keys(), setting_.horizon);
  std::vector<double> plan;
  if (!memory_.plan.empty()) plan = carry_over(memory_.plan, positions);
  if (plan_) plan = *plan_;
  Position position;
  if (plan.size() == positions.size()) position = learn(bidder, bidder.reduce(plan));
  for (const std::vector<double>& column : memory_.columns) {
    Learned learned = bidder.learn(bidder.reduce(carry_over(column, positions)));
    std::ranges::move(learned.fresh, std::back_inserter(position.learned.fresh));
    position.work += recheck_work(bidder.program());
  }
  return position;
}

Bid RestartedAgent::bound(const Bidder& bidder, std::span<const double> prices) {
  if (bidder.options().pricing.stop()) return {};
  Program program = bidder.program();
  for (int j = 0; j < program.uses.size(); ++j) {
    const double price = prices[program.limits[j]];
    program.constant += price * program.use_constants[j];
    for (const auto [k, a] : program.uses[j]) program.cost[k] += price * a;
  }
  WarmLp relaxation(program, presolved_keys(bidder), bidder.options().pricing);
  const bool solved = relaxation.solve(memory_.priced, setting_.horizon);
  return {.bound = solved ? relaxation.bound() : -kInfinity, .work = relaxation.work()};
}

Position RestartedAgent::fit(Bidder& bidder, std::span<const Allocation> allocations) {
  const PricerOptions& options = bidder.options().pricing;
  std::vector<Key> own = presolved_keys(bidder);
  for (const int limit : bidder.program().limits)
    own.insert(own.end(), {setting_.limits[limit] + 1, setting_.limits[limit] + 2});
  if (memory_.allocated.keys.empty()) memory_.allocated = memory_.priced;
  Position position;
  for (int growths = 0; growths < kMostGrowths && !options.stop(); ++growths) {
    const Program program = allocated(bidder.program(), allocations);
    WarmLp relaxation(program, own, options);
    std::optional<std::vector<double>> x;
    const bool solved = relaxation.solve(memory_.allocated, setting_.horizon);
    if (solved) x = relaxation.dive();
    double work = position.work + relaxation.work();
    if (solved && !x) {  // After a dead end, a search.
      const Question question{program.cost, program.lower, program.upper, {.thorough = false}};
      const Answer answer =
          make_simplex_pricer(program, options)->minimize(question, x.emplace(own.size()));
      work += answer.work;
      if (!answer.found) x.reset();
    }
    if (!x) return {.work = work};
    x->resize(bidder.program().variables());
    position = learn(bidder, *std::move(x));
    position.work += work;
    if (!position.learned.grew) break;
  }
  return position;
}

void RestartedAgent::remember(const Bidder& bidder, std::span<const double> plan,
                              std::span<const int> proposals) {
  if (plan.empty()) return;
  memory_.variables = {keys(), setting_.horizon.first};
  memory_.plan.assign(plan.begin(), plan.end());
  memory_.columns.clear();
  for (const int proposal : proposals) {
    std::vector<double> x = bidder.restore(bidder.book().mix({{proposal, 1}}));
    if (x != memory_.plan) memory_.columns.push_back(std::move(x));
  }
}

}  // namespace covey::fleet
