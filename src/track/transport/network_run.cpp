#include "track/transport/network_run.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "track/algorithm/curves.h"
#include "track/algorithm/simulation.h"

namespace covey::network {
namespace {

// Small enough to share a learner's work evenly; large enough for formulas to fill their lanes.
std::size_t tile_size(const Kind& kind) {
  const std::size_t usual = kind.asking.learns() || !kind.sets.are_boxes() ? 8 : 512;
  return std::max(kind.costs.least_tile, kind.asking.user.learner == Learner::kMlp ? 1 : usual);
}

void check_aggregates(const tracking::Costs& first, const tracking::Costs& other) {
  const auto names = &Definition::name;
  if (first.aggregate_sizes == other.aggregate_sizes &&
      std::ranges::equal(first.kind.aggregates, other.kind.aggregates, {}, names, names)) {
    return;
  }
  fail(other.kind.known_cost.origin,
       "this kind's aggregates differ from the first kind's. Give all the same names, order and "
       "sizes.");
}

// What one agent tells a neighbour.
struct Sent {
  std::span<double> values;
  std::size_t m;

  void keep(Archive& archive) const {
    std::size_t first = 0;
    for (const auto* name : {"s", "r", "flow_s", "flow_r"}) {
      if (first < values.size()) archive.fixed(name, values.subspan(first, m));
      first += m;
    }
  }
};

}  // namespace

int count_agents(const TrackingProblem& problem) {
  std::size_t agents = 0;
  for (const AgentKind& kind : problem.kinds) {
    if (kind.agents.rows == 0)
      fail(kind.agents.source, "there are no agents. Add one line for each.");
    if (!kind.sets.empty() && kind.sets.size() != kind.agents.rows) {
      fail("", "there are {} sets for {} agents. Give one for each.", kind.sets.size(),
           kind.agents.rows);
    }
    agents += kind.agents.rows;
  }
  if (agents == 0 || agents > 100'000'000)
    fail("", "there are {} agents. Give from 1 to 100000000.", agents);
  return static_cast<int>(agents);
}

NetworkRun::NetworkRun(const TrackingProblem& problem, const TrackOptions& options, Site site)
    : problem_(problem),
      workers_(site.workers),
      graph_(problem.network, site.device ? site.device->agents : count_agents(problem),
             options.seed),
      communicator_(std::move(site.placement), graph_.agents(), options.on_message),
      steps_(options.steps > 0 ? options.steps : static_cast<int>(problem.series.rows)),
      work_(workers_.count()) {
  tracking::check_options(options);
  if (!problem.series.columns.empty() &&
      (problem.series.rows == 0 || std::cmp_less(problem.series.rows, steps_))) {
    fail(problem.series.source, "there are {} rows for {} steps. Add rows, or run fewer steps.",
         problem.series.rows, steps_);
  }
  tracking::Roughness roughness;
  if (problem.faults) {
    check_faults(*problem.faults);
    roughness = {mixing_pace(*problem.faults), choose_patience(*problem.faults)};
    if (!site.device)
      fault_simulator_ = std::make_unique<FaultSimulator>(*problem.faults, graph_, options.seed);
  }
  std::vector<tracking::Roll> rolls = call_rolls(site.device);
  certify_sets(rolls);
  add_kinds(std::move(rolls), options);
  stepping_ = tracking::choose_stepping(problem, options, contexts_, communicator_, roughness,
                                        graph_, steps_ > 0 ? steps_ : 1000);
  start_blocks();
  if (!site.device)
    router_ =
        std::make_unique<MessageRouter>(kinds_, graph_, communicator_, fault_simulator_.get());
  attend(0);
}

std::vector<tracking::Roll> NetworkRun::call_rolls(
    const std::optional<Site::Device>& device) const {
  if (device && count_agents(problem_) == 1) return {{device->agent, {device->agent}}};
  std::vector<tracking::Roll> rolls;
  int agent = 0;
  for (const AgentKind& kind : problem_.kinds) {
    tracking::Roll& roll = rolls.emplace_back(agent);
    for (; std::cmp_less(agent - roll.first, kind.agents.rows); ++agent) {
      if (device ? agent == device->agent : communicator_.rank_of(agent) == communicator_.rank())
        roll.numbers.push_back(agent);
    }
  }
  return rolls;
}

// The agents with sets are a team of their own.
void NetworkRun::certify_sets(const std::vector<tracking::Roll>& rolls) {
  Placement placement{communicator_.placement().link};
  bool any = false;
  for (std::size_t k = 0; k < rolls.size(); ++k) {
    const std::vector<Agent>& sets = problem_.kinds[k].sets;
    if (sets.empty()) continue;
    any = true;
    for (std::size_t lane = 0; lane < rolls[k].size(); ++lane)
      sets_.agents.push_back(sets[rolls[k].row(lane)]);
    for (int i = 0; communicator_.size() > 1 && i < std::ssize(sets); ++i) {
      placement.ranks.push_back(communicator_.rank_of(rolls[k].first + i));
      placement.names.push_back(std::to_string(rolls[k].first + i));
    }
  }
  if (!problem_.certificate.levels.empty())
    fail("",
         "`levels` sets the costs of several plans side by side, and a run has none. Remove it.");
  if (!any && (problem_.certificate.epsilon || problem_.certificate.share))
    fail("",
         "a risk is requested, but no agent has a sampled set. Add one, or remove the request.");
  const std::size_t agents = std::max(placement.ranks.size(), sets_.agents.size());
  if (agents == 0) return;
  if (problem_.certificate.bound == Bound::kHoldout) {
    fail("", "the bound \"holdout\" covers one plan, not a run of decisions. Choose another.");
  }
  for (Agent& agent : sets_.agents) agent.model.sense = Sense::kMinimize;
  sets_.certificate = problem_.certificate;
  evidence_ = std::make_unique<scenario::Evidence>(
      sets_, workers_,
      Communicator(std::move(placement), agents,
                   communicator_.size() > 1 ? communicator_.logger() : nullptr));
  certificate_ = evidence_->certify(sets_.certificate);
}

void NetworkRun::add_kinds(std::vector<tracking::Roll> rolls, const TrackOptions& options) {
  std::size_t first_set = 0;
  for (std::size_t k = 0; k < rolls.size(); ++k) {
    std::span<const scenario::SampledRows> sampled;
    if (!problem_.kinds[k].sets.empty() && rolls[k].size() > 0)
      sampled = {&evidence_->sampled(first_set), rolls[k].size()};
    first_set += sampled.size();
    Kind& kind = kinds_.emplace_back(problem_, k, std::move(rolls[k]), options, sampled);
    check_aggregates(kinds_[0].costs, kind.costs);
    for (int step = 0; step <= (kind.costs.set_moves ? steps_checked() : 0); ++step)
      kind.sets.check_boxes(step);
    contexts_.push_back({kind.costs, kind.sets, kind.asking, stepping_, options.seed});
  }
}

void NetworkRun::start_blocks() {
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    Kind& kind = kinds_[k];
    const tracking::Tile all{0, kind.costs.agents};
    if (all.count == 0) continue;
    kind.block = std::make_unique<tracking::Block>(contexts_[k], graph_);
    if (const int agent = kind.block->find_trouble(all).agent; agent >= 0) {
      fail(kind.costs.kind.known_cost.origin,
           "for agent {}, the start, an aggregate or the cost's gradient is undefined. Check for a "
           "division by zero, or log or sqrt at or below zero.",
           agent);
    }
    for (std::size_t first = 0; first < all.count; first += tile_size(kind))
      jobs_.push_back({k, {first, std::min(tile_size(kind), all.count - first)}});
  }
}

