#include "solve/protocol/agent_channel.h"

#include <algorithm>
#include <cmath>

namespace covey::fleet {

bool AgentChannel::price(const PriceRequest& request, std::vector<Bid>& bids) {
  const std::size_t limits = fleet_.limits.size();
  const bool apart = !request.sides.empty() || request.prices.size() > limits;
  call::Price call{{}, request.with_cost, {request.sides.begin(), request.sides.end()}};
  if (!apart) call.prices.assign(request.prices.begin(), request.prices.end());
  std::vector<call::Price::Own> own(apart || !request.cuts.empty() ? bids.size() : 0);
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (!request.cuts.empty()) own[k].cuts = request.cuts[k];
    if (!apart) continue;
    const std::size_t sides = call.sides.size();
    const auto numbers = sides > 0 ? request.allocations.subspan(k * sides, sides)
                                   : request.prices.subspan(k * limits, limits);
    own[k].numbers.assign(numbers.begin(), numbers.end());
  }
  agent_pool_.communicator().set_round(progress_.rounds + 1);
  for (std::size_t k = 0; auto& bid : agent_pool_.ask(call, request.agents, std::move(own))) {
    if (!bid) {
      if (!agent_pool_.halted()) agent_pool_.halt();
      break;
    }
    bids[k++] = *std::move(bid);
  }
  if (agent_pool_.halted()) return false;
  ++progress_.rounds;
  if (options_.on_progress) options_.on_progress(progress_);
  return true;
}

std::vector<bool> AgentChannel::admitted(int agent, std::span<const BranchBound> cuts) {
  const auto replies = agent_pool_.ask(call::Admit{}, {&agent, 1}, {{cuts.begin(), cuts.end()}});
  return {replies[0].begin(), replies[0].end()};
}

std::optional<Split> AgentChannel::split(int agent, const Mixture& mixture, bool even) {
  return agent_pool_.ask(call::Split{even}, {&agent, 1}, {mixture})[0];
}

std::optional<double> AgentChannel::submit(const std::vector<Mixture>& mixtures) {
  std::vector<call::Try::Own> points;
  points.reserve(mixtures.size());
  for (const Mixture& mixture : mixtures) points.push_back({mixture, {}});
  return recheck(std::move(points));
}

std::optional<double> AgentChannel::accept(Plan plan) {
  std::vector<call::Try::Own> points;
  points.reserve(plan.size());
  for (std::vector<double>& point : plan) points.push_back({{}, std::move(point)});
  return recheck(std::move(points));
}

std::optional<double> AgentChannel::recheck(std::vector<call::Try::Own> points) {
  scenario::Tally tally(fleet_.limits.size());
  std::string fault;
  for (call::Try::Finding& finding : agent_pool_.ask_all(call::Try{}, std::move(points))) {
    tally.add(finding.usage);
    if (fault.empty()) fault = std::move(finding.fault);
  }
  scenario::Totals totals = tally.judge(agent_pool_.limits(), fleet_.certificate.tolerance);
  if (!totals.fault.empty() || !fault.empty()) {
    rejection_ = totals.fault.empty() ? fault : totals.fault;
    return std::nullopt;
  }
  const double sign = agent_pool_.sign();
  if (summary_.objective && sign * *summary_.objective <= sign * totals.objective)
    return std::nullopt;
  agent_pool_.ask_all(call::Adopt{});
  summary_.use = std::move(totals.use);
  progress_.objective = summary_.objective = totals.objective;
  note_progress();
  return sign * totals.objective;
}

bool AgentChannel::add_broken_samples(const Plan& plan) {
  return std::ranges::count(agent_pool_.ask_all(call::Confront{}, plan), 1) > 0;
}

void AgentChannel::report_bound(double bound) {
  if (std::isfinite(bound)) progress_.bound = agent_pool_.sign() * bound;
  note_progress();
}

void AgentChannel::note_progress() {
  std::vector<SolveProgress>& history = summary_.history;
  const SolveProgress last = history.empty() ? SolveProgress{} : history.back();
  if (last.objective == progress_.objective && last.bound == progress_.bound) return;
  if (!history.empty() && last.rounds == progress_.rounds) history.pop_back();
  history.push_back(progress_);
}

}  // namespace covey::fleet
