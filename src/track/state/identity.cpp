// Identities are stored, so each `keep` here, with the order of its fields, is part of the format.
#include "track/state/identity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/model_archive.h"

namespace covey {

void keep(Archive& archive, Formula& formula) { archive("", formula.text); }
void keep(Archive& archive, Definition& named) { archive("", named.name)("", named.formula); }
void keep(Archive& archive, Decision& x) {
  archive("", x.name)("", x.size)("", x.start)("", x.min)("", x.max)("", x.centre)("", x.radius);
}
void keep(Archive& archive, Constraint& row) { archive("", row.row)("", row.min)("", row.max); }
void keep(Archive& archive, AggregateLimit& limit) {
  archive("", limit.aggregate)("", limit.min)("", limit.max);
}
void keep(Archive& archive, RandomParameter& drawn) {
  archive("", drawn.name)("", drawn.min)("", drawn.max)("", drawn.size);
}
void keep(Archive& archive, LiveParameter& live) { archive("", live.name)("", live.values); }
void keep(Archive& archive, Edge& edge) { archive("", edge.from)("", edge.to)("", edge.weight); }
void keep(Archive& archive, Column& column) { archive("", column.name)("", column.values); }
void keep(Archive& archive, Uncertain& at) { archive("", at.row)("", at.term)("", at.formula); }
void keep(Archive& archive, Faults::Change& change) { archive("", change.step)("", change.agents); }
void keep(Archive& archive, PastRating& past) {
  archive("", past.agent)("", past.point)("", past.value);
}
void keep(Archive& archive, Faults& faults) {
  archive("", faults.loss)("", faults.duplication)("", faults.delay)("", faults.outage);
  archive("", faults.outage_steps)("", faults.patience)("", faults.joins)("", faults.leaves);
}
void keep(Archive& archive, User& user) {
  archive("", user.simulated)("", user.noise)("", user.response)("", user.weight);
  archive("", user.higher_is_better)("", user.learner)("", user.prior)("", user.about);
  auto& [centre, spread, tolerance, blur] = user.vote_prior;
  archive("", centre)("", spread)("", tolerance)("", blur);
  archive("", user.queries)("", user.every)("", user.budget)("", user.radius)("", user.confine);
  archive("", user.vary_aggregate)("", user.hidden)("", user.train_steps)("", user.learning_rate);
}

namespace network {
namespace {

// Functions that agree this closely, relative to their values' size, are the same function.
constexpr double kRounding = 1e-9;

// Of what only this site knows.
std::uint64_t own_identity(const Kind& kind, std::uint64_t seed) {
  const tracking::Roll& roll = kind.costs.roll;
  const AgentKind& given = kind.costs.kind;
  Archive out;
  out.put("", roll.numbers);
  for (const tracking::Parameter& parameter : kind.costs.parameters()) {
    if (!parameter.by_step) out.put("", parameter.values);
  }
  for (const PastRating& past :
       given.user ? std::span(given.user->history) : std::span<const PastRating>()) {
    if (!roll.lane(roll.first + past.agent)) continue;
    out.put("", past);
    if (past.felt) out.put("", *past.felt);
  }
  for (std::size_t lane = 0; !given.sets.empty() && lane < roll.size(); ++lane) {
    const Agent& set = given.sets[roll.row(lane)];
    out.put("", set.model).put("", set.uncertain).put("", set.formulas);
    for (const Column& column : set.samples.columns) {
      if (column.fault.empty()) out.put("", column);
    }
    seed = checksum(std::exchange(out.bytes(), {}), seed);
  }
  return checksum(out.bytes(), seed);
}

}  // namespace

template <class T>
void Identity::add(const std::string& name, const T& value, const T& usual) {
  if (const Bytes bytes = pack(value); bytes != pack(usual))
    fields_.emplace_back(name, checksum(bytes));
}

Identity::Identity(const TrackingProblem& problem, const TrackOptions& options) {
  add("seed", options.seed);
  add("method", options.method);
  add("rounds", options.rounds, 1);
  add("limit", problem.limits);
  add("step.alpha", options.alpha);
  add("step.delta", options.delta);
  add("step.drift", options.drift);
  for (std::size_t k = 0; k < problem.kinds.size(); ++k)
    add_kind(problem.kinds[k], k == 0 ? "" : fmt::format(" of kind {}", k + 1));
  for (const Column& column : problem.series.columns) {
    if (column.fault.empty()) add("series column " + column.name, column.values);
  }
  add("parameters", problem.parameters);
  const Network& network = problem.network;
  add("network.graph", network.shape);
  add("network.probability", network.probability, Network{}.probability);
  add("network's edges", network.edges);
  add("network's weights", network.weighted);
  add("network's faults", problem.faults);
  const CertificateOptions& asked = problem.certificate;
  const CertificateOptions usual;
  add("certificate.epsilon", asked.epsilon);
  add("certificate.beta", asked.beta, usual.beta);
  add("certificate.tolerance", asked.tolerance, usual.tolerance);
  add("certificate.bound", asked.bound, usual.bound);
  add("certificate.datasets", asked.datasets, usual.datasets);
  add("certificate.discard", asked.discard, usual.discard);
  add("certificate.share", asked.share);
}

void Identity::add_kind(const AgentKind& kind, const std::string& suffix) {
  add("number of agents" + suffix, static_cast<std::uint64_t>(kind.agents.rows));
  add("random" + suffix, kind.random);
  add("define" + suffix, kind.definitions);
  add("decision" + suffix, kind.decisions);
  add("constraint" + suffix, kind.constraints);
  add("aggregate" + suffix, kind.aggregates);
  add("cost" + suffix, kind.known_cost);
  add("user" + suffix, kind.user);
  if (!kind.user) return;
  add("user.felt" + suffix, kind.user->felt);
  add("user.presence" + suffix, kind.user->presence);
}

void Identity::add_own(const NetworkRun& run) {
  std::uint64_t hash = 0;
  for (const Kind& kind : run.kinds()) hash = own_identity(kind, hash);
  add("agents' data, history or sets", hash);
}

std::uint64_t Identity::hash() const { return checksum(pack(fields_)); }

std::string Identity::difference(const Identity& other) const {
  for (const auto& [one, another] : {std::pair(this, &other), std::pair(&other, this)}) {
    for (const auto& field : one->fields_) {
      if (std::ranges::count(another->fields_, field) == 0) return field.first;
    }
  }
  return {};
}

std::uint64_t format_1_identity(const TrackingProblem& problem, const TrackOptions& options,
                                const NetworkRun& run) {
  Archive out;
  out.put("", options.method).put("", options.alpha).put("", options.delta).put("", options.drift);
  for (const AgentKind& kind : problem.kinds) {
    out.put("", static_cast<std::uint64_t>(kind.agents.rows)).put("", kind.random);
    out.put("", kind.definitions).put("", kind.decisions).put("", kind.constraints);
    out.put("", kind.aggregates).put("", kind.known_cost).put("", kind.user);
  }
  for (const Column& column : problem.series.columns) {
    if (column.fault.empty()) out.put("", column);
  }
  const Network& network = problem.network;
  out.put("", network.shape).put("", network.probability).put("", network.edges);
  out.put("", network.weighted).put("", problem.faults).put("", problem.parameters);
  const CertificateOptions& asked = problem.certificate;
  out.put("", asked.epsilon).put("", asked.beta).put("", asked.tolerance);
  out.put("", asked.bound).put("", asked.datasets).put("", asked.discard);
  if (asked.share) out.put("", *asked.share);
  // No problem of that format had these.
  const auto feels = [](const AgentKind& kind) {
    return kind.user && (kind.user->felt || kind.user->presence);
  };
  if (options.rounds > 1 || !problem.limits.empty() || std::ranges::any_of(problem.kinds, feels))
    return 0;
  std::uint64_t hash = checksum(out.bytes(), options.seed);
  for (const Kind& kind : run.kinds()) hash = own_identity(kind, hash);
  return hash;
}

// The points are drawn from the boxes, and each agent's own share stands in for the aggregate.
FunctionProbe::FunctionProbe(const NetworkRun& run) {
  using tracking::Output;
  tracking::CostScratch scratch;
  std::vector<double> x;
  std::vector<double> s;
  std::vector<double> box;
  std::vector<double> values;
  for (const Kind& kind : run.kinds()) {
    const tracking::Costs& costs = kind.costs;
    if (!costs.has_functions(true) || costs.agents == 0) continue;
    const tracking::Tile all{0, costs.agents};
    Random random(0, Purpose::kCurvature);
    for (const int step : {0, run.steps_taken() / 2, run.steps_taken()}) {
      costs.run(Output::kStart, {0, all}, x, scratch);
      costs.run(Output::kBox, {step, all}, box, scratch);
      for (std::size_t at = 0; at < x.size(); ++at)
        x[at] = tracking::draw_near(x[at], box[at], box[x.size() + at], random);
      costs.run(Output::kShare, {step, all, all.count, x.data()}, s, scratch);
      costs.run(Output::kTrueCost, {step, all, all.count, x.data(), s.data()}, values, scratch);
      for (auto value = values.begin(); value != values.end();) {
        auto& [sum, size] = sums_.emplace_back();
        for (const auto end = value + all.count; value != end; ++value) {
          const double term = random.uniform(1, 2) * *value;
          sum += std::isfinite(term) ? term : 0;
          size += std::isfinite(term) ? std::abs(term) : 0;
        }
      }
    }
  }
}

bool FunctionProbe::matches(const FunctionProbe& other) const {
  return std::ranges::equal(sums_, other.sums_, [](const auto& one, const auto& another) {
    return std::abs(one.first - another.first) <= kRounding * one.second;
  });
}

}  // namespace network
}  // namespace covey
