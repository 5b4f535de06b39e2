// A message holds G for each side, then Ĝ, and then the newest round heard.
#include "track/curves/ledger.h"

#include <algorithm>

namespace covey::tracking {
namespace {

// In rounds. A lease spans a message and its answer, so it is also twice the link's patience.
constexpr double kShortestLease = 30;

}  // namespace

// What has come over the link, less what has gone.
double Ledger::balance(std::size_t link, std::size_t side, int round) const {
  const std::span<const double> heard = links_.heard(link).subspan(start_);
  const std::span<const double> own = links_.own(link).subspan(start_);
  const double net = heard[side] - own[side];
  const double lease = std::max(kShortestLease, 2.0 * links_.link(link).patience);
  const double age = net > 0 ? round - heard[2 * sides_] : (round - own[2 * sides_ + 1]) / 2;
  return age > lease ? 0 : net;
}

void Ledger::trade(std::size_t lane, int round, const Needs& own, const Needs& all,
                   std::span<double> holdings) {
  const std::size_t first = links_.first(lane);
  const std::size_t end = links_.first(lane + 1);
  for (std::size_t e = first; e < end; ++e) {
    const std::span<const double> heard = links_.heard(e).subspan(start_);
    const std::span<double> message = links_.own(e).subspan(start_);
    for (std::size_t side = 0; side < sides_; ++side) {
      // One that restarts from an older state learns here what it has given.
      message[side] = std::max(message[side], heard[sides_ + side]);
      message[sides_ + side] = heard[side];
    }
    message[2 * sides_] = links_.link(e).round;
    if (links_.link(e).up() && links_.link(e).silence == 0) message[2 * sides_ + 1] = round;
  }
  for (std::size_t side = 0; side < sides_; ++side) {
    // An excess is cut in proportion to each agent's room, and slack is shared equally.
    const double excess = all.excess[side];
    const double cut = excess > 0 ? excess / std::max(excess, all.room[side]) : 0;
    const double slack = std::max(0.0, -excess) / all.count;
    const auto fair = [&](const Needs& some) {
      return some.excess[side] - cut * some.room[side] + some.count * slack;
    };
    // Off the tree, what has come goes back.
    const auto due = [&](std::size_t e) {
      if (!links_.link(e).up()) return 0.0;
      const double theirs = tree_.carries(lane, e) ? fair(needs_in(tree_.beyond(e), sides_)) : 0;
      return std::max(0.0, theirs + balance(e, side, round));
    };
    double holding = 0;
    double owed = 0;
    for (std::size_t e = first; e < end; ++e) {
      holding += balance(e, side, round);
      owed += due(e);
    }
    const double paid = std::min(owed, holding - fair(own));
    holdings[side] = 0;
    for (std::size_t e = first; e < end; ++e) {
      if (paid > 0) links_.own(e)[start_ + side] += due(e) * (paid / owed);
      holdings[side] += balance(e, side, round);
    }
  }
}

}  // namespace covey::tracking
