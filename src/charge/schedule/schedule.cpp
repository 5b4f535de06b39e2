#include "charge/schedule/schedule.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "charge/schedule/flow.h"

// Jobs fit under C sockets exactly when, for every τ, what they must do before τ is at most Cτ.
// A job with n slots to do and due at d must do clamp(τ − (d − n), 0, n) of them by then.

namespace covey::charging {
namespace {

// Pairs are tried only among so few jobs. Among more, one job's last slot matters little.
constexpr std::size_t kMostPaired = 24;

// Finds one job's cheapest slots among those that have room.
class Shopper {
 public:
  explicit Shopper(std::span<const double> prices) : prices_(prices) {
    for (const double price : prices) noise_ = std::max(noise_, 1e-11 * std::abs(price));
  }

  // Tries each last slot in turn, with the cheapest of those before it.
  Slots cheapest(const Job& job, std::span<const int> room) {
    const std::size_t whole = job.slots - 1;
    heap_.clear();
    double sum = 0;
    double best = 0;
    int last = -1;
    for (int t = 0; t < job.due; ++t) {
      if (room[t] <= 0) continue;
      const double cost = sum + job.last * prices_[t];
      if (heap_.size() == whole && (last < 0 || cost < best - noise_))
        std::tie(best, last) = std::pair(cost, t);
      sum += offer(t, whole);
    }
    heap_.clear();
    for (int t = 0; t < last; ++t) {
      if (room[t] > 0) offer(t, whole);
    }
    Slots on{last};
    for (const auto& [price, t] : heap_) on.push_back(t);
    std::ranges::sort(on);
    return on;
  }

  double cost(const Job& job, const Slots& on) const {
    double sum = (job.last - 1) * prices_[on.back()];
    for (const int t : on) sum += prices_[t];
    return sum;
  }

  bool is_gain(double saving) const { return saving > noise_; }

 private:
  // Keeps the `most` cheapest slots, and returns the change in their sum.
  double offer(int t, std::size_t most) {
    double change = prices_[t];
    if (heap_.size() == most) {
      if (most == 0 || prices_[t] >= heap_[0].first) return 0;
      change -= heap_[0].first;
      std::ranges::pop_heap(heap_);
      heap_.pop_back();
    }
    heap_.emplace_back(prices_[t], t);
    std::ranges::push_heap(heap_);
    return change;
  }

  std::span<const double> prices_;
  double noise_ = 0;
  std::vector<std::pair<double, int>> heap_;
};

// Cuts each job to what fits before it is due. The sets of slots that fit together form a matroid,
// so greed is exact: by rank, the whole slots first, and then the partial ones from the fullest.
std::vector<Job> admit(std::span<const Job> jobs, int horizon, int sockets) {
  struct Claim {
    std::size_t job = 0;
    int slots = 0;  // In all, with the job's earlier claim.
    double share = 1;
  };
  std::vector<Claim> claims;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const bool partial = jobs[i].slots > 0 && jobs[i].last < 1 - 1e-9;
    claims.push_back({i, jobs[i].slots - (partial ? 1 : 0)});
    if (partial) claims.push_back({i, jobs[i].slots, jobs[i].last});
  }
  std::ranges::stable_sort(claims, {}, [&](const Claim& claim) {
    return std::pair(jobs[claim.job].rank, -claim.share);
  });

