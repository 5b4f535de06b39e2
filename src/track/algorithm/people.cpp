#include "track/algorithm/people.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

constexpr double kLeastAggregateReach = 0.1;  // Of its value, as others move it too.
// Ratings in a row that are counted as alike. Each two widen the questions by their first radius,
// and twice as many as reach the whole box keep them wide for a while.
constexpr int kMostAlike = 20;

constexpr double kLargestRating = 1e100;  // Its square must be finite too.
constexpr double kReach = 0.2;            // Of a box, for queries.

}  // namespace

std::string_view wanted_rating(Learner learner, double value) {
  if (learner == Learner::kVotes)
    return value == 0 || std::abs(value) == 1 ? "" : "more (1), fine (0) or less (-1)";
  if (learner == Learner::kStars)
    return learn::Belief::is_stars(value) ? "" : "from 1 to 5 stars, whole or half";
  return std::abs(value) < kLargestRating ? "" : "a finite number";
}

People::People(const Costs& costs, Sets& sets, const Asking& asking, std::uint64_t seed,
               const Lanes& start)
    : costs_(costs), sets_(sets), asking_(asking), seed_(seed), people_(start.agents.count) {
  const std::size_t n = costs.n;
  const std::size_t count = people_.size();
  Workspace work;
  sets.evaluate(0, start.agents, work.sets, work.costs, Output::kBox);
  const std::vector<double>& box = work.sets.shapes;
  // A part of the box, and as much of the aggregate as such a move would change.
  std::vector<double> moved(start.x, start.x + n * count);
  for (std::size_t at = 0; at < moved.size(); ++at) {
    const double radius = kReach * extent(moved[at], box[at], box[moved.size() + at]);
    people_[at % count].radii.push_back(radius);
    moved[at] += moved[at] + radius <= box[moved.size() + at] ? radius : -radius;
  }
  costs.run(Output::kShare, {0, start.agents, count, moved.data()}, work.results, work.costs);
  for (std::size_t at = 0; at < work.results.size(); ++at) {
    const double radius = std::max(kLeastAggregateReach * std::abs(start.s[at]),
                                   std::abs(work.results[at] - start.s[at]));
    people_[at % count].radii.push_back(radius > 0 ? radius : 1);
  }
  std::array<std::vector<double>, 3> felt;
  for (std::size_t k = 0; const double* x : {start.x, box.data(), box.data() + n * count}) {
    costs.run(Output::kFelt, {0, start.agents, count, x, start.s}, felt[k], work.costs);
    felt[k++].resize(count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (asking.user.radius) std::ranges::fill(people_[i].radii, *asking.user.radius);
    add_learners(i,
                 {felt[0][i], std::min(felt[1][i], felt[2][i]), std::max(felt[1][i], felt[2][i])});
  }
  recall(start);
}

void People::add_learners(std::size_t agent, Feelings feelings) {
  using Scale = learn::Belief::Scale;
  const User& user = asking_.user;
  Person& person = people_[agent];
  if (user.learner == Learner::kMlp) {
    const Random random(seed_, Purpose::kWeights, costs_.roll.numbers[agent]);
    person.preference =
        learn::make_network({static_cast<int>(person.radii.size()), user.hidden, random},
                            user.train_steps, user.learning_rate);
  } else if (asking_.fits_quadratic()) {
    person.preference = learn::make_quadratic(person.radii, user.learner == Learner::kLocal);
    if (asking_.may_be_stars) person.stars = make_belief(Scale::kStars, feelings);
  } else {
    const Scale votes = asking_.curves ? Scale::kVotes : Scale::kFixedBlurVotes;
    person.preference =
        make_belief(user.learner == Learner::kStars ? Scale::kStars : votes, feelings);
  }
  if (!person.preference) {
    fail(costs_.kind.known_cost.origin,
         "votes and stars need a range. Give their decision a min and max, or a prior with a "
         "centre and "
         "spread.");
  }
}

// Null if there is no range. A start inside the box is the best guess at what is liked.
std::unique_ptr<learn::Belief> People::make_belief(learn::Belief::Scale scale,
                                                   Feelings feelings) const {
  const auto [start, lower, upper] = feelings;
  const auto& [centre, spread, tolerance, blur] = asking_.user.vote_prior;
  if (!(centre && spread) && !(upper > lower && std::isfinite(upper - lower))) return nullptr;
  const bool inside = asking_.curves && start > lower && start < upper;
  const double middle = centre.value_or(inside ? start : (lower + upper) / 2);
  const double half = spread ? 2 * *spread : (upper - lower) / 2;
  learn::Belief::Prior prior = learn::Belief::prior_for(scale, middle - half, middle + half);
  if (asking_.curves) prior.blur *= tolerance.value_or(prior.tolerance) / prior.tolerance;
  prior.tolerance = tolerance.value_or(prior.tolerance);
  prior.blur = blur.value_or(prior.blur);
  return std::make_unique<learn::Belief>(scale, costs_.about, prior);
}

// Logged ratings take steps before 0, in their order.
void People::recall(const Lanes& start) {
  if (!costs_.kind.user) return;
  const std::vector<PastRating>& history = costs_.kind.user->history;
  CostScratch scratch;
  int step = -static_cast<int>(history.size());
  for (auto [agent, point, value, felt] : history) {
    const bool whole =
        point.size() == costs_.n || point.size() == costs_.n + costs_.m || (felt && point.empty());
    const bool vote = wanted_rating(asking_.user.learner, value).empty() &&
                      (!felt || (std::isfinite(*felt) && !costs_.formulas.felt.empty()));
    const auto finite = [](double v) { return std::isfinite(v); };
    if (agent < 0 || std::cmp_greater_equal(agent, costs_.kind.agents.rows) || !whole || !vote ||
        !finite(value) || !std::ranges::all_of(point, finite)) {
      fail("",
           "rating {} of the history has an unknown agent, the wrong size or a bad value. Correct "
           "it.",
           step + std::ssize(history) + 1);
    }
    if (const auto lane = costs_.roll.lane(costs_.roll.first + agent)) {
      for (std::size_t k = point.size(); k < costs_.n + costs_.m; ++k)
        point.push_back(start.coordinate(costs_.n, k, *lane));
      rate(*lane, step, -1, point, value, scratch, felt);
    }
    ++step;
  }
}

void People::ask(const Lanes& now, std::span<const std::uint8_t> absent, Workspace& work) {
  work.asked.clear();
  work.queries.clear();
  const User& user = asking_.user;
  for (std::size_t j = 0; j < now.agents.count; ++j) {
    const std::size_t agent = now.agents.first + j;
    const std::int64_t left =
        user.budget.value_or(INT32_MAX) - (user.budget ? people_[agent].questions : 0);
    // People take turns, so that questions are spread over the steps.
    const bool due = (std::int64_t{now.step} + costs_.roll.numbers[agent]) % user.every == 0 &&
                     (absent.empty() || absent[agent] == 0);
    if (due && left > 0 && asking_.queries > 0)
      draw(now, j, std::min<std::int64_t>(asking_.queries, left), work);
  }
}

// u = (x, s) + c, with c uniform on [−radius, radius] in each coordinate. A vote is on x itself.
void People::draw(const Lanes& now, std::size_t lane, std::size_t count, Workspace& work) {
  const std::size_t agent = now.agents.first + lane;
  const std::size_t n = costs_.n;
  const User& user = asking_.user;
  Person& person = people_[agent];
  work.asked.push_back({agent, work.queries.size(), count});
  // Ratings that are all alike say nothing, so the questions go further, up to the whole box.
  const double widen = user.radius ? 1 : std::clamp(person.alike / 2.0, 1.0, 1 / kReach);
  Random random(seed_, Purpose::kQueries, costs_.roll.numbers[agent], now.step);
  for (std::size_t k = 0; k < person.radii.size(); ++k) {
    const bool still =
        (k >= n && !user.vary_aggregate) || (user.learner == Learner::kVotes && !user.radius);
    const double centre = now.coordinate(n, k, lane);
    for (std::size_t q = 0; q < count; ++q) {
      const bool near = user.learner == Learner::kLocal && (person.questions + q) % 2 == 1;
      const double radius =
          still ? 0 : person.radii[k] * (near && widen == 1 ? learn::kNear : widen);
      double low = centre - radius;
      double high = centre + radius;
      if (asking_.confine && k < n) {
        low = std::max(low, work.sets.shapes[k * now.agents.count + lane]);
        high = std::min(high, work.sets.shapes[(n + k) * now.agents.count + lane]);
      }
      work.queries.push_back(random.uniform(low, high));
    }
  }
  for (std::size_t q = 0; asking_.confine && !sets_.are_boxes() && q < count; ++q) {
    sets_.project_lane(now.step, now.agents, lane, &work.queries[work.asked.back().first + q],
                       count, work.sets);
  }
  person.questions += static_cast<std::int64_t>(count);
}

void People::rate(std::size_t agent, int step, int question, std::span<const double> point,
                  double value, CostScratch& scratch, std::optional<double> felt) {
  Person& person = people_[agent];
  // The learners take what was felt for the decision that it concerns.
  std::vector<double> moved;
  if (felt || asking_.user.felt) {
    moved.assign(point.begin(), point.end());
    moved[costs_.about] = felt.value_or(0);
    if (!felt) {
      costs_.run(Output::kFelt,
                 {std::max(0, step), {agent, 1}, 1, point.data(), point.data() + costs_.n},
                 &moved[costs_.about], 1, scratch);
    } else if (question < 0) {
      question = -2 - static_cast<int>(checksum(pack(*felt)) % (1U << 30U));
    }
    point = moved;
  }
  if (!learn::Belief::is_stars(value)) person.stars.reset();
  const bool rounded = 2 * value == std::round(2 * value);
  const bool same = value == std::exchange(person.last_value, value);
  person.alike = std::clamp(person.alike + (same ? 1 : -1), 0, kMostAlike);
  if (asking_.user.prior) {
    double guess = 0;
    costs_.run(Output::kPrior,
               {std::max(0, step), {agent, 1}, 1, point.data(), point.data() + costs_.n}, &guess, 1,
               scratch);
    value -= guess;
  }
  ++person.ratings;
  if (!std::isfinite(value + point[costs_.about])) {
    person.broken = true;
    return;
  }
  const learn::Observation observation{
      step, question, point, asking_.user.higher_is_better.value_or(false) ? -value : value,
      rounded};
  person.preference->add(observation);
  if (person.stars) person.stars->add(observation);
}

void People::describe(std::size_t agent, std::span<const double> point, learn::Shape& shape) {
  const Person& person = people_[agent];
  shape.slopes.clear();
  shape.wish = shape.firmness = 0;
  person.leader().describe(point, shape);
}

bool People::is_unknown(std::size_t agent) const {
  const User& user = asking_.user;
  return !people_[agent].leader().informed() && !user.vote_prior.centre && !user.felt;
}

void People::add_gradients(const Lanes& now, std::span<double> gradients, Workspace& work) {
  const std::size_t size = costs_.n + costs_.m;
  const double weight = asking_.user.weight.value_or(1);
  work.point.resize(size);
  work.slopes.resize(size);
  for (std::size_t j = 0; j < now.agents.count; ++j) {
    Person& person = people_[now.agents.first + j];
    for (std::size_t k = 0; k < size; ++k) work.point[k] = now.coordinate(costs_.n, k, j);
    person.leader().gradient(work.point, work.slopes, work.network);
    if (person.broken) work.slopes[0] = std::nan("");
    for (std::size_t k = 0; k < size; ++k)
      gradients[k * now.agents.count + j] += weight * work.slopes[k];
  }
}

double People::stiffness(std::size_t agent, double feedback) const {
  const Person& person = people_[agent];
  const double move = std::ranges::min(std::span(person.radii).first(costs_.n));
  double own = 0;
  double shared = 0;
  for (std::size_t k = 0; k < person.radii.size(); ++k) {
    // The radii's ratio stands in for ∇φ.
    const double gain = k < costs_.n ? 1 : feedback * person.radii[k] / move;
    double& largest = k < costs_.n ? own : shared;
    largest = std::max(largest, gain * gain * person.preference->curvature(k));
  }
  return asking_.user.weight.value_or(1) * (own + shared);
}

std::int64_t People::questions() const {
  std::int64_t total = 0;
  for (const Person& person : people_) total += person.questions;
  return total;
}

std::int64_t People::ratings() const {
  std::int64_t total = 0;
  for (const Person& person : people_) total += person.ratings;
  return total;
}

void People::keep(Archive& archive, int format) {
  for (Person& person : people_) {
    if (format == 1) {
      person.preference->keep_format_1(archive);
      person.stars.reset();
    } else {
      bool stars = person.stars != nullptr;
      archive("preference", *person.preference)("stars", stars);
      archive.expect(!stars || person.stars);
      if (stars) archive("belief", *person.stars);
      if (!stars) person.stars.reset();
    }
    archive("questions", person.questions);
    archive("ratings", person.ratings)("last_value", person.last_value)("alike", person.alike);
    archive("broken", person.broken);
    const auto sane = [](std::int64_t count) { return count >= 0 && count < 1LL << 50; };
    archive.expect(sane(person.questions) && sane(person.ratings) && sane(person.alike) &&
                   person.alike <= kMostAlike);
  }
}

}  // namespace covey::tracking
