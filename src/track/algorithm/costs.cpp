#include "track/algorithm/costs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "track/algorithm/sets.h"

namespace covey::tracking {
namespace {

// Agents in one call of a user's function, to spread its cost: with learners, and without.
constexpr std::size_t kLearnersACall = 512;
constexpr std::size_t kAgentsACall = 8192;

using formula::join;
using formula::Op;
using formula::Program;
using formula::Vector;

constexpr std::size_t kMostCoefficients = 10'000'000;
constexpr double kLeastPresence = 0x1p-30;

// Parses the formulas of a set, which are vectors of a known size or single numbers.
class SetParser {
 public:
  SetParser(Symbols& symbols, formula::Expressions& all)
      : symbols_(symbols), all_(all), variables_(join(symbols.decisions(), symbols.aggregates())) {}

  Vector constants(const std::optional<Formula>& formula, double absent, std::size_t size) {
    Vector value = formula ? symbols_.parse(*formula) : Vector{all_.constant(absent)};
    if (formula && all_.degree(value, variables_) > 0) {
      fail(formula->origin, "{} depends on decisions. Use parameters only.", quote(formula->text));
    }
    if (formula && value.size() != 1 && value.size() != size) {
      fail(formula->origin, "{} has {} components where {} are needed. Make them agree.",
           quote(formula->text), value.size(), size);
    }
    value.resize(size, value[0]);
    return value;
  }

  // Appends each row's coefficients and sides, and returns the number of rows.
  std::size_t add_rows(const Constraint& constraint, const Vector& in_balls, Vector& outputs) {
    const Vector rows = symbols_.parse(constraint.row);
    if (all_.degree(rows, variables_) > 1 ||
        all_.degree(rows, join(symbols_.aggregates(), in_balls)) > 0) {
      fail(constraint.row.origin,
           "{} is not linear in the decisions, or holds an aggregate or a ball's decision. Rewrite "
           "it.",
           quote(constraint.row.text));
    }
    if (outputs.size() + rows.size() * symbols_.decisions().size() > kMostCoefficients) {
      fail(
          constraint.row.origin,
          "the constraints have over {} coefficients, zeros included. Use fewer rows or decisions.",
          kMostCoefficients);
    }
    const Vector lower = constants(constraint.min, -kInfinity, rows.size());
    const Vector upper = constants(constraint.max, kInfinity, rows.size());
    for (std::size_t r = 0; r < rows.size(); ++r) {
      note_row(rows[r], lower[r], upper[r]);
      outputs = join(std::move(outputs), all_.gradient(rows[r], symbols_.decisions()));
      // kSet is evaluated with the decisions at zero, where the row is its constant.
      for (const formula::Id side : {lower[r], upper[r]})
        outputs.push_back(all_.apply(Op::kSubtract, side, rows[r]));
    }
    return rows.size();
  }

  void note_row(formula::Id row, formula::Id lower, formula::Id upper) {
    noted_rows.push_back(row);
    lower_sides.push_back(lower);
    upper_sides.push_back(upper);
  }

  Vector noted_rows, lower_sides, upper_sides;

