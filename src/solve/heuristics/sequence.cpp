#include "solve/heuristics/sequence.h"

#include <algorithm>
#include <cmath>

#include "solve/heuristics/repair.h"
#include "solve/master/twins.h"

namespace covey::fleet {
namespace {

// A sum from which terms, even infinite ones of one sign, can be taken out again.
class Reach {
 public:
  void add(double term, int count) {
    if (std::isfinite(term)) finite_.add(count * term);
    infinite_ += std::isfinite(term) ? 0 : count;
  }
  double value(double if_infinite) const { return infinite_ > 0 ? if_infinite : finite_.value(); }

 private:
  Sum finite_;
  int infinite_ = 0;
};

class Attempt {
 public:
  Attempt(ColumnPool& pool, const Relaxation& start, Random& random)
      : pool_(pool), start_(start), random_(random), limits_(pool.limits()), plan_(pool.agents()) {
    for (const int agent : pool.everyone()) count(agent, 1);
  }

  // False if the agent has no point within its rooms.
  bool plan(int agent) {
    count(agent, -1);
    const std::vector<Room> rooms = find_rooms(agent);
    Mixture& own = plan_[agent] = draw_from_start(agent);
    if (own.empty() || !fits(agent, own, rooms)) {
      own = pool_.bid_within(agent, rooms);
      // Two rooms that disagree by a hair are taken to meet.
      if (own.empty() || !fits(agent, own, rooms)) return false;
    }
    for (const auto [number, weight] : own) {
      for (const auto [j, amount] : pool_.proposals(agent)[number].use) {
        limits_[j].least.add(weight * amount, 1);
        limits_[j].most.add(weight * amount, 1);
      }
    }
    return true;
  }

  std::vector<Mixture>& plan() { return plan_; }

 private:
  struct Total {  // The use that is planned, and what the agents without a plan could add.
    Reach least, most;
    int waiting = 0;
  };

  void count(int agent, int sign) {
    for (const Profile::Use& use : pool_.profile(agent).uses) {
      limits_[use.limit].least.add(use.range.lower, sign);
      limits_[use.limit].most.add(use.range.upper, sign);
      limits_[use.limit].waiting += sign;
    }
    pool_.spend(100 + 50.0 * static_cast<double>(pool_.profile(agent).uses.size()));
  }

  // A limit's last user may have all that is left, and so pays no price.
  std::vector<Room> find_rooms(int agent) const {
    std::vector<Room> rooms;
    for (const Profile::Use& use : pool_.profile(agent).uses) {
      const int j = use.limit;
      Interval range{pool_.whole().min[j] - limits_[j].most.value(kInfinity),
                     pool_.whole().max[j] - limits_[j].least.value(-kInfinity)};
      if (range.lower <= use.range.lower + pool_.slack(j)) range.lower = -kInfinity;
      if (range.upper >= use.range.upper - pool_.slack(j)) range.upper = kInfinity;
      rooms.push_back({j, limits_[j].waiting > 0 ? start_.prices[j] : 0, range});
    }
    return rooms;
  }

  // One of its patterns there, with the chance of its weight.
  Mixture draw_from_start(int agent) {
    if (start_.plan.empty() || pool_.profile(agent).entries == 0) return {};
    double chance = random_.uniform();
    for (PatternShare& share : share_by_pattern(pool_, agent, start_.plan[agent])) {
      chance -= share.weight;
      if (chance <= 0) return std::move(share.points);
    }
    return {};
  }

  bool fits(int agent, const Mixture& mixture, const std::vector<Room>& rooms) {
    std::vector<double>& use = pool_.scratch();
    for (const Room& room : rooms) use[room.limit] = 0;
    pool_.add_use(agent, mixture, 1, use);
    return std::ranges::all_of(rooms, [&](const Room& room) {
      const double slack = 2 * pool_.slack(room.limit);
      return use[room.limit] >= room.range.lower - slack &&
             use[room.limit] <= room.range.upper + slack;
    });
  }

  ColumnPool& pool_;
  const Relaxation& start_;
  Random& random_;
  std::vector<Total> limits_;
  std::vector<Mixture> plan_;
};

// Those that can make up for others come after those that cannot. Agents without rows are mostly
// slacks and peaks, which follow from all the rest.
std::vector<int> choose_order(const ColumnPool& pool, bool shuffled, Random& random) {
  std::vector<double> ranks(pool.agents());
  for (const int agent : pool.everyone()) {
    const Profile& profile = pool.profile(agent);
    const int tier = profile.entries == 0 ? 2 : static_cast<int>(profile.is_smooth());
    ranks[agent] = tier + (shuffled ? random.uniform() : 0);
  }
  std::vector<int> order = pool.everyone();
  std::ranges::stable_sort(order, {}, [&](int agent) { return ranks[agent]; });
  return order;
}

}  // namespace

bool plan_in_sequence(ColumnPool& pool, const Relaxation& start, const SequenceStyle& style,
                      Random& random) {
  std::vector<int> order = choose_order(pool, style.shuffled, random);
  do {
    Attempt attempt(pool, start, random);
    const auto stuck =
        std::ranges::find_if(order, [&](int agent) { return pool.done() || !attempt.plan(agent); });
    if (stuck == order.end()) {
      pool.offer(attempt.plan());
      if (std::vector<double> prices = start.prices;
          style.settles && pool.is_smooth() && pool.agents() > 1)
        settle(pool, prices, pool.everyone(), attempt.plan());
      return true;
    }
    if (stuck == order.begin()) return false;  // No order can help it.
    std::rotate(order.begin(), stuck, stuck + 1);
  } while (pool.work() < style.until && !pool.done());
  return false;
}

}  // namespace covey::fleet
