#include "runtime/crew_channel.h"

#include <algorithm>
#include <cmath>

namespace covey::runtime {

bool CrewChannel::price(const fleet::PriceRequest& request, std::vector<fleet::Bid>& bids) {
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
  crew_.team().set_round(progress_.rounds + 1);
  for (std::size_t k = 0; auto& bid : crew_.ask(call, request.agents, std::move(own))) {
    if (!bid) {
      if (!crew_.halted()) crew_.halt();
      break;
    }
    bids[k++] = *std::move(bid);
  }
  if (crew_.halted()) return false;
  ++progress_.rounds;
  if (options_.on_progress) options_.on_progress(progress_);
  return true;
}

std::vector<bool> CrewChannel::admitted(int agent, std::span<const fleet::Cut> cuts) {
  const auto replies = crew_.ask(call::Admit{}, {&agent, 1}, {{cuts.begin(), cuts.end()}});
  return {replies[0].begin(), replies[0].end()};
}

std::optional<fleet::Split> CrewChannel::split(int agent, const fleet::Mixture& mixture,
                                               bool even) {
  return crew_.ask(call::Split{even}, {&agent, 1}, {mixture})[0];
}

std::optional<double> CrewChannel::submit(const std::vector<fleet::Mixture>& mixtures) {
  std::vector<call::Try::Own> points;
  points.reserve(mixtures.size());
  for (const fleet::Mixture& mixture : mixtures) points.push_back({mixture, {}});
  return recheck(std::move(points));
}

std::optional<double> CrewChannel::accept(Plan plan) {
  std::vector<call::Try::Own> points;
  points.reserve(plan.size());
  for (std::vector<double>& point : plan) points.push_back({{}, std::move(point)});
  return recheck(std::move(points));
}

std::optional<double> CrewChannel::recheck(std::vector<call::Try::Own> points) {
  scenario::Tally tally(fleet_.limits.size());
  std::string fault;
  for (call::Try::Finding& finding : crew_.ask_all(call::Try{}, std::move(points))) {
    tally.add(finding.usage);
    if (fault.empty()) fault = std::move(finding.fault);
  }
  scenario::Totals totals = tally.judge(fleet_.limits, fleet_.certificate.tolerance);
  if (!totals.fault.empty() || !fault.empty()) {
    rejection_ = totals.fault.empty() ? fault : totals.fault;
    return std::nullopt;
  }
  const double sign = crew_.sign();
  if (summary_.objective && sign * *summary_.objective <= sign * totals.objective)
    return std::nullopt;
  crew_.ask_all(call::Adopt{});
  summary_.use = std::move(totals.use);
  progress_.objective = summary_.objective = totals.objective;
  note_progress();
  return sign * totals.objective;
}

bool CrewChannel::add_broken_samples(const Plan& plan) {
  return std::ranges::count(crew_.ask_all(call::Confront{}, plan), 1) > 0;
}

void CrewChannel::report_bound(double bound) {
  if (std::isfinite(bound)) progress_.bound = crew_.sign() * bound;
  note_progress();
}

void CrewChannel::note_progress() {
  std::vector<SolveProgress>& history = summary_.history;
  const SolveProgress last = history.empty() ? SolveProgress{} : history.back();
  if (last.objective == progress_.objective && last.bound == progress_.bound) return;
  if (!history.empty() && last.rounds == progress_.rounds) history.pop_back();
  history.push_back(progress_);
}

}  // namespace covey::runtime
