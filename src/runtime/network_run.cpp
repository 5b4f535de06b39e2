#include "runtime/network_run.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "tracking/curves.h"
#include "tracking/simulation.h"

namespace covey::runtime {
namespace {

// Small enough to share a learner's work evenly; large enough for formulas to fill their lanes.
std::size_t tile_size(const NetworkRun::Kind& kind) {
  const std::size_t usual = kind.asking.learns() || !kind.sets.are_boxes() ? 8 : 512;
  return std::max(kind.costs.least_tile, kind.asking.user.learner == Learner::kMlp ? 1 : usual);
}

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

}  // namespace

NetworkRun::Kind::Kind(const TrackingProblem& problem, std::size_t index,
                       const TrackOptions& options, std::span<const scenario::SampledRows> sampled)
    : costs(problem, index, options.seed),
      sets(costs, sampled, problem.certificate.tolerance),
      asking(tracking::choose_asking(costs.kind, options.method)) {}

NetworkRun::NetworkRun(const TrackingProblem& problem, const TrackOptions& options)
    : threads_(options.threads),
      graph_(problem.network, count_agents(problem), options.seed),
      steps_(options.steps > 0 ? options.steps : static_cast<int>(problem.series.rows)),
      work_(threads_.count()) {
  tracking::check_options(options);
  if (!problem.series.columns.empty() &&
      (problem.series.rows == 0 || std::cmp_less(problem.series.rows, steps_))) {
    fail(problem.series.source, "there are {} rows for {} steps. Add rows, or run fewer steps.",
         problem.series.rows, steps_);
  }
  certify_sets(problem);
  std::vector<const tracking::Costs*> costs;
  std::size_t first_set = 0;
  for (const AgentKind& kind : problem.kinds) {
    std::span<const scenario::SampledRows> sampled;
    if (!kind.sets.empty()) sampled = {&evidence_->sampled(first_set), kind.sets.size()};
    first_set += kind.sets.size();
    const Kind& added =
        *kinds_.emplace_back(std::make_unique<Kind>(problem, costs.size(), options, sampled));
    costs.push_back(&added.costs);
    check_aggregates(*costs[0], added.costs);
    for (int step = 0; step <= (added.costs.set_moves ? steps_ : 0); ++step)
      added.sets.check_boxes(step);
  }
  stepping_ =
      tracking::choose_stepping(problem, options, costs, graph_, steps_ > 0 ? steps_ : 1000);
  start_blocks(options);
}

void NetworkRun::certify_sets(const TrackingProblem& problem) {
  for (const AgentKind& kind : problem.kinds)
    sets_.agents.insert(sets_.agents.end(), kind.sets.begin(), kind.sets.end());
  if (sets_.agents.empty()) {
    if (problem.certificate.epsilon)
      fail("", "a risk is requested, but no agent has a sampled set. Add one, or remove epsilon.");
    return;
  }
  if (problem.certificate.bound == Bound::kHoldout) {
    fail("", "the bound \"holdout\" covers one plan, not a run of decisions. Choose another.");
  }
  for (Agent& agent : sets_.agents) agent.model.sense = Sense::kMinimize;
  sets_.certificate = problem.certificate;
  evidence_ = std::make_unique<Evidence>(sets_, threads_);
  summary_.certificate = evidence_->certify(sets_.certificate);
}

void NetworkRun::start_blocks(const TrackOptions& options) {
  for (const auto& kind : kinds_) {
    const tracking::Tile all{0, kind->costs.agents};
    contexts_.push_back({kind->costs, kind->sets, kind->asking, stepping_, options.seed});
    kind->block = std::make_unique<tracking::Block>(contexts_.back(), graph_, all);
    if (const int agent = kind->block->find_trouble(all).agent; agent >= 0) {
      fail(kind->costs.kind.known_cost.origin,
           "for agent {}, the start, an aggregate or the cost's gradient is undefined. Check for a "
           "division by zero, or log or sqrt at or below zero.",
           agent);
    }
    for (std::size_t first = 0; first < all.count; first += tile_size(*kind)) {
      jobs_.push_back({decisions_.size(), {first, std::min(tile_size(*kind), all.count - first)}});
    }
    decisions_.push_back(kind->block->decisions());
    summary_.learners.push_back(kind->asking.user.learner);
  }
  inboxes_.resize(kinds_.size());
  summary_.agents = graph_.agents();
  summary_.alpha = stepping_.alpha;
  summary_.delta = stepping_.delta;
  summary_.drift = stepping_.drift;
}

NetworkRun::Kind& NetworkRun::kind_of(int agent) const {
  const auto first = [](const auto& kind) { return static_cast<int>(kind->costs.first_agent); };
  return **(std::ranges::upper_bound(kinds_, agent, {}, first) - 1);
}

void NetworkRun::gather(Kind& kind) const {
  kind.inbox.clear();
  const tracking::Messages own = kind.block->outgoing();
  for (std::size_t k = 0; k < 2 * kind.costs.m; ++k) {
    kind.inbox.insert(kind.inbox.end(), own.values + k * own.stride,
                      own.values + (k + 1) * own.stride);
    for (const int agent : kind.block->outsiders()) {
      const Kind& sender = kind_of(agent);
      const tracking::Messages sent = sender.block->outgoing();
      kind.inbox.push_back(sent.values[k * sent.stride + agent - sender.costs.first_agent]);
    }
  }
}

template <class Work>
void NetworkRun::run_jobs(Work work) {
  const Stopwatch watch;
  const auto run = [&](std::size_t index, int thread) {
    Job& job = jobs_[index];
    tracking::Block& block = *kinds_[job.kind]->block;
    work(job, block, work_[thread]);
    block.observe(job.tile, work_[thread]);
    job.trouble = block.find_trouble(job.tile);
  };
  threads_.for_each(jobs_.size(), std::ref(run));
  seconds_ += watch.seconds();
  const auto failed =
      std::ranges::find_if(jobs_, [](const Job& job) { return job.trouble.agent >= 0; });
  if (failed == jobs_.end()) return;
  const bool swings = failed->trouble.oscillates;
  summary_.status = TrackStatus::kDiverged;
  summary_.message = fmt::format(
      "At step {}, agent {}'s {}. Lower alpha ({:g}) or delta ({:g}){}.", summary_.steps,
      failed->trouble.agent,
      swings ? "decision keeps oscillating" : "state or a rating is not a finite number",
      stepping_.alpha, stepping_.delta,
      swings ? "" : ", and check that the formulas are defined wherever decisions and queries go");
}

void NetworkRun::step(const Listener& listener) {
  const Stopwatch watch;
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    Kind& kind = *kinds_[k];
    inboxes_[k] = kind.block->outgoing();
    if (kinds_.size() == 1) break;
    gather(kind);
    inboxes_[k] = {kind.inbox.data(), kind.costs.agents + kind.block->outsiders().size()};
  }
  for (const auto& kind : kinds_) kind->block->next_step();
  ++summary_.steps;
  seconds_ += watch.seconds();
  run_jobs([&](const Job& job, tracking::Block& block, tracking::Workspace& work) {
    block.advance(inboxes_[job.kind], job.tile, work);
    if (!block.people()) return;
    if (kinds_[job.kind]->asking.user.simulated) {
      tracking::answer_questions(contexts_[job.kind], summary_.steps, *block.people(), work);
    } else if (listener) {
      listener(*kinds_[job.kind], work);
    }
  });
}

void NetworkRun::observe() {
  run_jobs([](const Job&, tracking::Block&, tracking::Workspace&) {});
}

TrackSummary NetworkRun::summary() const {
  TrackSummary summary = summary_;
  summary.seconds_per_step = seconds_ / std::max(1, summary.steps);
  tracking::Workspace work;
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    tracking::Block& block = *kinds_[k]->block;
    for (std::size_t i = 0; block.people() && !diverged() && i < kinds_[k]->costs.agents &&
                            summary.learned.size() < TrackSummary::kMostCurves;
         ++i) {
      summary.learned.push_back(tracking::trace_curve(contexts_[k], block, i, work));
    }
    summary.back_offs += block.back_offs();
    summary.queries += block.people() ? block.people()->questions() : 0;
    summary.ratings += block.people() ? block.people()->ratings() : 0;
    if (!diverged())
      summary.decisions.emplace_back(block.decisions().begin(), block.decisions().end());
  }
  if (!diverged() && summary.certificate && summary.certificate->short_of_request()) {
    summary.status = TrackStatus::kUncertified;
  }
  return summary;
}

}  // namespace covey::runtime
