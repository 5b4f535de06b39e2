#include "track/transport/network_run.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "track/algorithm/learned_curve.h"
#include "track/algorithm/simulation.h"
#include "track/gradient/gradient_block.h"

namespace covey::network {
namespace {

constexpr int kEndlessSteps = 1000;  // Over which curvature is probed, for a run with no end.

// A limit that is passed by less than this share of the shares' largest mean size in the run is
// kept. Their present size would not do: under a limit of zero, it is all rounding.
constexpr double kLimitRounding = 1e-9;
// Rounds are numbered in 32 bits.
constexpr std::int64_t kMostRounds = 1'000'000'000;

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

struct SentCurves {
  std::span<double> values;
  const tracking::Coupling& coupling;

  void keep(Archive& archive) const {
    const tracking::Coupling::Layout& layout = coupling.layout;
    const std::size_t sum =
        values.size() - layout.width - tracking::Ledger::message_width(coupling.sides.size());
    const auto part = [&](std::string_view name, std::size_t first, std::size_t end) {
      if (end > first) archive.fixed(name, values.subspan(first, end - first));
    };
    part("tree", 0, sum);
    archive("agents", values[sum]);
    part("intercept", sum + layout.slope, sum + layout.bend);
    part("slope", sum + layout.bend, sum + layout.weights);
    part("weights", sum + layout.weights, sum + layout.stake);
    part("needs", sum + layout.stake, sum + layout.width);
    part("ledger", sum + layout.width, values.size());
  }
};

struct SentClosedCurves {
  std::span<double> values;

