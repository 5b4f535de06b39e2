#include "solve/protocol/agent_channel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "solve/protocol/preparation.h"

namespace covey::fleet {

AgentChannel::AgentChannel(AgentPool& agents, const Fleet& fleet, const SolveOptions& options,
                           SolveSummary& summary)
    : agents_(agents),
      fleet_(fleet),
      options_(options),
      summary_(summary),
      adopted_(agents.communicator().agents()),
      unplanned_(agents.communicator().agents()),
      tally_(fleet.limits.size()),
      round_size_(adopted_.size()),
      pricers_(adopted_.size()) {
  progress_.phase = "presolve";
  summary_.phases.push_back({progress_.phase, agents.seconds()});
}

// For a call that changes an agent's state. Twins share that, so theirs go in turn, and each also
// goes to the other ranks that hold a twin.
template <class Call>
std::vector<call::Reply<Call>> AgentChannel::ask_with_twins(const Call& call,
                                                            std::span<const int> agents,
                                                            std::vector<typename Call::Own> own) {
  if (kinds_.empty()) return agents_.ask(call, agents, std::move(own));
  std::vector<std::vector<std::size_t>> turns;
  std::unordered_map<int, std::size_t> asked;
  for (std::size_t k = 0; k < agents.size(); ++k) {
    const std::size_t turn = asked[kinds_[agents[k]]]++;
    if (turn == turns.size()) turns.emplace_back();
    turns[turn].push_back(k);
  }
  std::vector<call::Reply<Call>> replies(agents.size());
  for (const std::vector<std::size_t>& turn : turns) {
    std::vector<int> targets;
    std::vector<typename Call::Own> theirs;
    const auto add = [&](int agent, std::size_t k) {
      targets.push_back(agent);
      if (!own.empty()) theirs.push_back(own[k]);
    };
    for (const std::size_t k : turn) add(kinds_[agents[k]], k);
    for (const std::size_t k : turn) {
      if (const auto copies = copies_.find(kinds_[agents[k]]); copies != copies_.end()) {
        for (const int copy : copies->second) add(copy, k);
      }
    }
    auto answers = agents_.ask(call, targets, std::move(theirs));
    for (std::size_t t = 0; t < turn.size(); ++t) replies[turn[t]] = std::move(answers[t]);
  }
  return replies;
}

void AgentChannel::find_twins(const std::vector<Profile>& profiles) {
  kinds_ = find_kinds(profiles);
  const Communicator& ranks = agents_.communicator();
  for (int agent = 0; agent < std::ssize(kinds_); ++agent) {
    if (kinds_[agent] != agent) --round_size_;
    if (ranks.rank_of(agent) == ranks.rank_of(kinds_[agent])) continue;
    std::vector<int>& copies = copies_[kinds_[agent]];
    if (std::ranges::none_of(copies,
                             [&](int c) { return ranks.rank_of(c) == ranks.rank_of(agent); }))
      copies.push_back(agent);
  }
  if (round_size_ == kinds_.size()) kinds_.clear();
}

std::vector<Profile> AgentChannel::profiles() {
  std::vector<Profile> profiles = agents_.ask_all(call::Profile{});
  if (!agents_.shares_desks()) {
    for (Profile& profile : profiles) profile.fingerprint = 0;
    return profiles;
  }
  find_twins(profiles);
  auto [agents, preparations] = plan_preparations(profiles, kinds_, agents_.limits());
  for (std::size_t k = 0;
       Profile& profile : ask_with_twins(call::Prepare{}, agents, std::move(preparations)))
    profiles[agents[k++]] = std::move(profile);
  for (std::size_t i = 0; !agents.empty() && i < kinds_.size(); ++i)
    profiles[i] = profiles[kinds_[i]];
  return profiles;
}

bool AgentChannel::price(const PriceRequest& request, std::vector<Bid>& bids) {
  const call::Price call{{request.prices.begin(), request.prices.end()},
                         request.with_cost,
                         request.effort,
                         {request.sides.begin(), request.sides.end()}};
  const std::size_t sides = call.sides.size();
  const bool apart = sides > 0 || !request.bounds.empty() || !request.tolls.empty();
  std::vector<call::Price::Own> own(apart ? bids.size() : 0);
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (!request.bounds.empty()) own[k].bounds = request.bounds[k];
    if (!request.tolls.empty()) own[k].tolls = request.tolls[k];
    const auto allocation = request.allocations.subspan(k * sides, sides);
    own[k].allocation.assign(allocation.begin(), allocation.end());
  }
  agents_.communicator().set_round(progress_.rounds + 1);
  for (std::size_t k = 0; auto& bid : ask_with_twins(call, request.agents, std::move(own))) {
    if (!bid) {
      if (!agents_.halted()) agents_.halt();
      break;
    }
    const int agent = request.agents[k];
    std::optional<PricerKind>& pricer = pricers_[kinds_.empty() ? agent : kinds_[agent]];
    // The dearest that it has used, unless a diagram has taken over.
    pricer = bid->pricer == PricerKind::kDiagram ? bid->pricer
                                                 : std::max(pricer, std::optional(bid->pricer));
    bids[k++] = *std::move(bid);
  }
  if (agents_.halted()) return false;
  // Asking a few agents is only part of a round.
  answers_ += request.agents.size();
  if (answers_ >= round_size_) end_round();
  return true;
}

void AgentChannel::end_round() {
  answers_ = 0;
  ++progress_.rounds;
  summary_.rounds = progress_.rounds;
  if (options_.on_progress) options_.on_progress(progress_);
}

