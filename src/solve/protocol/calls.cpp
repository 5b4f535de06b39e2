#include "solve/protocol/calls.h"

#include "base/fail.h"
#include "base/range.h"
#include "solve/pricing/conflict.h"

namespace covey::fleet::call {

fleet::Profile Prepare::answer(Member& member, const Own& own) {
  if (!own.limits.empty()) member.bidder().confine(own.limits, own.ranges);
  if (own.offers) member.bidder().make_offers(own.steps);
  return member.bidder().profile();
}

std::optional<Bid> Price::answer(Member& member, const Own& own) const {
  Bidder& bidder = member.bidder();
  if (bidder.options().pricing.stop()) return std::nullopt;
  if (!sides.empty()) return bidder.fit(sides, own.allocation);
  return bidder.bid({prices, own.tolls, own.bounds, with_cost, effort});
}

std::vector<NewtonReply> Newton::answer_together(std::span<Member* const> members,
                                                 Workers& workers) const {
  if (request.stage == NewtonRequest::Stage::kRelease) {
    for (Member* member : members) member->desk->relaxed.reset();
    return std::vector<NewtonReply>(members.size());
  }
  std::vector<RelaxedAgent*> agents;
  agents.reserve(members.size());
  for (Member* member : members) {
    auto& [bidder, relaxed] = *member->desk;
    if (!relaxed)
      relaxed = std::make_unique<RelaxedAgent>(bidder.program(), bidder.options().pricing);
    agents.push_back(relaxed.get());
  }
  return RelaxedAgent::answer(request, agents, workers);
}

Try::Finding Try::answer(Member& member, const Own& mixture) {
  const Bidder& bidder = member.bidder();
  member.candidate = bidder.restore(bidder.book().mix(mixture));
  return {scenario::find_usage(member.sampled->agent(), member.candidate),
          scenario::recheck_agent(*member.sampled, member.candidate, bidder.options().tolerance)};
}

void Try::Finding::keep(Archive& archive) {
  archive("cost", usage.cost)("limits", usage.limits)("use", usage.use)("noise", usage.noise);
  archive("size", usage.size)("fault", fault);
}

std::uint8_t Empty::answer(Member& member, Own /*own*/) {
  const BidderOptions& options = member.bidder().options();
  return !options.pricing.stop() &&
                 is_empty(member.bidder().model(), options.tolerance, options.pricing)
             ? 1
             : 0;
}

std::string Explain::answer(Member& member, Own /*own*/) {
  const Bidder& bidder = member.bidder();
  const std::string agent = quote(member.sampled->agent().name);
  for (const Variable& variable : bidder.model().variables) {
    if (const auto [lower, upper] = range(variable); lower <= upper) continue;
    return fmt::format("Agent {} has no value for {} from {} to {}.", agent, quote(variable.name),
                       variable.lower, variable.upper);
  }
  std::vector<std::string> rows;
  const BidderOptions& options = bidder.options();
  for (const std::size_t row : find_conflict(bidder.model(), options.tolerance, options.pricing))
    rows.push_back(bidder.describe(row));
  return fmt::format("Within its variables' bounds, agent {} cannot satisfy {}: {}.", agent,
                     rows.size() == 1 ? "this row" : "these rows together", listed(rows));
}

}  // namespace covey::fleet::call