  std::vector<std::int64_t> room(horizon + 1);
  for (int t = 0; t <= horizon; ++t) room[t] = std::int64_t{sockets} * t;
  const auto reserve = [&](const Job& job, int sign) {
    for (int t = job.due - job.slots; t <= horizon; ++t)
      room[t] -= std::int64_t{sign} * std::min(job.slots, t - (job.due - job.slots));
  };
  std::vector<Job> admitted(jobs.begin(), jobs.end());
  for (Job& job : admitted) job.slots = 0;
  for (const Claim& claim : claims) {
    Job& job = admitted[claim.job];
    reserve(job, -1);
    std::int64_t fits = claim.slots;
    for (int t = 0; t <= horizon; ++t) fits = std::min(fits, room[t] + std::max(0, job.due - t));
    job.slots = static_cast<int>(fits);
    job.flexible = jobs[claim.job].flexible && fits == jobs[claim.job].slots;
    reserve(job, 1);
  }
  return admitted;
}

// Which jobs to serve in slot `now`: those that must be, for all to stay on time, and then the
// inflexible. Their `slots` are what they have left.
std::vector<int> choose(std::span<const Job> jobs, int now, int horizon, int sockets) {
  std::vector<std::vector<int>> by_leeway(horizon - now);
  std::vector<int> bends(horizon - now + 1);  // Of what must be done, against time.
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].slots == 0) continue;
    const int leeway = jobs[i].due - now - jobs[i].slots;
    by_leeway[leeway].push_back(static_cast<int>(i));
    ++bends[leeway];
    --bends[leeway + jobs[i].slots];
  }
  // The inflexible in their order, then the others by least leeway.
  using Claim = std::pair<int, int>;
  std::priority_queue<Claim, std::vector<Claim>, std::greater<>> claims;
  std::vector<int> chosen;
  const auto serve = [&](std::int64_t count) {
    for (; std::ssize(chosen) < count && !claims.empty(); claims.pop())
      chosen.push_back(claims.top().second);
  };
  std::int64_t slope = 0;
  std::int64_t must = 0;
  for (int leeway = 0; leeway < horizon - now; ++leeway) {
    for (const int i : by_leeway[leeway]) claims.emplace(jobs[i].flexible ? leeway : -1, i);
    slope += bends[leeway];
    must += slope;
    // Only a job with this much leeway or less can relieve the next `leeway` slots.
    serve(must - std::int64_t{sockets} * leeway);
  }
  serve(sockets);
  return chosen;
}

// Places the inflexible jobs. The others are served too, but only to show that they still fit.
void hurry(std::vector<Job> jobs, int horizon, int sockets, std::vector<Slots>& on) {
  const auto waiting = [](const Job& job) { return !job.flexible && job.slots > 0; };
  for (int now = 0; std::ranges::any_of(jobs, waiting); ++now) {
    for (const int i : choose(jobs, now, horizon, sockets)) {
      --jobs[i].slots;
      if (!jobs[i].flexible) on[i].push_back(now);
    }
  }
}

void occupy(std::vector<int>& room, const Slots& on, int count = 1) {
  for (const int t : on) room[t] -= count;
}

std::vector<int> room_left(const std::vector<Slots>& on, std::size_t slots, int sockets) {
  std::vector<int> room(slots, sockets);
  for (const Slots& own : on) occupy(room, own);
  return room;
}

// The flow prices every slot as whole, but a car stops once it is full.
void polish(std::span<const Job> jobs, Shopper& shopper, std::vector<int>& room,
            std::vector<Slots>& on) {
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (!jobs[i].flexible || jobs[i].slots == 0) continue;
      occupy(room, on[i], -1);
      Slots other = shopper.cheapest(jobs[i], room);
      if (shopper.is_gain(shopper.cost(jobs[i], on[i]) - shopper.cost(jobs[i], other))) {
        on[i] = std::move(other);
        moved = true;
      }
      occupy(room, on[i]);
    }
  }
}

// Lets job i choose as if j were not there, and then j choose again. Keeps that if the two gain.
bool displace(std::span<const Job> jobs, std::size_t i, std::size_t j, Shopper& shopper,
              std::vector<int>& room, std::vector<Slots>& on) {
  std::vector<int> trial = room;
  occupy(trial, on[i], -1);
  occupy(trial, on[j], -1);
  Slots first = shopper.cheapest(jobs[i], trial);
  const double gain = shopper.cost(jobs[i], on[i]) - shopper.cost(jobs[i], first);
  if (!shopper.is_gain(gain)) return false;
  occupy(trial, first);
  const auto is_free = [](int sockets) { return sockets > 0; };
  if (std::count_if(trial.begin(), trial.begin() + jobs[j].due, is_free) < jobs[j].slots)
    return false;
  Slots second = shopper.cheapest(jobs[j], trial);
  if (!shopper.is_gain(gain + shopper.cost(jobs[j], on[j]) - shopper.cost(jobs[j], second)))
    return false;
  occupy(trial, second);
  room = std::move(trial);
  on[i] = std::move(first);
  on[j] = std::move(second);
  return true;
}

