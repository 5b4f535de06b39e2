#include "track/transport/session.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "base/fail.h"

namespace covey {

void keep(Archive& archive, Question& question) {
  archive("agent", question.agent)("number", question.number);
  archive("decision", question.decision)("aggregate", question.aggregate);
}

namespace network {
namespace {

std::pair<int, int> key_of(const Question& question) { return {question.agent, question.number}; }

void collect(const Kind& kind, const tracking::Workspace& work, std::vector<Question>& asked) {
  for (const auto [agent, first, count] : work.asked) {
    for (std::size_t q = 0; q < count; ++q) {
      Question& question = asked.emplace_back(kind.costs.roll.numbers[agent], static_cast<int>(q));
      for (std::size_t k = 0; k < kind.costs.n + kind.costs.m; ++k) {
        (k < kind.costs.n ? question.decision : question.aggregate)
            .push_back(work.queries[first + k * count + q]);
      }
    }
  }
}

}  // namespace

Session::Session(const TrackingProblem& problem, const TrackOptions& options, Site site)
    : by_round_(site.device.has_value()), run_(problem, options, std::move(site)) {
  remember({});
}

bool Session::running() const {
  return !run_.diverged() &&
         (run_.steps() == 0 || run_.steps_taken() < run_.steps() || run_.within_step());
}

Seat Session::seat(int agent) const {
  if (const std::optional<Seat> found = find_seat(run_.kinds(), agent)) return *found;
  if (agent >= 0 && agent < run_.graph().agents())
    fail("", "agent {} is not on this device. Give this to its own.", agent);
  fail("", "there is no agent {}. Number them from 0 to {}.", agent, run_.graph().agents() - 1);
}

std::vector<double> Session::decision(int agent) const {
  const auto [index, lane] = seat(agent);
  if (run_.diverged()) fail("", "the run has diverged, and has no decisions. Start again.");
  const Kind& kind = run_.kinds()[index];
  const std::span<const std::uint8_t> absent = kind.block->absent();
  std::vector<double> values(kind.costs.n, std::nan(""));
  for (std::size_t k = 0; (absent.empty() || absent[lane] == 0) && k < values.size(); ++k)
    values[k] = kind.block->decisions()[k * kind.costs.agents + lane];
  return values;
}

void Session::advance(std::span<const Rating> ratings, std::span<const ParameterValue> parameters) {
  if (!running()) fail("", "the run has ended. Check running() before each step.");
  for (const Rating& rating : ratings) check(rating);
  set(parameters);
  tracking::CostScratch scratch;
  for (const Rating& rating : ratings) {
    std::vector<double> point = point_of(rating);
    if (point.empty()) {
      ++dropped_;
      continue;
    }
    std::ranges::copy(rating.decision, point.begin());
    const auto [kind, lane] = seat(rating.agent);
    run_.kinds()[kind].block->people()->rate(lane, rating.step, rating.question.value_or(-1), point,
                                             rating.value, scratch, rating.felt);
  }
  if (!ratings.empty() || !parameters.empty()) run_.observe();
  if (run_.diverged()) return;
  std::vector<Question> asked;
  std::mutex mutex;
  const auto listen = [&](const Kind& kind, const tracking::Workspace& work) {
    const std::scoped_lock lock(mutex);
    collect(kind, work, asked);
  };
  const bool again = run_.within_step();
  by_round_ ? run_.take_round(listen) : run_.step(listen);
  std::ranges::sort(asked, {}, key_of);
  if (run_.diverged()) return;
  if (again) past_.pop_back();
  remember(std::move(asked));
}

void Session::remember(std::vector<Question> asked) {
  Moment& moment = past_.emplace_back(std::move(asked));
  for (const Kind& kind : run_.kinds()) {
    std::vector<double>& points = moment.points.emplace_back();
    if (!kind.block || !kind.asking.is_real()) continue;
    const tracking::Lanes now = kind.block->lanes({0, kind.costs.agents});
    points.assign(now.x, now.x + kind.costs.n * now.stride);
    points.insert(points.end(), now.s, now.s + kind.costs.m * now.stride);
  }
  if (past_.size() > Tracker::kPatience + 1) past_.pop_front();
}

void Session::check(const Rating& rating) const {
  const Kind& kind = run_.kinds()[seat(rating.agent).kind];
  if (!kind.asking.is_real())
    fail("", "agent {} takes no ratings from outside. Leave this one out.", rating.agent);
  if (rating.step < 0 || rating.step > run_.steps_taken()) {
    fail("", "a rating is about step {}. Give a step from 0 to {}.", rating.step,
         run_.steps_taken());
  }
  if (const auto wanted = tracking::wanted_rating(kind.asking.user.learner, rating.value);
      !wanted.empty())
    fail("", "agent {}'s rating is {}. Give {}.", rating.agent, rating.value, wanted);
  if (rating.felt && (kind.costs.formulas.felt.empty() || !std::isfinite(*rating.felt))) {
    fail("",
         "agent {}'s rating says what was felt. Give a finite number, and set the user's `about` "
         "or `felt`.",
         rating.agent);
  }
  if (!rating.decision.empty() && (rating.decision.size() != kind.costs.n ||
                                   !std::ranges::all_of(rating.decision, newton::finite))) {
    fail("", "agent {}'s rating has a bad decision. Give its {} components, or leave it out.",
         rating.agent, kind.costs.n);
  }
  point_of(rating);
}

// Empty if it is too long ago.
std::vector<double> Session::point_of(const Rating& rating) const {
  const std::size_t age = run_.steps_taken() - rating.step;
  if (age >= past_.size()) return {};
  const Moment& moment = past_[past_.size() - 1 - age];
  std::vector<double> point;
  if (rating.question) {
    const auto found = std::ranges::equal_range(
        moment.questions, std::pair(rating.agent, *rating.question), {}, key_of);
    if (found.empty()) {
      fail("", "agent {} had no question {} at step {}. Give one that was asked.", rating.agent,
           *rating.question, rating.step);
    }
    point = found[0].decision;
    point.insert(point.end(), found[0].aggregate.begin(), found[0].aggregate.end());
    return point;
  }
  const auto [kind, lane] = seat(rating.agent);
  const std::vector<double>& points = moment.points[kind];
  for (std::size_t at = lane; at < points.size(); at += run_.kinds()[kind].costs.agents)
    point.push_back(points[at]);
  return point;
}

std::vector<std::span<double>> Session::targets_of(const ParameterValue& given) {
  const Seat own = given.agent ? seat(*given.agent) : Seat{};
  if (!std::isfinite(given.value))
    fail("", "{} is set to {}. Give a finite number.", quote(given.name), given.value);
  std::vector<std::span<double>> targets;
  for (Kind& kind : run_.kinds()) {
    tracking::Parameter* parameter = kind.costs.find_parameter(given.name);
    if (!parameter || (given.agent && (parameter->by_step || &run_.kinds()[own.kind] != &kind)))
      continue;
    const std::span<double> all = parameter->values;
    targets.push_back(given.agent ? all.subspan(own.lane, 1) : all);
  }
  if (targets.empty()) {
    fail("",
         "no formula uses a parameter {}{}. Name one from [parameters] or a column of the agents.",
         quote(given.name), given.agent ? " of that agent's own" : "");
  }
  return targets;
}

// New values must leave every set with a point and every formula defined, or they are undone.
void Session::set(std::span<const ParameterValue> parameters) {
  if (parameters.empty()) return;
  std::vector<std::pair<double*, double>> undo;
  try {
    for (const ParameterValue& given : parameters) {
      for (const std::span<double> target : targets_of(given)) {
        for (double& value : target) undo.emplace_back(&value, std::exchange(value, given.value));
      }
    }
    for (Kind& kind : run_.kinds()) {
      if (kind.block) try_out(kind);
    }
  } catch (const InputError&) {
    for (; !undo.empty(); undo.pop_back()) *undo.back().first = undo.back().second;
    throw;
  }
}

void Session::try_out(Kind& kind) const {
  const int next = run_.steps_taken() + 1;
  const tracking::Lanes now = kind.block->lanes({0, kind.costs.agents});
  tracking::Workspace work;
  for (const auto output : {tracking::Output::kShare, tracking::Output::kKnownGradient}) {
    kind.costs.run(output, now, work.results, work.costs);
    if (std::ranges::all_of(work.results, [](double v) { return std::isfinite(v); })) continue;
    fail("", "these parameters make an aggregate or the cost's gradient undefined. Correct them.");
  }
  kind.sets.check_boxes(next);
  work.moves.resize(2 * kind.costs.m);
  kind.costs.limits(next, work.moves, work.costs);
  work.moves.assign(now.x, now.x + kind.costs.n * now.stride);
  kind.sets.evaluate(next, now.agents, work.sets, work.costs);
  kind.sets.project(next, now.agents, work.moves.data(), now.stride, work.sets);
}

TrackSummary Session::summary() {
  TrackSummary summary = run_.summary();
  if (!run_.diverged() && dropped_ > 0) {
    summary.message +=
        fmt::format("{}Ratings dropped for coming over {} steps late: {}.",
                    summary.message.empty() ? "" : " ", Tracker::kPatience, dropped_);
  }
  return summary;
}

void Session::Moment::keep(Archive& archive) { archive("questions", questions)("points", points); }

void Session::check(const Moment& moment, const Archive& archive) const {
  archive.expect(moment.points.size() == run_.kinds().size());
  for (std::size_t k = 0; const Kind& kind : run_.kinds()) {
    const std::size_t agents = kind.asking.is_real() ? kind.costs.agents : 0;
    archive.expect(moment.points[k++].size() == agents * (kind.costs.n + kind.costs.m));
  }
  for (const Question& question : moment.questions) {
    const std::optional<Seat> found = find_seat(run_.kinds(), question.agent);
    const tracking::Costs& costs = run_.kinds()[found.value_or(Seat{}).kind].costs;
    archive.expect(found && question.decision.size() == costs.n &&
                   question.aggregate.size() == costs.m);
  }
}

void Session::keep(Archive& archive, int format) {
  auto moments = static_cast<std::uint32_t>(past_.size());
  run_.keep(archive, format);
  archive("dropped", dropped_)("moments", moments);
  archive.expect(moments >= 1 && moments <= Tracker::kPatience + 1 && dropped_ < INT64_MAX / 2);
  past_.resize(moments);
  for (Moment& moment : past_) {
    archive("moment", moment);
    if (archive.reads()) check(moment, archive);
  }
  for (Kind& kind : run_.kinds()) {
    for (tracking::Parameter& parameter : kind.costs.parameters()) {
      if (!parameter.name.empty()) archive.fixed("values", std::span(parameter.values));
    }
  }
}

}  // namespace network
}  // namespace covey
