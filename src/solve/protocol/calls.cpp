#include "solve/protocol/calls.h"

#include <algorithm>

#include "base/fail.h"
#include "solve/pricing/conflict.h"

namespace covey::fleet::call {

std::optional<fleet::Bid> Price::answer(Member& member, const Own& own) const {
  fleet::Bidder& bidder = *member.bidder;
  if (bidder.options().stop()) return std::nullopt;
  if (!sides.empty()) return bidder.fit(sides, own.numbers);
  return bidder.bid(own.numbers.empty() ? prices : own.numbers, with_cost, own.cuts);
}

std::vector<std::uint8_t> Admit::answer(Member& member, const Own& cuts) {
  const std::vector<bool> admitted = member.bidder->admitted(cuts);
  return {admitted.begin(), admitted.end()};
}

Try::Finding Try::answer(Member& member, const Own& own) {
  const fleet::Bidder& bidder = *member.bidder;
  member.candidate = own.point ? *own.point : bidder.point(own.mixture);
  return {scenario::find_usage(bidder.sampled().agent(), member.candidate),
          scenario::recheck_agent(bidder.sampled(), member.candidate, bidder.options().tolerance)};
}

void Try::Finding::keep(Archive& archive) {
  archive("cost", usage.cost)("limits", usage.limits)("use", usage.use)("noise", usage.noise);
  archive("fault", fault);
}

std::uint8_t Empty::answer(Member& member, Own /*own*/) {
  fleet::Bidder& bidder = *member.bidder;
  int limits = 0;
  for (const Share& share : bidder.sampled().agent().shares)
    limits = std::max(limits, share.limit + 1);
  const std::vector<double> free(limits);
  return !bidder.options().stop() && bidder.bid(free, false, {}).bound == kInfinity ? 1 : 0;
}

std::string Explain::answer(Member& member, Own /*own*/) {
  const fleet::Bidder& bidder = *member.bidder;
  const std::string agent = quote(bidder.sampled().agent().name);
  for (const Variable& variable : bidder.model().variables) {
    if (const auto [lower, upper] = range(variable); lower <= upper) continue;
    return fmt::format("Agent {} has no value for {} from {} to {}.", agent, quote(variable.name),
                       variable.lower, variable.upper);
  }
  std::vector<std::string> rows;
  for (const std::size_t row : fleet::find_conflict(bidder.model(), bidder.options())) {
    rows.push_back(bidder.describe(row));
  }
  return fmt::format("Within its variables' bounds, agent {} cannot satisfy {}: {}.", agent,
                     rows.size() == 1 ? "this row" : "these rows together", listed(rows));
}

}  // namespace covey::fleet::call

namespace covey::fleet {

void keep(Archive& archive, Profile::Use& use) {
  archive("limit", use.limit)("smooth", use.smooth)("size", use.size)("unit", use.unit);
}
void keep(Archive& archive, Profile& profile) {
  archive("uses", profile.uses)("cost_size", profile.cost_size)("whole_cost", profile.whole_cost);
}
void keep(Archive& archive, Proposal& proposal) {
  archive("cost", proposal.cost)("use", proposal.use)("ray", proposal.ray);
  archive("pattern", proposal.pattern);
}
void keep(Archive& archive, BranchBound& cut) {
  archive("variable", cut.variable)("floor", cut.floor)("up", cut.up);
}
void keep(Archive& archive, Side& side) { archive("limit", side.limit)("sign", side.sign); }
void keep(Archive& archive, Bid& bid) {
  archive("bound", bid.bound)("point", bid.point)("ray", bid.ray)("work", bid.work);
  archive("fresh", bid.fresh);
}
void keep(Archive& archive, Split& split) { archive("cut", split.cut)("weight", split.weight); }
void keep(Archive& archive, Disclosure& disclosure) {
  archive("model", disclosure.model)("shares", disclosure.shares)("start", disclosure.start);
}

}  // namespace covey::fleet
