#include "track/algorithm/people.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "track/learn/votes.h"

namespace covey::tracking {
namespace {

constexpr double kReach = 0.2;  // Of a box, for queries.

// Of (x, s).
double coordinate(const Costs& costs, const Lanes& lanes, std::size_t lane, std::size_t k) {
  return k < costs.n ? lanes.x[k * lanes.stride + lane]
                     : lanes.s[(k - costs.n) * lanes.stride + lane];
}

}  // namespace

People::People(const Costs& costs, Sets& sets, const Asking& asking, std::uint64_t seed,
               const Lanes& start)
    : costs_(costs), sets_(sets), asking_(asking), seed_(seed), people_(start.agents.count) {
  const std::size_t n = costs.n;
  const std::size_t count = people_.size();
  Workspace work;
  sets.evaluate(0, start.agents, work.sets, work.costs);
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
    const double radius =
        std::max(0.1 * std::abs(start.s[at]), std::abs(work.results[at] - start.s[at]));
    people_[at % count].radii.push_back(radius > 0 ? radius : 1);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (asking.user.radius) std::ranges::fill(people_[i].radii, *asking.user.radius);
    people_[i].preference =
        make_preference(i, box[costs.about * count + i], box[(n + costs.about) * count + i]);
  }
  recall(start);
}

std::unique_ptr<learn::Preference> People::make_preference(std::size_t agent, double lower,
                                                           double upper) const {
  const User& user = asking_.user;
  const std::vector<double>& radii = people_[agent].radii;
  if (user.learner == Learner::kMlp) {
    const Random random(seed_, Purpose::kWeights, costs_.roll.numbers[agent]);
    return learn::make_network({static_cast<int>(radii.size()), user.hidden, random},
                               user.train_steps, user.learning_rate);
  }
  if (user.learner != Learner::kVotes)
    return learn::make_quadratic(radii, user.learner == Learner::kLocal);
  const auto& [centre, spread, tolerance, blur] = user.vote_prior;
  if (!(centre && spread) && !(upper > lower && std::isfinite(upper - lower))) {
    fail(costs_.kind.known_cost.origin,
         "votes need a range. Give their decision a min and max, or a prior with a centre and "
         "spread.");
  }
  const double middle = centre.value_or((lower + upper) / 2);
  const double half = spread ? 2 * *spread : (upper - lower) / 2;
  learn::Votes::Prior prior = learn::Votes::prior_for(middle - half, middle + half);
  prior.tolerance = tolerance.value_or(prior.tolerance);
  prior.blur = blur.value_or(prior.blur);
  return std::make_unique<learn::Votes>(costs_.about, prior);
}

// Logged ratings take steps before 0, in their order.
void People::recall(const Lanes& start) {
  if (!costs_.kind.user) return;
  const std::vector<PastRating>& history = costs_.kind.user->history;
  CostScratch scratch;
  int step = -static_cast<int>(history.size());
  for (auto [agent, point, value] : history) {
    const bool whole = point.size() == costs_.n || point.size() == costs_.n + costs_.m;
    const bool vote = asking_.user.learner != Learner::kVotes || value == 0 || std::abs(value) == 1;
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
        point.push_back(coordinate(costs_, start, *lane, k));
      rate(*lane, step, -1, point, value, scratch);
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
    const double centre = coordinate(costs_, now, lane, k);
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
                  double value, CostScratch& scratch) {
  Person& person = people_[agent];
  const bool rounded = 2 * value == std::round(2 * value);
  const bool same = value == std::exchange(person.last_value, value);
  person.alike = std::clamp(person.alike + (same ? 1 : -1), 0, 20);
  if (asking_.user.prior) {
    double guess = 0;
    costs_.run(Output::kPrior,
               {std::max(0, step), {agent, 1}, 1, point.data(), point.data() + costs_.n}, &guess, 1,
               scratch);
    value -= guess;
  }
  ++person.ratings;
  if (std::isfinite(value)) {
    person.preference->add({step, question, point,
                            asking_.user.higher_is_better.value_or(false) ? -value : value,
                            rounded});
  } else {
    person.broken = true;
  }
}

void People::add_gradients(const Lanes& now, std::span<double> gradients, Workspace& work) {
  const std::size_t size = costs_.n + costs_.m;
  const double weight = asking_.user.weight.value_or(1);
  work.point.resize(size);
  work.slopes.resize(size);
  for (std::size_t j = 0; j < now.agents.count; ++j) {
    Person& person = people_[now.agents.first + j];
    for (std::size_t k = 0; k < size; ++k) work.point[k] = coordinate(costs_, now, j, k);
    person.preference->gradient(work.point, work.slopes, work.network);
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

void People::keep(Archive& archive) {
  for (Person& person : people_) {
    archive("preference", *person.preference)("questions", person.questions);
    archive("ratings", person.ratings)("last_value", person.last_value)("alike", person.alike);
    archive("broken", person.broken);
    const auto sane = [](std::int64_t count) { return count >= 0 && count < 1LL << 50; };
    archive.expect(sane(person.questions) && sane(person.ratings) && sane(person.alike) &&
                   person.alike <= 20);
  }
}

}  // namespace covey::tracking
