#include "track/curves/ledger.h"

#include <algorithm>

#include "base/wide.h"

namespace covey::tracking {
namespace {

using newton::each;

// In rounds. A lease spans a message and its answer, so it is also twice the link's patience.
constexpr double kShortestLease = 30;
// A giver waits two leases, for a receiver whose rounds are slower, and then this many times as
// long as news takes from the root to the leaves. The receiver may have passed the gift on, and
// must mend the tree, ask for it and get it back, each across the whole tree.
constexpr double kRecallLags = 8;
// Terms that one link can start between two departures.
constexpr double kTermsApart = 0x1p24;

double finite_part(double limit) { return newton::finite(limit) ? limit : 0; }

}  // namespace

double Ledger::lease(std::size_t link) const {
  return std::max(kShortestLease, 2.0 * links_.link(link).patience);
}

void Ledger::read_message(std::size_t lane, std::size_t link, const Day& day) {
  const std::span<double> own = account(link);
  const std::span<const double> heard = theirs(link);
  double& deadline = own.back();
  if (links_.link(link).up() && links_.link(link).silence == 0)
    deadline = day.round + 2 * lease(link) + kRecallLags * tree_.height(lane) / setup_.pace;
  own[kNewestHeard] = links_.link(link).round;

  const bool lapsed = setup_.leases && day.round > deadline && own[kGiven] + own[kReceived] > 0;
  const double term =
      std::max({own[kTerm] + newton::flag(lapsed), heard[kTerm], 1 + kTermsApart * day.departures});
  if (std::exchange(own[kTerm], term) < term) std::fill(&own[kGiven], &deadline, 0);
  if (heard[kTerm] < term) return;

  const std::size_t size = 2 * setup_.sides;
  if (heard[kGiven] >= own[kReceived]) {
    own[kReceived] = heard[kGiven];
    std::copy_n(&heard[kTotals], size, &own[kTotals + size]);
  }
  // One that restarts from an older state learns here what it has given.
  if (heard[kReceived] > own[kGiven]) {
    own[kGiven] = heard[kReceived];
    std::copy_n(&heard[kTotals + size], size, &own[kTotals]);
  }
}

// What has come over the link, less what has gone: its α, and its value at the present limit. A
// gain does not count once the giver has not answered for a lease.
void Ledger::find_balance(std::size_t link, const Day& day, double* slopes, double* values) {
  const std::size_t sides = setup_.sides;
  const double* given = &account(link)[kTotals];
  const double* received = given + 2 * sides;
  const bool expired = setup_.leases && day.round - theirs(link)[kNewestHeard] > lease(link);
  const double most = expired ? 0 : kInfinity;
  each(sides, [&](std::size_t k) {
    const double slope = received[k] - given[k];
    const double value =
        slope * finite_part(day.limits[k]) + (received[sides + k] - given[sides + k]);
    slopes[k] = value > most ? 0 : slope;
    values[k] = lesser(value, most);
  });
}

void Ledger::save(Tile tile, std::vector<double>& accounts) {
  accounts.clear();
  for (std::size_t e = links_.first(tile.first); e < links_.first(tile.first + tile.count); ++e)
    accounts.insert(accounts.end(), account(e).begin(), account(e).end());
}

void Ledger::restore(Tile tile, std::span<const double> accounts) {
  for (std::size_t e = links_.first(tile.first); e < links_.first(tile.first + tile.count); ++e) {
    std::ranges::copy(accounts.first(account(e).size()), account(e).begin());
    accounts = accounts.subspan(account(e).size());
  }
}

COVEY_WIDE void Ledger::trade(std::size_t lane, const Day& day, const Needs& own,
                              std::span<const double> floors, std::span<const double> kept,
                              std::span<double> allowances, std::vector<double>& spare) {
  enum Row { kSlope, kCut, kSlack, kOwed, kSurplus, kLinkSlope, kLinkValue, kDues };
  const std::size_t sides = setup_.sides;
  const std::size_t first = links_.first(lane);
  const std::size_t end = links_.first(lane + 1);
  spare.assign((kDues + end - first) * sides, 0);
  const auto row = [&](std::size_t which) { return spare.data() + which * sides; };
  const auto limit = [&](std::size_t k) { return finite_part(day.limits[k]); };
  double* const slope = row(kSlope);
  double* const cut = row(kCut);
  double* const slack = row(kSlack);
  double* const owed = row(kOwed);

  // The fleet's excess is cut in proportion to each agent's room, and slack is shared equally.
  double count = 0;
  const auto add_needs = [&](const Needs& some) {
    count += some.count;
    each(sides, [&](std::size_t k) {
      slack[k] += some.count * limit(k) - some.use[k];
      cut[k] += some.room[k];
    });
  };
  add_needs(own);
  for (std::size_t e = first; e < end; ++e) {
    if (tree_.carries(lane, e)) add_needs({tree_.beyond(e), sides});
  }
  each(sides, [&](std::size_t k) {
    cut[k] = slack[k] < 0 ? -slack[k] / greater(-slack[k], cut[k]) : 0;
    slack[k] = greater(0, slack[k]) / count;
    slope[k] = 1;
    allowances[k] = limit(k);
  });
  const auto fair = [&](const Needs& some, std::size_t k) {
    return some.use[k] - cut[k] * some.room[k] + some.count * slack[k];
  };

  for (std::size_t e = first; e < end; ++e) {
    read_message(lane, e, day);
    find_balance(e, day, row(kLinkSlope), row(kLinkValue));
    // Off the tree, what has come goes back.
    const bool open = tree_.is_up(e) && theirs(e)[kTerm] == account(e)[kTerm];
    const bool carries = tree_.carries(lane, e);
    const Needs others(tree_.beyond(e), sides);
    double* due = row(kDues + e - first);
    each(sides, [&](std::size_t k) {
      const double asked = carries ? fair(others, k) - others.count * limit(k) : 0;
      slope[k] += row(kLinkSlope)[k];
      allowances[k] += row(kLinkValue)[k];
      owed[k] += due[k] = open ? greater(0, asked + row(kLinkValue)[k]) : 0;
    });
  }

  double* const surplus = row(kSurplus);
  each(sides, [&](std::size_t k) { surplus[k] = allowances[k] - greater(kept[k], fair(own, k)); });
  // The least that an agent must use stays below the most that it may.
  for (const std::size_t k : setup_.bands) {
    const double width = day.limits[k] + day.limits[k + 1];
    if (!newton::finite(width) || is_narrow(width, own.room[k] + own.room[k + 1])) continue;
    for (const std::size_t side : {k, k + 1})
      surplus[side] = lesser(surplus[side], (allowances[k] + allowances[k + 1]) / 2);
  }
  // From here on `owed` is the share of its dues that is paid, and `slope` a gift's α for its
  // value.
  each(sides, [&](std::size_t k) {
    const double paid = lesser(owed[k], surplus[k]);
    const bool pays = paid > 0 && newton::finite(day.limits[k]);
    owed[k] = pays ? paid / owed[k] : 0;
    slope[k] = pays ? greater(0, slope[k]) / greater(paid, allowances[k] - floors[k]) : 0;
    allowances[k] = day.limits[k];
  });
  for (std::size_t e = first; e < end; ++e) {
    const double* due = row(kDues + e - first);
    double* given = &account(e)[kTotals];
    if (std::any_of(due, due + sides, [](double value) { return value > 0; })) ++account(e)[kGiven];
    each(sides, [&](std::size_t k) {
      const double gift = due[k] * owed[k];
      given[k] += gift * slope[k];
      given[sides + k] += gift - gift * slope[k] * limit(k);
    });
    find_balance(e, day, row(kLinkSlope), row(kLinkValue));
    each(sides, [&](std::size_t k) { allowances[k] += row(kLinkValue)[k]; });
  }
}

}  // namespace covey::tracking