  void keep(Archive& archive) const {
    archive.fixed("intercept", values.first(2)).fixed("slope", values.subspan(2));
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
      method_(tracking::choose_method(problem, options)),
      rounds_(options.rounds),
      work_(workers_.count()) {
  tracking::check_options(options);
  if (std::int64_t{steps_} * rounds_ > kMostRounds)
    fail("", "the run has over {} rounds in all. Ask for fewer steps or rounds.", kMostRounds);
  if (!problem.series.columns.empty() &&
      (problem.series.rows == 0 || std::cmp_less(problem.series.rows, steps_))) {
    fail(problem.series.source, "there are {} rows for {} steps. Add rows, or run fewer steps.",
         problem.series.rows, steps_);
  }
  tracking::Roughness roughness;
  if (problem.faults) {
    check_faults(*problem.faults);
    Faults& faults = faults_.emplace(*problem.faults);
    faults.outage_steps =
        static_cast<int>(std::min(kMostRounds, std::int64_t{faults.outage_steps} * rounds_));
    roughness = {mixing_pace(faults), choose_patience(faults)};
    if (!site.device)
      fault_simulator_ = std::make_unique<FaultSimulator>(faults, graph_, options.seed);
  }
  std::vector<tracking::Roll> rolls = call_rolls(site.device);
  certify_sets(rolls);
  add_kinds(std::move(rolls), options);
  if (method_ == TrackMethod::kDefault) {
    coupling_ = std::make_unique<tracking::Coupling>(contexts_, site.device && site.device->unlike);
    largest_shares_.resize(has_limits() ? coupling_->m : 0);
    excesses_ = largest_shares_;
    std::vector<double> limits(2 * coupling_->m);
    for (int step = 0; has_limits() && step <= steps_checked(); ++step)
      kinds_[0].costs.limits(step, limits, work_[0].costs);
    find_closed_forms();
  } else {
    stepping_ = tracking::choose_stepping(problem, options, contexts_, communicator_, roughness,
                                          graph_, steps_ > 0 ? steps_ : kEndlessSteps);
  }
  start_blocks(roughness, site.device.has_value());
  attend(0);
  measure_excess();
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
    Kind& kind =
        kinds_.emplace_back(problem_, k, std::move(rolls[k]), options.seed, method_, sampled);
    check_aggregates(kinds_[0].costs, kind.costs);
    for (int step = 0; step <= (kind.costs.set_moves ? steps_checked() : 0); ++step)
      kind.sets.check_boxes(step);
    contexts_.push_back({kind.costs, kind.sets, kind.asking, stepping_, options.seed});
  }
}

void NetworkRun::find_closed_forms() {
  if (faults_ || has_limits()) return;
  for (const tracking::Context& kind : contexts_) {
    if (auto form = tracking::ClosedForm::of(kind, kinds_.size() == 1))
      closed_.push_back(std::move(*form));
  }
  if (closed_.size() < kinds_.size() || !tracking::needs_no_safeguard(closed_, communicator_))
    closed_.clear();
}

// The decisions and the estimates carry over, and the sums start again.
void NetworkRun::leave_closed_forms() {
  std::vector<std::unique_ptr<tracking::Block>> last;
  for (Kind& kind : kinds_) last.push_back(std::move(kind.block));
  const std::vector<tracking::ClosedForm> forms = std::exchange(closed_, {});
  start_blocks({}, false);
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    if (last[k]) dynamic_cast<tracking::CurveBlock&>(*kinds_[k].block).succeed(*last[k]);
  }
}

void NetworkRun::start_blocks(tracking::Roughness roughness, bool on_device) {
  std::optional<tracking::FirstTree> tree;
  std::optional<tracking::CurveBlock::Fleet> fleet;
  if (coupling_) {
    tracking::SpanningTree::Origin origin{tracking::find_centre(graph_)};
    if (!faults_) origin.height = tree.emplace(graph_, origin.centre, communicator_).height;
    fleet.emplace(*coupling_, graph_, origin, tree ? &*tree : nullptr, roughness, on_device);
    format_ = {.width = closed_.empty() ? fleet->message_width() : tracking::TreeSlots::kWidth,
               .by_link = true,
               .stored = true};
  } else {
    // s and r, and with faults a flow of each.
    format_ = {.width = (faults_ ? 4 : 2) * kinds_[0].costs.m, .by_link = faults_.has_value()};
  }
  jobs_.clear();
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    Kind& kind = kinds_[k];
    const tracking::Tile all{0, kind.costs.agents};
    if (all.count == 0) continue;
    if (tree && !closed_.empty()) {
      kind.block = std::make_unique<tracking::ClosedBlock>(contexts_[k], closed_[k], graph_, *tree);
    } else if (fleet) {
      kind.block = std::make_unique<tracking::CurveBlock>(contexts_[k], k, *fleet);
    } else {
      kind.block = std::make_unique<tracking::GradientBlock>(contexts_[k], graph_);
    }
    check_start(kind);
    const std::size_t size = kind.block->tile_size();
    for (std::size_t first = 0; first < all.count; first += size)
      jobs_.push_back({k, {first, std::min(size, all.count - first)}});
  }
  if (on_device) return;
  router_ = std::make_unique<MessageRouter>(kinds_, graph_, communicator_, fault_simulator_.get(),
                                            message_format());
}

void NetworkRun::check_start(const Kind& kind) {
  const tracking::Tile all{0, kind.costs.agents};
  int agent = kind.block->find_trouble(all).agent;
  if (coupling_ && agent < 0) {
    std::vector<double>& slopes = work_[0].results;
    kind.costs.run(kind.asking.gradient(), kind.block->lanes(all), slopes, work_[0].costs);
    const auto found = std::ranges::find_if_not(slopes, newton::finite);
    if (found != slopes.end())
      agent = kind.costs.roll.numbers[(found - slopes.begin()) % all.count];
  }
  if (agent < 0) return;
  fail(kind.costs.kind.known_cost.origin,
       "for agent {}, the start, an aggregate or the cost's gradient is undefined. Check for a "
       "division by zero, or log or sqrt at or below zero.",
       agent);
}

// From the true means, which no agent knows. A device has only its own share.
void NetworkRun::measure_excess() {
  if (!has_limits() || !router_) return;
  const std::size_t m = coupling_->m;
  std::vector<ExactSum> sums(2 * m + 1);  // Of the shares, of their sizes, and of the agents.
  tracking::Workspace& work = work_[0];
  std::vector<double> limits(2 * m);
  kinds_[0].costs.limits(taken_, limits, work.costs);
  for (const Kind& kind : kinds_) {
    if (!kind.block) continue;
    const std::size_t count = kind.costs.agents;
    kind.costs.run(tracking::Output::kShare, kind.block->lanes({0, count}), work.results,
                   work.costs);
    for (std::size_t lane = 0; lane < count; ++lane) {
      if (!kind.block->absent().empty() && kind.block->absent()[lane] != 0) continue;
      sums.back().add(1);
      for (const std::size_t j : coupling_->limited) {
        const double share = work.results[j * count + lane];
        sums[j].add(share);
        sums[m + j].add(tracking::CurveBlock::size_under(share, limits[j], limits[m + j]));
      }
    }
  }
  communicator_.add("sums for the limits", sums);
  const double agents = sums.back().value();
  for (const std::size_t j : coupling_->limited) {
    const double mean = sums[j].value() / agents;
    excesses_[j] = std::max({excesses_[j], limits[j] - mean, mean - limits[m + j]});
    largest_shares_[j] = std::max(largest_shares_[j], sums[m + j].value() / agents);
  }
}

void NetworkRun::attend(int step) {
  for (const int agent : fault_simulator_ ? fault_simulator_->move_to(step) : std::vector<int>()) {
    if (const std::optional<Seat> seat = find_seat(kinds_, agent))
      kinds_[seat->kind].block->set_absent(seat->lane, !fault_simulator_->present(agent));
  }
}

int NetworkRun::count_departures() const {
  const auto past = [&](const Faults::Change& change) { return change.step <= taken_; };
  return faults_ ? static_cast<int>(std::ranges::count_if(faults_->leaves, past)) : 0;
}

void NetworkRun::log_closed_messages() const {
  std::array<double, tracking::TreeSlots::kWidth> values;
  for (const Kind& kind : kinds_) {
    for (std::size_t lane = 0; lane < kind.costs.agents; ++lane) {
      const auto& slots = dynamic_cast<const tracking::ClosedBlock&>(*kind.block).slots();
      const int sender = kind.costs.roll.numbers[lane];
      for (const int receiver : graph_.neighbours(sender)) {
        if (!slots.find_sent(lane, receiver, values)) continue;
        communicator_.log(communicator_.name(sender), communicator_.name(receiver), "curves",
                          SentClosedCurves{values});
      }
    }
  }
}

void NetworkRun::log_messages() const {
  for (const Kind& kind : kinds_) {
    const tracking::Links* links = kind.block ? kind.block->links() : nullptr;
    std::vector<double> values(message_format().width);
    for (std::size_t lane = 0; lane < kind.costs.agents; ++lane) {
      const int sender = kind.costs.roll.numbers[lane];
      if (fault_simulator_ && !fault_simulator_->present(sender)) continue;
      const auto log = [&](int receiver, std::size_t link) {
        kind.block->compose(lane, link, values);
        const std::string from = communicator_.name(sender);
        const std::string to = communicator_.name(receiver);
        if (coupling_) {
          communicator_.log(from, to, "curves", SentCurves{values, *coupling_});
        } else {
          communicator_.log(from, to, "trackers", Sent{values, kind.costs.m});
        }
      };
      if (!links) {
        for (const int receiver : graph_.neighbours(sender)) log(receiver, 0);
        continue;
      }
      for (std::size_t e = links->first(lane); e < links->first(lane + 1); ++e)
        log(links->link(e).neighbour, e);
    }
  }
}

template <class Work>
void NetworkRun::run_jobs(Work work) {
  // Closed forms wait on memory, so each round starts with what the last has left in the cache.
  const bool backwards = !closed_.empty() && rounds_taken_ % 2 == 0;
  const auto run = [&](std::size_t index, int thread) {
    Job& job = jobs_[backwards ? jobs_.size() - 1 - index : index];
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
  do {
    take_round(listener);
  } while (within_step());
}

void NetworkRun::take_round(const Listener& listener) {
  const bool first = phase_ == 0;
  for (const Kind& kind : kinds_) {
    if (first && kind.costs.set_moves && taken_ >= steps_checked())
      kind.sets.check_boxes(taken_ + 1);
  }
  if (first) attend(taken_ + 1);
  if (communicator_.logs()) closed_.empty() ? log_messages() : log_closed_messages();
  const Stopwatch watch;
  if (router_) router_->deliver(rounds_taken_);
  communicator_.set_round(++rounds_taken_);
  taken_ += first ? 1 : 0;
  phase_ = (phase_ + 1) % rounds_;
  if (!diverged()) {
    run_round({.step = taken_,
               .number = rounds_taken_,
               .first = first,
               .last = phase_ == 0,
               .news = std::exchange(news_, false),
               .departures = count_departures()},
              listener);
  }
  seconds_ += watch.seconds();
  if (phase_ == 0) measure_excess();
}

void NetworkRun::run_round(const tracking::Round& round, const Listener& listener) {
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    if (kinds_[k].block)
      kinds_[k].block->begin(round, router_ ? router_->inbox(k) : tracking::Messages{});
  }
  run_jobs([&](const Job& job, tracking::Block& block, tracking::Workspace& work) {
    block.advance(job.tile, work);
    if (!block.people() || !round.last) return;
    if (kinds_[job.kind].asking.user.simulated) {
      tracking::answer_questions(contexts_[job.kind], taken_, *block.people(), work);
    } else if (listener) {
      listener(kinds_[job.kind], work);
    }
  });
}

void NetworkRun::observe() {
  news_ = true;
  if (!closed_.empty() && !tracking::needs_no_safeguard(closed_, communicator_))
    leave_closed_forms();
  if (coupling_) return;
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
  summary.method = method_;
  summary.alpha = stepping_.alpha;
  summary.delta = stepping_.delta;
  summary.drift = stepping_.drift;
  summary.seconds_per_step = seconds_ / std::max(1, summary.steps);
  summary.certificate = certificate_;
  std::array<std::int64_t, 3> counts{};
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    summary.learners.push_back(kinds_[k].asking.user.learner);
    tracking::Block* block = kinds_[k].block.get();
    if (const auto* stepper = dynamic_cast<const tracking::GradientBlock*>(block))
      counts[0] += stepper->back_offs();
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
  if (coupling_) add_condition(summary);
  if (diverged()) {
    explain_trouble(summary);
    return summary;
  }
  for (const auto part : decisions()) summary.decisions.emplace_back(part.begin(), part.end());
  if (certificate_ && certificate_->short_of_request()) summary.status = TrackStatus::kUncertified;
  return summary;
}

void NetworkRun::add_condition(TrackSummary& summary) const {
  tracking::Block::Condition worst;
  for (const Kind& kind : kinds_) {
    if (kind.block) worst.merge(kind.block->condition());
  }
  communicator_.reduce("residual", worst, std::mem_fn(&tracking::Block::Condition::merge));
  if (diverged()) return;
  summary.residual = worst.stuck ? 1 : worst.residual;
  summary.convex = !worst.concave && std::ranges::all_of(kinds_, [](const Kind& kind) {
    return kind.costs.quadratic && !kind.asking.learns();
  });
  if (has_limits()) add_excess(summary);
  if (worst.stuck) {
    summary.message =
        "The agents cannot keep a limit, whatever its price. Loosen it, or their bounds.";
  }
}

void NetworkRun::add_excess(TrackSummary& summary) const {
  if (!router_) {
    summary.message =
        "A device cannot measure a limit's excess. If one vanishes unannounced, the rest may pass "
        "their mean until its loans lapse.";
    return;
  }
  double worst = 0;
  bool band = false;
  for (const std::size_t j : coupling_->limited) {
    if (!(excesses_[j] > kLimitRounding * largest_shares_[j])) continue;
    worst = std::max(worst, excesses_[j]);
    band = band || kinds_[0].costs.formulas.limited[j] == std::pair(true, true);
  }
  summary.worst_excess = worst;
  if (worst == 0) return;
  summary.message = fmt::format(
      "A limit was passed, by up to {:.3g}: at some step an agent could not cut back to its part "
      "of it.",
      worst);
  if (band) summary.message += " A min gives way to its max if they move, or lie close together.";
}

void NetworkRun::explain_trouble(TrackSummary& summary) const {
  const bool swings = trouble_.oscillates;
  const std::string_view check = "that the formulas are defined wherever decisions and queries go";
  summary.status = TrackStatus::kDiverged;
  summary.message = fmt::format(
      "At step {}, agent {}'s {}. ", trouble_.step, trouble_.agent,
      swings ? "decision keeps oscillating" : "state or a rating is not a finite number");
  if (coupling_) {
    summary.message += fmt::format("Check that the cost is bounded below, and {}.", check);
    return;
  }
  summary.message +=
      fmt::format("Lower alpha ({:g}) or delta ({:g})", stepping_.alpha, stepping_.delta);
  summary.message += swings ? "." : fmt::format(", and check {}.", check);
}

// The steps' sizes are stored, and not chosen again, as the state is only good with those.
void NetworkRun::keep_stepping(Archive& archive) {
  int planned = steps_;
  tracking::Stepping stepping = stepping_;
  archive("planned", planned)("stepping", stepping);
  archive.expect((stepping.patience > 0) == problem_.faults.has_value() &&
                 (coupling_ || stepping.halved == stepping_.halved));
  if (!coupling_ && planned != steps_ && !stepping.watch && stepping != stepping_) {
    fail("", "this checkpoint's step sizes are safe for {0} steps only. Run {0}, or start again.",
         planned);
  }
  stepping_ = stepping;
}

// In format 1 the default took gradient steps. Its decisions, estimates and learners carry over.
void NetworkRun::take_over_format_1(Archive& archive) {
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    if (!kinds_[k].block) continue;
    tracking::GradientBlock stored(contexts_[k], graph_);
    stored.keep(archive, 1);
    archive("sets", kinds_[k].sets);
    archive.expect(stored.lanes({}).step == taken_);
    dynamic_cast<tracking::CurveBlock&>(*kinds_[k].block).succeed(stored);
  }
  if (router_) MessageRouter::skip(archive);
  stepping_ = {};
}