void NetworkRun::attend(int step) {
  for (const int agent : fault_simulator_ ? fault_simulator_->move_to(step) : std::vector<int>()) {
    if (const std::optional<Seat> seat = find_seat(kinds_, agent))
      kinds_[seat->kind].block->set_absent(seat->lane, !fault_simulator_->present(agent));
  }
}

void NetworkRun::log_messages() const {
  for (const Kind& kind : kinds_) {
    const tracking::Flows* flows = kind.block ? kind.block->flows() : nullptr;
    std::vector<double> values((flows ? 4 : 2) * kind.costs.m);
    for (std::size_t lane = 0; lane < kind.costs.agents; ++lane) {
      const int sender = kind.costs.roll.numbers[lane];
      if (fault_simulator_ && !fault_simulator_->present(sender)) continue;
      const auto log = [&](int receiver, std::size_t link) {
        kind.block->compose(lane, link, values);
        communicator_.log(communicator_.name(sender), communicator_.name(receiver), "trackers",
                          Sent{values, kind.costs.m});
      };
      if (!flows) {
        for (const int receiver : graph_.neighbours(sender)) log(receiver, 0);
        continue;
      }
      for (std::size_t e = flows->first(lane); e < flows->first(lane + 1); ++e)
        log(flows->link(e).neighbour, e);
    }
  }
}

template <class Work>
void NetworkRun::run_jobs(Work work) {
  const auto run = [&](std::size_t index, int thread) {
    Job& job = jobs_[index];
    tracking::Block& block = *kinds_[job.kind].block;
    work(job, block, work_[thread]);
    block.observe(job.tile, work_[thread]);
    job.trouble = block.find_trouble(job.tile);
  };
  workers_.for_each(jobs_.size(), std::ref(run));
  const auto failed =
      std::ranges::find_if(jobs_, [](const Job& job) { return job.trouble.agent >= 0; });
  if (failed != jobs_.end()) trouble_ = {taken_, failed->trouble.agent, failed->trouble.oscillates};
}