Learned AgentChannel::bid_within(int agent, std::vector<Room> rooms, BranchBounds bounds) {
  return std::move(
      ask_with_twins(call::Within{}, {&agent, 1}, {{std::move(rooms), std::move(bounds)}})[0]);
}

std::vector<Interval> AgentChannel::admit(int agent, const BranchBounds& bounds) {
  return std::move(agents_.ask(call::Admit{}, {&agent, 1}, {bounds})[0]);
}

std::vector<std::vector<Split>> AgentChannel::split(std::span<const int> agents,
                                                    std::vector<SplitRequest> requests,
                                                    std::span<const double> weights) {
  return agents_.ask(call::Split{{weights.begin(), weights.end()}}, agents, std::move(requests));
}

BranchBound AgentChannel::hold(int agent, Hold hold) {
  ask_with_twins(call::Hold{agent}, {&agent, 1}, {std::move(hold)});
  return BranchBound::held(agent);
}

std::vector<NewtonReply> AgentChannel::newton(const NewtonRequest& request,
                                              std::span<const int> agents) {
  agents_.communicator().set_round(progress_.rounds + 1);
  std::vector<NewtonReply> replies = ask_with_twins(call::Newton{request}, agents);
  if (request.stage == NewtonRequest::Stage::kAim) end_round();
  return replies;
}

std::vector<Program> AgentChannel::disclose(std::span<const int> agents,
                                            std::vector<BranchBounds> bounds) {
  if (agents.size() > 1 || adopted_.size() == 1) summary_.pooled = true;
  return agents_.ask(call::Disclose{}, agents, std::move(bounds));
}

std::vector<Learned> AgentChannel::learn(std::span<const int> agents, Plan points) {
  return ask_with_twins(
      call::Learn{}, agents,
      {std::make_move_iterator(points.begin()), std::make_move_iterator(points.end())});
}

std::vector<double> AgentChannel::point(int agent, const Mixture& mixture) {
  return std::move(agents_.ask(call::Point{}, {&agent, 1}, {mixture})[0]);
}

// While some agents have no plan, only the limits that these use can be judged.
bool AgentChannel::submit(std::span<const int> agents, std::vector<Mixture> mixtures) {
  std::vector<call::Try::Finding> findings = agents_.ask(call::Try{}, agents, std::move(mixtures));
  const bool all = agents.size() == adopted_.size();
  scenario::Tally tally = all ? scenario::Tally(fleet_.limits.size()) : tally_;
  std::string fault;
  int unplanned = unplanned_;
  for (std::size_t k = 0; k < agents.size(); ++k) {
    if (const auto& before = adopted_[agents[k]]; !before) {
      --unplanned;
    } else if (!all) {
      tally.remove(*before);
    }
    tally.add(findings[k].usage);
    if (fault.empty()) fault = std::move(findings[k].fault);
  }
  const double tolerance = fleet_.certificate.tolerance;
  scenario::Totals totals;
  if (unplanned == 0) totals = tally.judge(agents_.limits(), tolerance);
  for (std::size_t k = 0; unplanned > 0 && k < agents.size(); ++k) {
    for (const int j : findings[k].usage.limits) {
      if (totals.fault.empty()) totals.fault = tally.fault(j, agents_.limits()[j], tolerance);
    }
  }
  if (!totals.fault.empty() || !fault.empty()) {
    rejection_ = totals.fault.empty() ? fault : totals.fault;
    return false;
  }
  agents_.ask(call::Adopt{}, agents);
  for (std::size_t k = 0; k < agents.size(); ++k)
    adopted_[agents[k]] = std::move(findings[k].usage);
  tally_ = std::move(tally);
  unplanned_ = unplanned;
  if (unplanned > 0) return true;
  summary_.use = std::move(totals.use);
  progress_.objective = summary_.objective = totals.objective;
  note_progress();
  return true;
}

void AgentChannel::report_bound(double bound) {
  if (std::isfinite(bound)) progress_.bound = agents_.sign() * bound;
  note_progress();
}

std::string AgentChannel::report_phase(std::string_view phase) {
  std::vector<SolvePhase>& phases = summary_.phases;
  std::ranges::find(phases, progress_.phase, &SolvePhase::name)->seconds +=
      std::exchange(phase_watch_, {}).seconds();
  std::string last = std::exchange(progress_.phase, std::string(phase));
  if (std::ranges::count(phases, phase, &SolvePhase::name) == 0)
    phases.push_back({progress_.phase});
  if (options_.on_progress && last != phase) options_.on_progress(progress_);
  return last;
}

void AgentChannel::note_progress() {
  std::vector<SolveProgress>& history = summary_.history;
  const SolveProgress last = history.empty() ? SolveProgress{} : history.back();
  if (last.objective == progress_.objective && last.bound == progress_.bound) return;
  if (!history.empty() && last.rounds == progress_.rounds) history.pop_back();
  history.push_back(progress_);
}

void AgentChannel::finish() {
  report_phase(std::string(progress_.phase));
  constexpr std::array kNames{"bounds", "knapsack", "path",     "diagram",
                              "chain",  "simplex",  "tangents", "HiGHS"};
  std::array<int, kNames.size()> counts{};
  for (std::size_t i = 0; i < pricers_.size(); ++i) {
    if (const auto pricer = pricers_[kinds_.empty() ? i : kinds_[i]])
      ++counts[static_cast<int>(*pricer)];
  }
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (counts[k] > 0) summary_.pricers.push_back({kNames[k], counts[k]});
  }
}

}  // namespace covey::fleet