void NetworkRun::keep(Archive& archive, int format) {
  if (format == 1 || !coupling_) keep_stepping(archive);
  archive("taken", taken_)("seconds", seconds_)("trouble", trouble_);
  if (format == 1) rounds_taken_ = taken_;
  if (format > 1) archive("rounds", rounds_taken_)("phase", phase_);
  if (format > 1 && has_limits())
    archive.fixed("excesses", std::span(excesses_)).fixed("shares", std::span(largest_shares_));
  archive.expect(seconds_ >= 0 && (!diverged() || (trouble_.step >= 0 && trouble_.step <= taken_)));
  archive.expect(taken_ >= 0 && rounds_taken_ >= taken_ && rounds_taken_ < INT32_MAX / 2 &&
                 phase_ >= 0 && phase_ < rounds_);
  if (steps_ > 0 && taken_ > steps_)
    fail("", "this checkpoint is of step {}, past the run's end. Ask for more steps.", taken_);
  bool closed = format > 1 && !closed_.empty();
  if (format > 1) archive("closed", closed);
  archive.expect(!closed || !closed_.empty());
  if (!closed && !closed_.empty()) leave_closed_forms();
  if (format == 1 && coupling_) {
    take_over_format_1(archive);
  } else {
    for (Kind& kind : kinds_) {
      if (!kind.block) continue;
      kind.block->keep(archive, format);
      archive("sets", kind.sets);
      archive.expect(diverged() || kind.block->lanes({}).step == taken_);
    }
    if (router_) archive("post", *router_);
  }
  communicator_.set_round(rounds_taken_);
  attend(taken_);
}

}  // namespace covey::network