void NetworkRun::step(const Listener& listener) {
  for (const Kind& kind : kinds_) {
    if (kind.costs.set_moves && taken_ >= steps_checked()) kind.sets.check_boxes(taken_ + 1);
  }
  attend(taken_ + 1);
  if (communicator_.logs()) log_messages();
  const Stopwatch watch;
  if (router_) router_->deliver(taken_);
  communicator_.set_round(++taken_);
  if (diverged()) return;
  for (Kind& kind : kinds_) {
    if (kind.block) kind.block->next_step();
  }
  run_jobs([&](const Job& job, tracking::Block& block, tracking::Workspace& work) {
    block.advance(router_ ? router_->inbox(job.kind) : tracking::Messages{}, job.tile, work);
    if (!block.people()) return;
    if (kinds_[job.kind].asking.user.simulated) {
      tracking::answer_questions(contexts_[job.kind], taken_, *block.people(), work);
    } else if (listener) {
      listener(kinds_[job.kind], work);
    }
  });
  seconds_ += watch.seconds();
}

void NetworkRun::observe() {
  const Stopwatch watch;
  run_jobs([](const Job&, tracking::Block&, tracking::Workspace&) {});
  seconds_ += watch.seconds();
}

std::span<const std::span<const double>> NetworkRun::decisions() {
  decisions_.assign(kinds_.size(), {});
  masked_.resize(kinds_.size());
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    if (!kinds_[k].block) continue;
    decisions_[k] = kinds_[k].block->decisions();
    const std::span<const std::uint8_t> absent = kinds_[k].block->absent();
    if (absent.empty()) continue;
    masked_[k].assign(decisions_[k].begin(), decisions_[k].end());
    for (std::size_t at = 0; at < masked_[k].size(); ++at) {
      if (absent[at % absent.size()] != 0) masked_[k][at] = std::nan("");
    }
    decisions_[k] = masked_[k];
  }
  return decisions_;
}

TrackSummary NetworkRun::summary() {
  TrackSummary summary;
  summary.agents = graph_.agents();
  summary.steps = std::min(taken_, trouble_.step);
  summary.alpha = stepping_.alpha;
  summary.delta = stepping_.delta;
  summary.drift = stepping_.drift;
  summary.seconds_per_step = seconds_ / std::max(1, summary.steps);
  summary.certificate = certificate_;
  std::array<std::int64_t, 3> counts{};
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    summary.learners.push_back(kinds_[k].asking.user.learner);
    tracking::Block* block = kinds_[k].block.get();
    counts[0] += block ? block->back_offs() : 0;
    if (!block || !block->people()) continue;
    counts[1] += block->people()->questions();
    counts[2] += block->people()->ratings();
    const std::size_t room = diverged() ? 0 : TrackSummary::kMostCurves - summary.learned.size();
    for (std::size_t lane = 0; lane < std::min(room, kinds_[k].costs.agents); ++lane)
      summary.learned.push_back(tracking::trace_curve(contexts_[k], *block, lane, work_[0]));
  }
  communicator_.reduce("totals", counts, [](auto& own, const auto& other) {
    std::ranges::transform(own, other, own.begin(), std::plus());
  });
  std::tie(summary.back_offs, summary.queries, summary.ratings) = std::tuple_cat(counts);
  if (diverged()) {
    const bool swings = trouble_.oscillates;
    summary.status = TrackStatus::kDiverged;
    summary.message = fmt::format(
        "At step {}, agent {}'s {}. Lower alpha ({:g}) or delta ({:g}){}.", trouble_.step,
        trouble_.agent,
        swings ? "decision keeps oscillating" : "state or a rating is not a finite number",
        stepping_.alpha, stepping_.delta,
        swings ? ""
               : ", and check that the formulas are defined wherever decisions and queries go");
    return summary;
  }
  for (const auto part : decisions()) summary.decisions.emplace_back(part.begin(), part.end());
  if (certificate_ && certificate_->short_of_request()) summary.status = TrackStatus::kUncertified;
  return summary;
}

// The steps' sizes are stored, and not chosen again, as the state is only good with those.
void NetworkRun::keep(Archive& archive, int /*format*/) {
  int planned = steps_;
  tracking::Stepping stepping = stepping_;
  archive("planned", planned)("stepping", stepping)("taken", taken_)("seconds", seconds_);
  archive("trouble", trouble_);
  archive.expect(seconds_ >= 0 && (!diverged() || (trouble_.step >= 0 && trouble_.step <= taken_)));
  archive.expect(stepping.halved == stepping_.halved && taken_ >= 0 && taken_ < INT32_MAX / 2 &&
                 (stepping.patience > 0) == (stepping_.patience > 0));
  if (steps_ > 0 && taken_ > steps_)
    fail("", "this checkpoint is of step {}, past the run's end. Ask for more steps.", taken_);
  if (planned != steps_ && !stepping.watch && stepping != stepping_) {
    fail("", "this checkpoint's step sizes are safe for {0} steps only. Run {0}, or start again.",
         planned);
  }
  stepping_ = stepping;
  for (Kind& kind : kinds_) {
    if (!kind.block) continue;
    archive("block", *kind.block)("sets", kind.sets);
    archive.expect(diverged() || kind.block->lanes({}).step == taken_);
  }
  if (router_) archive("post", *router_);
  communicator_.set_round(taken_);
  attend(taken_);
}

}  // namespace covey::network