// Exchanges one of job i's slots for one of job j's, if that is a gain.
bool swap_slots(std::span<const Job> jobs, std::size_t i, std::size_t j, const Shopper& shopper,
                std::vector<Slots>& on) {
  const auto lacks = [&](std::size_t k, int t) {
    return t < jobs[k].due && !std::ranges::binary_search(on[k], t);
  };
  const auto traded = [](Slots slots, int from, int to) {
    std::erase(slots, from);
    slots.insert(std::ranges::lower_bound(slots, to), to);
    return slots;
  };
  // The load stays as it is, so only a change of last slot can gain.
  const int t = on[i].back();
  if (!lacks(j, t)) return false;
  const double before = shopper.cost(jobs[i], on[i]) + shopper.cost(jobs[j], on[j]);
  for (const int u : on[j]) {
    if (!lacks(i, u)) continue;
    Slots first = traded(on[i], t, u);
    Slots second = traded(on[j], u, t);
    if (shopper.is_gain(before - shopper.cost(jobs[i], first) - shopper.cost(jobs[j], second))) {
      on[i] = std::move(first);
      on[j] = std::move(second);
      return true;
    }
  }
  return false;
}

// Returns whether any pair of jobs gained.
bool trade(std::span<const Job> jobs, Shopper& shopper, std::vector<int>& room,
           std::vector<Slots>& on) {
  std::vector<std::size_t> movable;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].flexible && jobs[i].slots > 0) movable.push_back(i);
  }
  if (movable.size() > kMostPaired) return false;
  bool gained = false;
  for (const std::size_t i : movable) {
    for (const std::size_t j : movable) {
      if (i != j &&
          (displace(jobs, i, j, shopper, room, on) || swap_slots(jobs, i, j, shopper, on)))
        gained = true;
    }
  }
  return gained;
}

// Each job's best if it were alone, unless they then pass the limit.
bool try_apart(std::span<const Job> jobs, Shopper& shopper, std::vector<int> room,
               std::vector<Slots>& on) {
  const std::vector<int> empty = room;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    if (job.flexible && job.slots > 0 && job.slots <= job.due) {
      on[i] = shopper.cheapest(job, empty);
    } else {
      on[i].resize(std::min<std::size_t>(job.slots, room.size()));
      std::iota(on[i].begin(), on[i].end(), 0);
    }
    occupy(room, on[i]);
    if (std::ranges::any_of(on[i], [&](int t) { return room[t] < 0; })) return false;
  }
  return true;
}

}  // namespace

std::vector<Slots> schedule(std::span<const Job> jobs, std::span<const double> prices,
                            int sockets) {
  Shopper shopper(prices);
  std::vector<Slots> on(jobs.size());
  if (try_apart(jobs, shopper, std::vector<int>(prices.size(), sockets), on)) return on;

  for (Slots& own : on) own.clear();
  const int horizon = std::ranges::max(jobs, {}, &Job::due).due;
  const std::vector<Job> admitted = admit(jobs, horizon, sockets);
  hurry(admitted, horizon, sockets, on);
  place_cheapest(admitted, prices, room_left(on, horizon, sockets), on);
  std::vector<int> room = room_left(on, prices.size(), sockets);
  polish(admitted, shopper, room, on);
  while (trade(admitted, shopper, room, on)) polish(admitted, shopper, room, on);

  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (int t = jobs[i].due; t < std::ssize(room) && std::ssize(on[i]) < jobs[i].slots; ++t) {
      if (room[t] == 0) continue;
      --room[t];
      on[i].push_back(t);
    }
  }
  return on;
}

}  // namespace covey::charging
