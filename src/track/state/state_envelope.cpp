// An identity is stored, so what goes into it, and in which order, is part of the format.
#include "track/state/state_envelope.h"

#include "base/fail.h"
#include "base/model_archive.h"

namespace covey {

void keep(Archive& archive, Formula& formula) { archive("", formula.text); }
void keep(Archive& archive, Definition& named) { archive("", named.name)("", named.formula); }
void keep(Archive& archive, Decision& x) {
  archive("", x.name)("", x.size)("", x.start)("", x.min)("", x.max)("", x.centre)("", x.radius);
}
void keep(Archive& archive, Constraint& row) { archive("", row.row)("", row.min)("", row.max); }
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
    if (roll.lane(roll.first + past.agent)) out.put("", past);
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

std::uint64_t shared_identity(const TrackingProblem& problem, const TrackOptions& options) {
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
  return checksum(out.put("", problem.certificate).bytes(), options.seed);
}

void StateEnvelope::Header::keep(Archive& archive) {
  archive("magic", magic)("version", version)("of", of)("identity", identity);
  archive("ranks", ranks)("rank", rank)("step", step);
}

StateEnvelope::StateEnvelope(Of of, const TrackingProblem& problem, const TrackOptions& options,
                             const NetworkRun& run)
    : header_{.of = of, .ranks = run.communicator().size(), .rank = run.communicator().rank()} {
  header_.identity = shared_identity(problem, options);
  for (const Kind& kind : run.kinds()) {
    header_.identity = own_identity(kind, header_.identity);
    decision_sizes_.push_back(kind.costs.n * kind.costs.kind.agents.rows);
  }
}

Bytes StateEnvelope::close(int step, const Keep& keep) const {
  Header header = header_;
  header.step = step;
  Archive out;
  keep(out("header", header));
  return std::move(out.put("checksum", checksum(out.bytes())).bytes());
}

int StateEnvelope::step_of(std::span<const std::uint8_t> bytes, std::string_view place) const {
  const std::size_t least = pack(header_).size() + sizeof(std::uint64_t);
  const std::size_t start = std::min(bytes.size(), header_.magic.size());
  if (!std::ranges::equal(bytes.first(start), std::span(header_.magic).first(start)))
    fail(place, "this is not a checkpoint of covey's. Name another file.");
  if (bytes.size() < least ||
      unpack<std::uint64_t>(bytes.last(8)) != checksum(bytes.first(bytes.size() - 8))) {
    fail(place, "this checkpoint is damaged. Restore it from a copy, or remove it to start again.");
  }
  const auto stored = unpack<Header>(bytes.first(least - 8));
  if (stored.version != header_.version) {
    fail(place, "this checkpoint has format {}, and this covey reads format {}. Upgrade covey.",
         stored.version, header_.version);
  }
  if (stored.ranks != header_.ranks || stored.rank != header_.rank) {
    fail(place, "this checkpoint is of rank {} of {}, not rank {} of {}. Run it as it was run.",
         stored.rank, stored.ranks, header_.rank, header_.ranks);
  }
  if (stored.of != header_.of || stored.identity != header_.identity) {
    fail(place,
         "this checkpoint is of another run: the problem, its data, the seed, the step sizes or "
         "being live differ. Undo the change, or start again with another checkpoint.");
  }
  return stored.step;
}

void StateEnvelope::open(std::span<const std::uint8_t> bytes, std::string_view place,
                         const Keep& keep) const {
  step_of(bytes, place);
  try {
    Header stored;
    Archive in(bytes.first(bytes.size() - 8));
    keep(in("header", stored));
    in.expect(in.rest().empty());
  } catch (const Malformed&) {
    fail(place, "this checkpoint does not fit its problem. Remove it to start again.");
  } catch (const InputError& error) {
    throw_input_error(place, error.what());
  }
}

}  // namespace network
}  // namespace covey