 private:
  Symbols& symbols_;
  formula::Expressions& all_;
  Vector variables_;
};

formula::Id parse_scalar(Symbols& symbols, const Formula& cost) {
  const Vector value = symbols.parse(cost);
  if (value.size() != 1) {
    fail(cost.origin, "{} is a vector of {} components, but a cost is one number. Use sum(...).",
         quote(cost.text), value.size());
  }
  return value[0];
}

std::size_t find_about(const AgentKind& kind) {
  const std::vector<std::string> names = component_names(kind);
  const auto found = std::ranges::find(names, kind.user ? kind.user->about : "");
  if (found != names.end()) return found - names.begin();
  if (names.size() == 1 && (!kind.user || kind.user->about.empty())) return 0;
  fail(kind.known_cost.origin, "votes and stars concern one decision. Set `about`, or `felt`. {}",
       suggest("", names));
}

}  // namespace

double rating_cost(const User& user) {
  return user.weight.value_or(1) *
         (user.higher_is_better.value_or(user.learner == Learner::kStars) ? -1 : 1);
}

Costs::Costs(const TrackingProblem& problem, std::size_t index, Roll held, std::uint64_t seed)
    : kind(problem.kinds[index]), roll(std::move(held)), agents(roll.size()) {
  if (kind.decisions.empty())
    fail(kind.known_cost.origin, "there is nothing to decide. Add a decision.");
  formula::Expressions& all = formulas.all;
  Symbols symbols(problem, kind, roll, seed, all);
  n = symbols.decisions().size();
  m = symbols.aggregates().size();
  aggregate_sizes = symbols.aggregate_sizes();
  compile_sets(symbols, all);
  compile_costs(symbols, all);
  compile_calls(symbols, all);
  compile_felt(symbols, all);
  compile_limits(problem, symbols, all);
  // A mistake in a definition is reported even if nothing uses it yet.
  for (const Definition& definition : kind.definitions) symbols.parse(definition.formula);

  formulas.decisions = symbols.decisions();
  formulas.aggregates = symbols.aggregates();
  formulas.shares = symbols.shares();
  formulas.own_parameters = symbols.own_parameters();
  formulas.linear_shares = all.degree(formulas.shares, formulas.decisions) <= 1;
  inputs_ = std::move(symbols.inputs);
  parameters_ = std::move(symbols.parameters);
  Vector& moving = formulas.moving_parameters;
  for (int k = 0; k < std::ssize(inputs_); ++k) {
    const auto [role, place] = inputs_[k];
    if (role != Symbols::Role::kParameter || !parameters_[place].by_step) continue;
    moving.push_back(all.input(k));
    set_moves = set_moves || program(Output::kSet).reads(k);
  }
  shares_move = all.degree(formulas.shares, moving) > 0;
  cost_moves = all.degree(Vector{formulas.known_cost, formulas.true_cost}, moving) > 0;
  if (known_call_ || user_call_) size_calls();
}

void Costs::compile_sets(Symbols& symbols, formula::Expressions& all) {
  SetParser parser(symbols, all);
  Vector start;
  Vector lower;
  Vector upper;
  Vector shapes;
  Vector in_balls;
  for (const Decision& decision : kind.decisions) {
    const Tile components{start.size(), static_cast<std::size_t>(decision.size)};
    start = join(std::move(start), parser.constants(decision.start, 0, components.count));
    Vector low = parser.constants(decision.min, -kInfinity, components.count);
    Vector high = parser.constants(decision.max, kInfinity, components.count);
    if (decision.radius || decision.centre) {
      if (!decision.radius || decision.min || decision.max) {
        fail(decision.start.origin,
             "{} is half box, half ball. Give it a radius, or a min and max.",
             quote(decision.name));
      }
      const Vector centre = parser.constants(decision.centre, 0, components.count);
      const formula::Id radius = parser.constants(decision.radius, 0, 1)[0];
      formula::Id square = all.constant(0);
      for (std::size_t k = 0; k < components.count; ++k) {
        const formula::Id offset =
            all.apply(Op::kSubtract, symbols.decisions()[components.first + k], centre[k]);
        square = all.apply(Op::kAdd, square, all.apply(Op::kMultiply, offset, offset));
        low[k] = all.apply(Op::kSubtract, centre[k], radius);
        high[k] = all.apply(Op::kAdd, centre[k], radius);
        in_balls.push_back(symbols.decisions()[components.first + k]);
      }
      shapes = join(join(std::move(shapes), centre), {radius});
      parser.note_row(square, all.constant(-kInfinity), all.apply(Op::kMultiply, radius, radius));
      balls.push_back(components);
    }
    lower = join(std::move(lower), low);
    upper = join(std::move(upper), high);
  }
  for (const Constraint& constraint : kind.constraints)
    rows += parser.add_rows(constraint, in_balls, shapes);
  program(Output::kStart) = Program(all, start);
  program(Output::kSet) = Program(all, join(join(lower, upper), shapes));
  program(Output::kBox) = Program(all, join(lower, upper));
  program(Output::kRowSides) = Program(all, join(parser.lower_sides, parser.upper_sides));
  formulas.rows = parser.noted_rows;
  formulas.start = start;
  formulas.lower = lower;
  formulas.upper = upper;
  for (std::size_t k = 0; k < n; ++k)
    formulas.boxed_start.push_back(
        all.apply(Op::kMin, all.apply(Op::kMax, start[k], lower[k]), upper[k]));
}

void Costs::compile_limits(const TrackingProblem& problem, Symbols& symbols,
                           formula::Expressions& all) {
  SetParser parser(symbols, all);
  Vector sides = join(Vector(m, all.constant(-kInfinity)), Vector(m, all.constant(kInfinity)));
  formulas.limited.resize(m);
  std::vector<std::string> names;
  names.reserve(kind.aggregates.size());
  for (const Definition& aggregate : kind.aggregates) names.push_back(aggregate.name);
  for (const auto& [name, min, max] : problem.limits) {
    limit_origin_ = min.value_or(max.value_or(Formula{})).origin;
    const std::size_t index = std::ranges::find(names, name) - names.begin();
    if (index == names.size())
      fail(limit_origin_, "the limit {} names no aggregate. {}", quote(name), suggest(name, names));
    const std::size_t first = std::reduce(aggregate_sizes.begin(), aggregate_sizes.begin() + index);
    const Vector lower = parser.constants(min, -kInfinity, aggregate_sizes[index]);
    const Vector upper = parser.constants(max, kInfinity, aggregate_sizes[index]);
    if (all.degree(join(lower, upper), symbols.own_parameters()) > 0) {
      fail(
          limit_origin_,
          "the limit on {} differs among agents. Use only numbers, t, the series and [parameters].",
          quote(name));
    }
    for (std::size_t k = 0, j = first; k < lower.size(); ++k, ++j) {
      sides[j] = all.apply(Op::kMax, sides[j], lower[k]);
      sides[m + j] = all.apply(Op::kMin, sides[m + j], upper[k]);
      formulas.limited[j] = {formulas.limited[j].first || min, formulas.limited[j].second || max};
    }
  }
  program(Output::kLimits) = Program(all, sides);
}

void Costs::limits(int step, std::span<double> values, CostScratch& scratch) const {
  run(Output::kLimits, {step, {0, 1}}, values.data(), 1, scratch);
  for (std::size_t j = 0; j < m; ++j) {
    if (values[j] <= values[m + j] && values[j] < kInfinity && values[m + j] > -kInfinity) continue;
    fail(limit_origin_,
         "at step {}, a limit lies from {} to {}. Give it a min that is at most its max.", step,
         values[j], values[m + j]);
  }
}

void Costs::compile_felt(Symbols& symbols, formula::Expressions& all) {
  if (!kind.user) return;
  const User& user = *kind.user;
  if (user.felt) {
    formulas.felt = symbols.parse(*user.felt);
  } else if (has_wish(user.learner) || n == 1 || !user.about.empty()) {
    formulas.felt = {symbols.decisions()[about]};
  } else {
    return;
  }
  formulas.presence = SetParser(symbols, all).constants(user.presence, 1, formulas.felt.size());
  formula::Id sum = all.constant(0);
  formula::Id total = all.constant(0);
  for (std::size_t k = 0; k < formulas.felt.size(); ++k) {
    // One who rates was there, even if they were not expected.
    const formula::Id weight =
        all.apply(Op::kMax, formulas.presence[k], all.constant(kLeastPresence));
    sum = all.apply(Op::kAdd, sum, all.apply(Op::kMultiply, weight, formulas.felt[k]));
    total = all.apply(Op::kAdd, total, weight);
  }
  program(Output::kFelt) = Program(all, Vector{all.apply(Op::kDivide, sum, total)});
}

void Costs::compile_costs(Symbols& symbols, formula::Expressions& all) {
  const Vector variables = join(symbols.decisions(), symbols.aggregates());
  program(Output::kShare) = Program(all, symbols.shares());
  program(Output::kPull) =
      Program(all, all.pull_back(symbols.shares(), symbols.trackers(), symbols.decisions()));

  const User user = kind.user ? *kind.user : User{};
  if ((has_wish(user.learner) && !user.felt) || !user.about.empty()) about = find_about(kind);
  const formula::Id known = parse_scalar(symbols, kind.known_cost);
  const auto with = [&](formula::Id rating) {
    return all.apply(Op::kAdd, known,
                     all.apply(Op::kMultiply, all.constant(rating_cost(user)), rating));
  };
  const formula::Id prior = user.prior ? parse_scalar(symbols, *user.prior) : all.constant(0);
  program(Output::kPrior) = Program(all, Vector{prior});
  program(Output::kKnownGradient) = Program(all, all.gradient(with(prior), variables));

  // A real user's curvature is unknown; the prior's is the best guess at it.
  const formula::Id hidden = user.simulated ? parse_scalar(symbols, *user.simulated) : prior;
  const formula::Id push = all.apply(Op::kNegate, all.gradient(hidden, variables)[about]);
  program(Output::kRating) = Program(all, Vector{user.learner == Learner::kVotes ? push : hidden});
  formulas.known_cost = with(prior);
  const formula::Id cost = formulas.true_cost = with(hidden);
  const Vector gradient = all.gradient(cost, variables);
  program(Output::kTrueGradient) = Program(all, gradient);
  program(Output::kTrueCost) = Program(all, join(gradient, {cost}));
  quadratic = !kind.cost_function && all.degree(Vector{cost}, variables) <= 2 &&
              all.degree(symbols.shares(), variables) <= 1;
}

void Costs::compile_calls(Symbols& symbols, formula::Expressions& all) {
  const Vector variables = join(symbols.decisions(), symbols.aggregates());
  if (kind.batch_cost) known_call_.emplace(*kind.batch_cost, symbols, variables, all);
  if (kind.user && kind.user->simulated_batch) {
    if (!kind.user->simulated)
      fail("", R"(`simulated_batch` adds to `simulated`. Set that to "0".)");
    user_call_.emplace(*kind.user->simulated_batch, symbols, variables, all);
  }
}

void Costs::size_calls() {
  quadratic = false;
  // A learner's work on fewer agents outweighs a call, and is better shared among threads.
  const Learner learner = kind.user ? kind.user->learner : Learner::kNone;
  const bool learns = learner != Learner::kNone && learner != Learner::kExact;
  if (learner != Learner::kMlp) least_tile = learns ? kLearnersACall : kAgentsACall;

  // How far each argument moves when the decisions cross their boxes.
  CostScratch scratch;
  std::array<std::vector<double>, 2> x;
  std::array<std::vector<double>, 2> s;
  std::array<Lanes, 2> ends;
  std::vector<double> box;
  run(Output::kStart, {0, {0, agents}}, x[0], scratch);
  run(Output::kSet, {0, {0, agents}}, box, scratch);
  for (std::size_t at = 0; at < n * agents; ++at)
    x[1].push_back(x[0][at] + extent(x[0][at], box[at], box[n * agents + at]));
  for (const int end : {0, 1}) {
    run(Output::kShare, {0, {0, agents}, agents, x[end].data()}, s[end], scratch);
    ends[end] = {0, {0, agents}, agents, x[end].data(), s[end].data()};
  }
  for (std::optional<Call>* given : {&known_call_, &user_call_}) {
    if (!*given) continue;
    Call& function = **given;
    std::vector<double> near(function.arguments.outputs() * agents);
    function.ranges.resize(near.size());
    evaluate(function.arguments, ends[0], near.data(), agents, scratch);
    evaluate(function.arguments, ends[1], function.ranges.data(), agents, scratch);
    for (std::size_t at = 0; at < near.size(); ++at)
      function.ranges[at] = extent(0, 0, std::abs(function.ranges[at] - near[at]));
  }
}

Parameter* Costs::find_parameter(const std::string& name) {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  return name.empty() || found == parameters_.end() ? nullptr : &*found;
}

double Costs::shared_input(int input, int step) const {
  const std::vector<double>& values = parameters_[inputs_[input].index].values;
  // A run of T steps may have only T rows, from step 0. Its last step then has the last row.
  return values.empty() ? step : values[std::min<std::size_t>(step, values.size() - 1)];
}

void Costs::bind(const Lanes& lanes, CostScratch& scratch) const {
  static constexpr double kZero = 0;
  scratch.step = lanes.step;
  const auto component = [&](const double* values, int index, bool shared) {
    if (!values) return formula::Lanes{&kZero, true};
    return formula::Lanes{values + index * (shared ? 1 : lanes.stride), shared};
  };
  scratch.inputs.resize(inputs_.size());
  for (std::size_t k = 0; const auto [role, index] : inputs_) {
    formula::Lanes& input = scratch.inputs[k++] = {&scratch.step, true};
    if (role == Symbols::Role::kDecision) {
      input = component(lanes.x, index, false);
    } else if (role != Symbols::Role::kParameter) {
      input = component(role == Symbols::Role::kAggregate ? lanes.s : lanes.r, index,
                        lanes.shared_trackers);
    } else if (const Parameter& parameter = parameters_[index]; !parameter.by_step) {
      input = {parameter.values.data() + lanes.agents.first, lanes.one_agent};
    } else if (!parameter.values.empty()) {
      input.values =
          &parameter.values[std::min<std::size_t>(lanes.step, parameter.values.size() - 1)];
    }
  }
}

void Costs::evaluate(const Program& program, const Lanes& lanes, double* results,
                     std::size_t stride, CostScratch& scratch) const {
  if (lanes.agents.count == 0 || program.outputs() == 0) return;
  const bool at_zero = &program == &programs_[static_cast<int>(Output::kSet)];
  bind(at_zero ? Lanes{lanes.step, lanes.agents} : lanes, scratch);
  program.run(scratch.inputs, lanes.agents.count, results, stride, scratch.formula);
}

void Costs::run(Output output, const Lanes& lanes, double* results, std::size_t stride,
                CostScratch& scratch) const {
  evaluate(programs_[static_cast<int>(output)], lanes, results, stride, scratch);
  if (output == Output::kRating) add_ratings({&lanes, 1}, results, scratch);
  if (output == Output::kKnownGradient || output >= Output::kTrueGradient)
    add_functions(output, lanes, results, stride, scratch);
}

void Costs::add_functions(Output output, const Lanes& lanes, double* results, std::size_t stride,
                          CostScratch& scratch) const {
  if (kind.cost_function) add_function(output, lanes, results, stride, scratch);
  if (known_call_) add_call(*known_call_, 1, output, lanes, results, stride, scratch);
  if (user_call_ && kind.user && output != Output::kKnownGradient)
    add_call(*user_call_, rating_cost(*kind.user), output, lanes, results, stride, scratch);
}

void Costs::run_functions(bool with_user, const Lanes& lanes, std::vector<double>& gradient,
                          CostScratch& scratch) const {
  gradient.assign((n + m) * lanes.agents.count, 0);
  add_functions(with_user ? Output::kTrueGradient : Output::kKnownGradient, lanes, gradient.data(),
                lanes.agents.count, scratch);
}

void Costs::run(Output output, const Lanes& lanes, std::vector<double>& results,
                CostScratch& scratch) const {
  results.resize(size(output) * lanes.agents.count);
  run(output, lanes, results.data(), lanes.agents.count, scratch);
}

void Costs::rate(std::span<const Lanes> groups, std::vector<double>& results,
                 CostScratch& scratch) const {
  results.clear();
  for (const Lanes& lanes : groups) {
    const std::size_t first = results.size();
    results.resize(first + lanes.agents.count);
    evaluate(programs_[static_cast<int>(Output::kRating)], lanes, &results[first],
             lanes.agents.count, scratch);
  }
  if (!results.empty()) add_ratings(groups, results.data(), scratch);
}

void Costs::call(const Call& function, std::span<const Lanes> groups, bool with_slopes,
                 CostScratch& scratch) const {
  CallScratch& work = scratch.call;
  work.agents.clear();
  for (const Lanes& lanes : groups) {
    for (std::size_t j = 0; j < lanes.agents.count; ++j)
      work.agents.push_back(lanes.agents.first + (lanes.one_agent ? 0 : j));
  }
  const std::size_t count = work.agents.size();
  const auto gather = [&](const Program& program, std::vector<double>& into) {
    into.resize(program.outputs() * count);
    for (std::size_t first = 0; const Lanes& lanes : groups) {
      if (!into.empty()) evaluate(program, lanes, &into[first], count, scratch);
      first += lanes.agents.count;
    }
  };
  gather(function.arguments, work.arguments);
  if (with_slopes) gather(function.jacobian, work.jacobian);
  function.run(with_slopes, work);
}

void Costs::add_call(const Call& function, double weight, Output output, const Lanes& lanes,
                     double* results, std::size_t stride, CostScratch& scratch) const {
  call(function, {&lanes, 1}, true, scratch);
  const std::size_t count = lanes.agents.count;
  for (std::size_t k = 0; k < size(output); ++k) {
    const double* terms =
        k < n + m ? &scratch.call.gradient[k * count] : scratch.call.results.data();
    for (std::size_t j = 0; j < count; ++j) results[k * stride + j] += weight * terms[j];
  }
}

void Costs::add_ratings(std::span<const Lanes> groups, double* results,
                        CostScratch& scratch) const {
  if (!user_call_ || !kind.user) return;
  const bool votes = kind.user->learner == Learner::kVotes;
  call(*user_call_, groups, votes, scratch);
  const CallScratch& work = scratch.call;
  const std::size_t count = work.results.size();
  for (std::size_t j = 0; j < count; ++j)
    results[j] += votes ? -work.gradient[about * count + j] : work.results[j];
}

void Costs::add_function(Output output, const Lanes& lanes, double* results, std::size_t stride,
                         CostScratch& scratch) const {
  scratch.point.resize(n + m);
  for (std::size_t j = 0; j < lanes.agents.count; ++j) {
    for (std::size_t k = 0; k < n; ++k) scratch.point[k] = lanes.x[k * lanes.stride + j];
    for (std::size_t k = 0; k < m; ++k)
      scratch.point[n + k] = lanes.s[lanes.shared_trackers ? k : k * lanes.stride + j];
    scratch.slopes.assign(n + m, 0);
    const int agent = roll.numbers[lanes.agents.first + j];
    const double cost = kind.cost_function(agent, lanes.step, scratch.point, scratch.slopes);
    for (std::size_t k = 0; k < n + m; ++k) results[k * stride + j] += scratch.slopes[k];
    if (output == Output::kTrueCost) results[(n + m) * stride + j] += cost;
  }
}

}  // namespace covey::tracking
