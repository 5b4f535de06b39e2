#include "runtime/local_channel.h"

#include <algorithm>
#include <cmath>

#include "scenario/recheck.h"

namespace covey::runtime {

LocalChannel::LocalChannel(const Fleet& fleet, const SolveOptions& options, SolveSummary& summary)
    : fleet_(fleet),
      options_(options),
      summary_(summary),
      deadline_(options.time_limit),
      threads_(options.threads),
      evidence_(fleet, threads_),
      sign_(fleet.agents[0].model.sense == Sense::kMaximize ? -1 : 1),
      // A large fleet cannot afford a large diagram for each agent.
      pricing_{fleet.certificate.tolerance,
               std::clamp<std::size_t>(400'000'000 / fleet.agents.size(), 40'000, 4'000'000),
               [this] { return stopped(); }},
      bidders_(fleet.agents.size()),
      profiles_(fleet.agents.size()) {
  summary.certificate = evidence_.certify(fleet.certificate);
  threads_.for_each(bidders_.size(), [&](std::size_t i, int) {
    bidders_[i] = std::make_unique<fleet::Bidder>(evidence_.sampled(i), pricing_);
    profiles_[i] = bidders_[i]->profile();
  });
}

bool LocalChannel::price(const fleet::PriceRequest& request, std::vector<fleet::Bid>& bids) {
  const std::size_t limits = fleet_.limits.size();
  const std::size_t sides = request.sides.size();
  threads_.for_each(bids.size(), [&](std::size_t k, int) {
    if (k % 16 == 0 ? stopped() : halted()) return;
    fleet::Bidder& bidder = *bidders_[request.agents[k]];
    if (sides > 0) {
      bids[k] = bidder.fit(request.sides, request.allocations.subspan(k * sides, sides));
      return;
    }
    const std::size_t first = request.prices.size() > limits ? k * limits : 0;
    const auto cuts = request.cuts.empty() ? std::span<const fleet::Cut>() : request.cuts[k];
    bids[k] = bidder.bid(request.prices.subspan(first, limits), request.with_cost, cuts);
  });
  if (halted()) return false;
  ++progress_.rounds;
  if (options_.on_progress) options_.on_progress(progress_);
  return true;
}

std::vector<bool> LocalChannel::admitted(int agent, std::span<const fleet::Cut> cuts) {
  return bidders_[agent]->admitted(cuts);
}

std::optional<fleet::Split> LocalChannel::split(int agent, const fleet::Mixture& mixture,
                                                bool even) {
  return bidders_[agent]->split(mixture, even);
}

std::optional<double> LocalChannel::submit(const std::vector<fleet::Mixture>& mixtures) {
  Plan plan(bidders_.size());
  threads_.for_each(plan.size(),
                    [&](std::size_t i, int) { plan[i] = bidders_[i]->point(mixtures[i]); });
  return accept(std::move(plan));
}

std::optional<double> LocalChannel::accept(Plan plan) {
  scenario::Totals totals = scenario::recheck_limits(fleet_, plan);
  if (std::string fault = totals.fault.empty() ? evidence_.recheck(plan) : totals.fault;
      !fault.empty()) {
    rejection_ = std::move(fault);
    return std::nullopt;
  }
  if (summary_.objective && sign_ * *summary_.objective <= sign_ * totals.objective) {
    return std::nullopt;
  }
  summary_.plan = std::move(plan);
  summary_.use = std::move(totals.use);
  progress_.objective = summary_.objective = totals.objective;
  note_progress();
  return sign_ * totals.objective;
}

void LocalChannel::report_bound(double bound) {
  if (std::isfinite(bound)) progress_.bound = sign_ * bound;
  note_progress();
}

void LocalChannel::note_progress() {
  std::vector<SolveProgress>& history = summary_.history;
  const SolveProgress last = history.empty() ? SolveProgress{} : history.back();
  if (last.objective == progress_.objective && last.bound == progress_.bound) return;
  if (!history.empty() && last.rounds == progress_.rounds) history.pop_back();
  history.push_back(progress_);
}

bool LocalChannel::stopped() {
  if (interrupted() || seconds_left() <= 0) halted_ = true;
  return halted_;
}

void LocalChannel::stop_within(double seconds) {
  deadline_ = std::min(deadline_, watch_.seconds() + seconds);
}

}  // namespace covey::runtime
