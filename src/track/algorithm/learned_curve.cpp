#include "track/algorithm/learned_curve.h"

#include <algorithm>
#include <cmath>

#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

constexpr double kWishReach = 3;  // In units of 1/√firmness, at which the cost is 4.5 stars.

constexpr std::size_t kPoints = 33;

// By the trapezoid rule.
std::vector<double> integrate(const std::vector<double>& at, const std::vector<double>& slopes) {
  std::vector<double> values(at.size());
  for (std::size_t p = 1; p < at.size(); ++p)
    values[p] = values[p - 1] + (at[p] - at[p - 1]) * (slopes[p] + slopes[p - 1]) / 2;
  return values;
}

// About the wish, as far as what is felt, or else as far as costs a few stars.
LearnedCurve trace_wish(LearnedCurve curve, const learn::Shape& shape, double weight) {
  const double radius =
      std::max(std::abs(curve.decision - shape.wish), kWishReach / std::sqrt(shape.firmness));
  for (std::size_t p = 0; p < kPoints; ++p) {
    const double offset = std::lerp(-radius, radius, static_cast<double>(p) / (kPoints - 1));
    curve.at.push_back(shape.wish + offset);
    curve.learned.push_back(weight * shape.firmness * offset * offset / 2);
  }
  return curve;
}

}  // namespace

LearnedCurve trace_curve(const Context& context, Block& block, std::size_t lane, Workspace& work) {
  const Costs& costs = context.costs;
  const User& user = context.asking.user;
  People& people = *block.people();
  const Lanes now = block.lanes({lane, 1});
  std::vector<double> point(costs.n + costs.m);
  for (std::size_t k = 0; k < point.size(); ++k) point[k] = now.coordinate(costs.n, k, 0);
  const Lanes there{now.step, now.agents, 1, point.data(), point.data() + costs.n};
  const std::size_t agent = now.agents.first;
  std::vector<double> gradient;
  const auto learn_gradient = [&] {
    gradient.assign(point.size(), 0);
    people.add_gradients(there, gradient, work);
  };
  const auto formula = [&](Output output) {
    costs.run(output, there, work.results, work.costs);
    return work.results[0];
  };

  if (user.felt) {
    people.describe(agent, point, work.shape);
    return trace_wish({costs.roll.numbers[agent],
                       user.felt->text,
                       people.ratings(agent),
                       formula(Output::kFelt),
                       {},
                       {},
                       {}},
                      work.shape, user.weight.value_or(1));
  }
  learn_gradient();
  const auto effect = [&](std::size_t k) {
    return std::abs(gradient[k]) * people.radius(agent, k);
  };
  std::size_t k = costs.about;
  for (std::size_t other = 0; other < costs.n; ++other) k = effect(other) > effect(k) ? other : k;

  // The curve goes as far as the questions do; votes speak of the whole box.
  const bool votes = user.learner == Learner::kVotes;
  context.sets.evaluate(now.step, now.agents, work.sets, work.costs, Output::kBox);
  const double lower = work.sets.shapes[k];
  const double upper = work.sets.shapes[costs.n + k];
  const double radius =
      has_wish(user.learner) ? extent(point[k], lower, upper) : people.radius(agent, k);
  const double low = std::max(point[k] - radius, lower);
  const double high = std::min(point[k] + radius, upper);

  LearnedCurve curve{costs.roll.numbers[agent],
                     component_names(costs.kind)[k],
                     people.ratings(agent),
                     point[k],
                     {},
                     {},
                     {}};
  std::vector<double> slopes;
  std::vector<double> priors;
  for (std::size_t p = 0; p < kPoints; ++p) {
    point[k] = curve.at.emplace_back(std::lerp(low, high, static_cast<double>(p) / (kPoints - 1)));
    learn_gradient();
    slopes.push_back(gradient[k]);
    priors.push_back(rating_cost(user) * formula(Output::kPrior));
    if (user.simulated)
      curve.truth.push_back((votes ? -1 : 1) * rating_cost(user) * formula(Output::kRating));
  }
  curve.learned = integrate(curve.at, slopes);
  for (std::size_t p = 0; p < kPoints; ++p) curve.learned[p] += priors[p];
  if (votes && user.simulated) curve.truth = integrate(curve.at, curve.truth);
  for (std::vector<double>* values : {&curve.learned, &curve.truth}) {
    const double least = values->empty() ? 0 : std::ranges::min(*values);
    for (double& value : *values) value -= least;
  }
  return curve;
}

}  // namespace covey::tracking
