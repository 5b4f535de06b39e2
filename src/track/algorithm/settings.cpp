#include "track/algorithm/settings.h"

#include <algorithm>
#include <cmath>

#include "base/option.h"
#include "track/gradient/curvature.h"

namespace covey::tracking {
namespace {

constexpr double kPapersStep = 0.1;    // Both α and δ.
constexpr double kPapersRadius = 100;  // Of its queries...
constexpr int kPapersQueries = 100;    // ...and their number in a step.
constexpr int kQueries = 5;  // Enough for a quadratic in two numbers to be fitted in a step or two.
// A drift averages about twenty steps' moves. Less than kLeastDrift is not worth its risk.
constexpr double kMostDrift = 0.05;
constexpr double kLeastDrift = 0.002;
// A graph must remove this share of a disagreement in a step for any drift to be used, and the
// drift then acts kSlowerThanMixing times as slowly.
constexpr double kLeastGap = 0.015;
constexpr double kSlowerThanMixing = 6;
constexpr double kShortening = 0.9;  // Of a step at which some loop does not settle.
// Curvatures within the first ratio count as constant, so steps need no trial. Past the second, it
// pays to lengthen steps where the cost is softer, which may be kUnseenSoftness times what was
// seen.
constexpr double kConstantCurvature = 1.01;
constexpr double kVariedCurvature = 1.5;
constexpr double kUnseenSoftness = 8;

bool is_papers(TrackMethod method) {
  return method == TrackMethod::kPat || method == TrackMethod::kAnnPat;
}

bool positive(double value) { return value > 0 && std::isfinite(value); }

void require_positive(std::string_view option, std::optional<double> value) {
  require(positive(value.value_or(1)), option, value.value_or(1), "a positive number");
}

Learner choose_learner(const User& user, TrackMethod method) {
  if (user.learner != Learner::kAuto) return user.learner;
  if (method == TrackMethod::kAnnPat) return Learner::kMlp;
  return method == TrackMethod::kPat ? Learner::kExact : Learner::kLocal;
}

// After a jump of the optimum, a velocity overshoots. What is learned of people may jump.
bool moves_smoothly(const TrackingProblem& problem, std::span<const Context> kinds) {
  const auto jumps = [](const Context& kind) { return kind.asking.learns(); };
  return !problem.is_live() && problem.series.columns.empty() && !problem.faults &&
         std::ranges::none_of(kinds, jumps);
}

// Where nothing depends on the step, a velocity only slows the settling.
bool moves(const Context& kind) {
  return kind.costs.kind.cost_function ||
         std::ranges::any_of(kind.costs.parameters(), &Parameter::by_step);
}

Curvature worst_curvature(std::span<const Context> kinds, const Communicator& communicator,
                          double feedback, int steps) {
  Curvature worst;
  for (const Context& kind : kinds) {
    const Asking& asking = kind.asking;
    auto [stiffness, usual, sway, loops] =
        measure_curvature(kind.costs, asking.gradient(), feedback, steps, communicator);
    const double hidden = asking.learns() ? least_user_stiffness(kind.costs, asking.user) : 0;
    loops.merge(worst.loops);
    worst = {std::max(worst.stiffness, stiffness + hidden), std::max(worst.usual, usual + hidden),
             std::max(worst.sway, sway), loops};
  }
  return worst;
}

// A velocity is an integrator in each agent's loop, so the graph must mix faster than it acts.
// `step` is 0 if it is the user's.
double choose_drift(const Curvature& worst, double gap, double step) {
  const double swaying = 2 * worst.sway / gap;
  if (gap < kLeastGap || swaying >= worst.stiffness) return 0;
  double drift = worst.sway > 0
                     ? std::min(kMostDrift, gap / kSlowerThanMixing * worst.stiffness / swaying)
                     : kMostDrift;
  while (step > 0 && drift > 0 && worst.loops.ring(step, drift, gap))
    drift = drift > kLeastDrift ? drift / 2 : 0;
  return drift;
}

}  // namespace

void Stepping::keep(Archive& archive) {
  archive("alpha", alpha)("delta", delta)("drift", drift)("feedback", feedback);
  archive("top_gain", top_gain)("chosen", chosen)("watch", watch)("halved", halved);
  archive("patience", patience);
  archive.expect(positive(alpha) && positive(delta) && top_gain >= 1 && top_gain <= kTopGain);
}

void check_options(const TrackOptions& options) {
  require(options.steps >= 0 && options.steps <= 1'000'000'000, "steps", options.steps,
          "from 1 to 1000000000");
  require(options.rounds >= 1 && options.rounds <= 1'000'000, "rounds", options.rounds,
          "from 1 to 1000000");
  require_positive("alpha", options.alpha);
  const double delta = options.delta.value_or(1);
  require(delta > 0 && delta <= 1, "delta", delta, "a number above 0 and at most 1");
  const double drift = options.drift.value_or(0);
  require(drift >= 0 && drift < 1, "drift", drift, "a number from 0 to below 1");
}

void check_user(const User& user, TrackMethod method) {
  const int queries = user.queries.value_or(1);
  require(queries >= 0 && queries <= 100'000, "queries", queries, "from 0 to 100000");
  require(user.every >= 1, "every", user.every, "at least 1");
  require(user.budget.value_or(0) >= 0, "budget", user.budget.value_or(0), "0 or more");
  require(user.hidden.size() <= 1000, "layers", user.hidden.size(), "at most 1000");
  for (const int width : user.hidden)
    require(width >= 1 && width <= 4096, "width", width, "from 1 to 4096");
  require(user.train_steps >= 1, "train_steps", user.train_steps, "at least 1");
  require(user.noise == 0 || positive(user.noise), "noise", user.noise, "0 or a positive number");
  require(user.response >= 0 && user.response <= 1, "response", user.response, "from 0 to 1");
  require(std::isfinite(user.vote_prior.centre.value_or(0)), "centre",
          user.vote_prior.centre.value_or(0), "a finite number");
  for (const auto& [name, value] :
       std::initializer_list<std::pair<std::string_view, std::optional<double>>>{
           {"radius", user.radius},
           {"learning_rate", user.learning_rate},
           {"weight", user.weight},
           {"spread", user.vote_prior.spread},
           {"tolerance", user.vote_prior.tolerance},
           {"blur", user.vote_prior.blur}}) {
    require_positive(name, value);
  }
  const Learner learner = choose_learner(user, method);
  if (learner == Learner::kStars && (user.prior || user.higher_is_better == false)) {
    throw OptionError(
        "learner", "more stars are better, and their prior is no formula. Remove those settings.");
  }
  if ((user.felt || user.presence) && (!has_wish(learner) || user.simulated)) {
    throw OptionError(
        user.felt ? "felt" : "presence",
        R"(`felt` and `presence` are for real people's votes or stars. Set learner = "votes" or "stars", with no `simulated`.)");
  }
  if (learner == Learner::kVotes && (user.prior || user.higher_is_better)) {
    throw OptionError(
        "learner",
        "votes have no better end, and their prior is no formula. Remove those settings.");
  }
  if (user.simulated || learner == Learner::kNone) return;
  if (learner == Learner::kExact)
    throw OptionError("learner", "true gradients need a simulated user. Add `simulated`.");
  if (!user.weight || (!has_wish(learner) && !user.higher_is_better)) {
    throw OptionError("weight",
                      "real feedback has no unit of cost. Set `weight` and, for ratings, `better` "
                      "to \"higher\" or "
                      "\"lower\"; or add a `simulated` user.");
  }
}

TrackMethod choose_method(const TrackingProblem& problem, const TrackOptions& options) {
  const auto any_user = [&](auto holds) {
    return std::ranges::any_of(
        problem.kinds, [&](const AgentKind& kind) { return kind.user && holds(*kind.user); });
  };
  // A network has no second derivatives from which to draw a curve.
  const bool steps = options.alpha || options.delta || options.drift ||
                     any_user([](const User& user) { return user.learner == Learner::kMlp; });
  if (options.method == TrackMethod::kDefault && !steps) return TrackMethod::kDefault;
  for (const auto& [setting, given] : {std::pair("[limit]", !problem.limits.empty()),
                                       {"`rounds`", options.rounds > 1},
                                       {"`felt` or `presence`", any_user([](const User& user) {
                                          return user.felt || user.presence;
                                        })}}) {
    if (!given) continue;
    fail(problem.kinds[0].known_cost.origin,
         "{} needs the default method, and this run takes gradient steps. Remove its `method`, "
         "[step] or learner = \"mlp\".",
         setting);
  }
  return options.method == TrackMethod::kDefault ? TrackMethod::kGradient : options.method;
}

Asking choose_asking(const AgentKind& kind, TrackMethod method) {
  if (!kind.user) return {{.learner = Learner::kNone}};
  check_user(*kind.user, method);
  const bool paper = is_papers(method);
  Asking asking{*kind.user, 0, kind.user->confine.value_or(!paper)};
  User& user = asking.user;
  user.history.clear();
  asking.curves = method == TrackMethod::kDefault;
  asking.may_be_stars = asking.curves && user.learner == Learner::kAuto &&
                        user.higher_is_better == true && !user.prior;
  if (user.learner == Learner::kStars) user.higher_is_better = true;
  user.learner = choose_learner(user, method);
  if (paper && !user.radius) user.radius = kPapersRadius;
  const int usual = user.learner == Learner::kMlp ? kPapersQueries : kQueries;
  if (asking.learns())
    asking.queries = user.queries.value_or(user.simulated && !has_wish(user.learner) ? usual : 1);
  return asking;
}

Stepping choose_stepping(const TrackingProblem& problem, const TrackOptions& options,
                         std::span<const Context> kinds, const Communicator& communicator,
                         Roughness roughness, Graph& graph, int steps) {
  const bool paper = is_papers(options.method);
  Stepping stepping{.alpha = options.alpha.value_or(kPapersStep),
                    .delta = options.delta.value_or(kPapersStep),
                    .drift = options.drift.value_or(0),
                    .chosen = !paper && !(options.alpha && options.delta),
                    .patience = roughness.patience};
  // The trackers answer an alternating move with the gain 2/(1 + λ), and the cost's curvature in
  // the aggregate counts with its square. So mixing half as much allows much longer steps.
  stepping.halved = stepping.chosen || (problem.faults && problem.faults->delay > 0);
  if (stepping.halved) graph.halve_weights();
  stepping.feedback = stepping.halved ? 2 : 2 / (1 + graph.lowest_eigenvalue());
  const auto plain = [](const Context& kind) { return kind.costs.quadratic; };
  const bool known = moves_smoothly(problem, kinds) && std::ranges::all_of(kinds, plain);
  if (paper && !known) return stepping;
  const Curvature worst = worst_curvature(kinds, communicator, stepping.feedback, steps);
  const double gap = (1 - graph.second_eigenvalue()) * roughness.pace;
  const double swaying = 2 * worst.sway / gap;
  // Away from the bounds only the product αδ matters. This is half of what would oscillate.
  double product = 1 / std::max(worst.stiffness, swaying);
  if (stepping.chosen && !positive(product)) product = worst.loops.longest_step();
  const bool shortened = stepping.chosen && positive(product) && !worst.loops.settle(product, gap);
  while (shortened && !worst.loops.settle(product, gap)) product *= kShortening;
  if (!paper && moves_smoothly(problem, kinds)) {
    if (!options.drift && std::ranges::any_of(kinds, moves))
      stepping.drift = choose_drift(worst, gap, stepping.chosen ? product : 0);
    const double softest = worst.stiffness > kVariedCurvature * worst.usual
                               ? worst.usual / kUnseenSoftness
                               : worst.usual;
    const double spare = 1 / (product * std::max(softest, swaying));
    if (stepping.chosen && !shortened && spare > kVariedCurvature)
      stepping.top_gain = static_cast<float>(std::min<double>(spare, kTopGain));
  }
  if (stepping.chosen) {
    if (!positive(product)) {
      fail(problem.kinds[0].known_cost.origin,
           "the cost has no curvature from which to choose a step. Set both alpha and delta.");
    }
    stepping.alpha = options.alpha.value_or(product / options.delta.value_or(1));
    stepping.delta = options.delta.value_or(std::min(1.0, product / stepping.alpha));
  }
  stepping.watch = !known || stepping.drift > 0 ||
                   worst.stiffness > kConstantCurvature * worst.usual ||
                   stepping.alpha * stepping.delta > kConstantCurvature * product;
  return stepping;
}

}  // namespace covey::tracking
