#include "charge/schedule/flow.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <utility>

// A slot costs every job the same, so the cost depends only on each slot's load. The loads that the
// jobs can take form a polymatroid, over which greed is exact (Edmonds 1970): open the slots from
// the cheapest up, and load each as far as it will go without unloading an earlier one.

namespace covey::charging {
namespace {

// Jobs of one length and due time are alike, so the network does not grow with the fleet.
struct Kind {
  std::vector<std::size_t> jobs;
  std::vector<int> on;  // How many of them, in each slot before they are due.
  std::int64_t left = 0;

  bool may_use(int t) const { return t < std::ssize(on) && on[t] < std::ssize(jobs); }
  int free(int t) const { return static_cast<int>(jobs.size()) - on[t]; }
};

class Flow {
 public:
  Flow(std::vector<Kind>& kinds, std::size_t slots)
      : kinds_(kinds), slot_from_(slots, kUnseen), kind_from_(kinds.size(), kUnseen) {}

  void load(int slot, int room) {
    for (Kind& kind : kinds_) {
      if (!kind.may_use(slot)) continue;
      const auto count =
          static_cast<int>(std::min<std::int64_t>({room, kind.free(slot), kind.left}));
      kind.on[slot] += count;
      kind.left -= count;
      room -= count;
    }
    while (room > 0) {
      const int end = search(slot);
      // What a failed search reached can never lead to unmet need again, so it stays marked.
      if (end < 0) return;
      room -= push(slot, end, room);
      for (const int t : slots_seen_) slot_from_[t] = kUnseen;
      for (const int k : kinds_seen_) kind_from_[k] = kUnseen;
    }
  }

 private:
  static constexpr int kUnseen = -1;

  // A chain in which one kind moves into `slot`, the next into the slot that it left, and so on.
  // Returns the last kind, which has need left, or −1.
  int search(int slot) {
    slots_seen_ = {slot};
    kinds_seen_.clear();
    slot_from_[slot] = 0;
    for (std::size_t s = 0, expanded = 0; s < slots_seen_.size(); ++s) {
      const int t = slots_seen_[s];
      for (int k = 0; k < std::ssize(kinds_); ++k) {
        if (kind_from_[k] != kUnseen || !kinds_[k].may_use(t)) continue;
        kind_from_[k] = t;
        kinds_seen_.push_back(k);
        if (kinds_[k].left > 0) return k;
      }
      for (; expanded < kinds_seen_.size() && s + 1 == slots_seen_.size(); ++expanded)
        leave_slots(kinds_seen_[expanded]);
    }
    return -1;
  }

  void leave_slots(int k) {
    for (int t = 0; t < std::ssize(kinds_[k].on); ++t) {
      if (slot_from_[t] != kUnseen || kinds_[k].on[t] == 0) continue;
      slot_from_[t] = k;
      slots_seen_.push_back(t);
    }
  }

  int push(int slot, int end, int room) {
    auto count = static_cast<int>(std::min<std::int64_t>(room, kinds_[end].left));
    for (int k = end;; k = slot_from_[kind_from_[k]]) {
      const int t = kind_from_[k];
      count = std::min(count, kinds_[k].free(t));
      if (t == slot) break;
      count = std::min(count, kinds_[slot_from_[t]].on[t]);
    }
    kinds_[end].left -= count;
    for (int k = end;; k = slot_from_[kind_from_[k]]) {
      const int t = kind_from_[k];
      kinds_[k].on[t] += count;
      if (t == slot) return count;
      kinds_[slot_from_[t]].on[t] -= count;
    }
  }

  std::vector<Kind>& kinds_;
  std::vector<int> slot_from_, kind_from_;  // Whence the search reached each.
  std::vector<int> slots_seen_, kinds_seen_;
};

}  // namespace

void place_cheapest(std::span<const Job> jobs, std::span<const double> prices,
                    std::span<const int> room, std::vector<Slots>& on) {
  // Those with least leeway come first, which leaves few chains to find.
  std::map<std::pair<int, int>, Kind> by_shape;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    if (!job.flexible || job.slots == 0) continue;
    Kind& kind = by_shape[{job.due - job.slots, job.due}];
    kind.jobs.push_back(i);
    kind.on.resize(job.due);
    kind.left += job.slots;
  }
  std::vector<Kind> kinds;
  kinds.reserve(by_shape.size());
  for (auto& [shape, kind] : by_shape) kinds.push_back(std::move(kind));

  std::vector<int> order(room.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int t) { return prices[t]; });
  Flow flow(kinds, room.size());
  for (const int t : order) flow.load(t, room[t]);

  // Dealt round the kind like cards, no slot reaches a job twice and all get the same number.
  for (const Kind& kind : kinds) {
    std::size_t dealt = 0;
    for (int t = 0; t < std::ssize(kind.on); ++t) {
      for (int k = 0; k < kind.on[t]; ++k) on[kind.jobs[dealt++ % kind.jobs.size()]].push_back(t);
    }
  }
}

}  // namespace covey::charging
