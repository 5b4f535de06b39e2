#include "track/gradient/mixer.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <type_traits>
#include <unordered_map>

#include "base/wide.h"

namespace covey::tracking {
namespace {

using Line [[gnu::vector_size(64)]] = double;

constexpr int kWeightBits = 8;  // Metropolis weights have only as many values as there are degrees.
constexpr std::size_t kShortRun = 4;  // With runs below this on average, vectors are seldom filled.

}  // namespace

Mixer::Mixer(const Graph& graph, const Roll& roll) {
  const auto count = static_cast<int>(roll.size());
  std::unordered_map<int, int> places;
  std::vector<int> row;
  const auto start_run = [&](int agent) {
    runs_.push_back(
        {static_cast<std::uint32_t>(agent), static_cast<std::uint32_t>(offsets_.size())});
  };
  for (int i = 0; i < count; ++i) {
    row.clear();
    for (const int j : graph.neighbours(roll.numbers[i])) {
      auto place = static_cast<int>(roll.lane(j).value_or(count));
      if (place == count) {
        const auto [entry, added] = places.try_emplace(j, count + outsiders_.size());
        if (added) outsiders_.push_back(j);
        place = entry->second;
      }
      row.push_back(place - i);
    }
    const std::span<const double> weights = graph.weights(roll.numbers[i]);
    if (i > 0 && std::ranges::equal(row, std::span(offsets_).subspan(runs_.back().entry)) &&
        std::ranges::equal(weights, std::span(weights_).subspan(runs_.back().entry))) {
      continue;
    }
    start_run(i);
    offsets_.insert(offsets_.end(), row.begin(), row.end());
    weights_.insert(weights_.end(), weights.begin(), weights.end());
  }
  start_run(count);
}

void Mixer::pack() {
  const std::size_t count = runs_.back().agent;
  if (runs_.size() * kShortRun < count || (count + outsiders_.size()) >> (32 - kWeightBits) != 0)
    return;
  std::map<double, std::uint32_t> codes{{0, 0}};
  for (const double weight : weights_) {
    codes.try_emplace(weight, codes.size());
    if (codes.size() > 1U << kWeightBits) return;
  }
  std::vector<const Run*> rows;
  for (const Run* run = runs_.data(); rows.size() < count; ++run) rows.resize(run[1].agent, run);
  const auto length = [&](std::uint32_t agent) {
    return rows[agent][1].entry - rows[agent]->entry;
  };
  std::vector<std::uint32_t> order;
  for (std::size_t first = 0; first < count; first += kWindow) {
    order.resize(std::min(kWindow, count - first));
    std::iota(order.begin(), order.end(), first);
    std::ranges::stable_sort(order, {}, length);
    for (std::size_t at = 0; at < order.size(); at += kRows) {
      Group& group = groups_.emplace_back();
      for (std::size_t k = 0; k < kRows; ++k)
        group.agents[k] = order[std::min(at + k, order.size() - 1)];
      group.length = length(group.agents.back());
      group.first = entries_.size();
      for (std::uint32_t e = 0; e < group.length; ++e) {
        for (const std::uint32_t agent : group.agents) {
          const std::size_t entry = rows[agent]->entry + e;
          entries_.push_back(e < length(agent)
                                 ? (agent + offsets_[entry]) << kWeightBits | codes[weights_[entry]]
                                 : agent << kWeightBits);
        }
      }
    }
  }
  runs_ = std::vector<Run>();
  offsets_ = std::vector<int>();
  weights_ = std::vector<double>(codes.size());
  for (const auto [weight, code] : codes) weights_[code] = weight;
}

void Mixer::hear(Messages inbox, std::size_t m) {
  inbox_ = inbox;
  m_ = m;
  if (groups_.empty()) return;
  pairs_.resize(m * inbox.stride);
  const double* r = inbox.values + pairs_.size();
  for (std::size_t at = 0; at < pairs_.size(); ++at) pairs_[at] = Pair{inbox.values[at], r[at]};
}

void Mixer::mix(Tile tile, std::size_t component, std::array<double*, 2> mixed) const {
  const double* s = inbox_.values + component * inbox_.stride;
  groups_.empty() ? mix_runs(tile, {s, s + m_ * inbox_.stride}, mixed)
                  : mix_groups(tile, &pairs_[component * inbox_.stride], mixed);
}

// Each row's terms are added in the same order as in a run, so the bits are the same.
COVEY_WIDE void Mixer::mix_groups(Tile tile, const Pair* heard,
                                  std::array<double*, 2> mixed) const {
  const std::size_t end = tile.first + tile.count;
  const std::size_t last =
      std::min(groups_.size(), (end + kWindow - 1) / kWindow * kWindow / kRows);
  for (std::size_t g = tile.first / kWindow * kWindow / kRows; g < last; ++g) {
    const Group& group = groups_[g];
    std::array<Pair, kRows> own;
    std::array<Pair, kRows> flows{};
    for (std::size_t k = 0; k < kRows; ++k) own[k] = heard[group.agents[k]];
    const std::uint32_t* entry = entries_.data() + group.first;
    for (std::uint32_t e = 0; e < group.length; ++e, entry += kRows) {
      for (std::size_t k = 0; k < kRows; ++k)
        flows[k] +=
            weights_[entry[k] % (1U << kWeightBits)] * (heard[entry[k] >> kWeightBits] - own[k]);
    }
    for (std::size_t k = 0; k < kRows; ++k) {
      const std::size_t agent = group.agents[k];
      if (agent < tile.first || agent >= end) continue;
      mixed[0][agent] = flows[k][0] + own[k][0];
      mixed[1][agent] = flows[k][1] + own[k][1];
    }
  }
}

// It is written as y_i + Σ_j w_ij (y_j − y_i), so that agreement is kept exactly.
COVEY_WIDE void Mixer::mix_runs(Tile tile, std::array<const double*, 2> heard,
                                std::array<double*, 2> mixed) const {
  auto run = std::ranges::upper_bound(runs_, tile.first, {}, &Run::agent) - 1;
  const auto stop = static_cast<std::ptrdiff_t>(tile.first + tile.count);
  for (auto i = static_cast<std::ptrdiff_t>(tile.first); i < stop; ++run) {
    const std::ptrdiff_t end = std::min<std::ptrdiff_t>(stop, run[1].agent);
    const std::span offsets(offsets_.data() + run->entry, offsets_.data() + run[1].entry);
    const double* weights = weights_.data() + run->entry;
    const auto mix_lanes = [&]<class Lanes>(const Lanes& /*width*/) {
      constexpr std::ptrdiff_t kLanes = std::is_same_v<Lanes, double> ? 1 : 8;
      for (; i + kLanes <= end; i += kLanes) {
        Lanes own_s;
        Lanes own_r;
        std::memcpy(&own_s, heard[0] + i, sizeof own_s);
        std::memcpy(&own_r, heard[1] + i, sizeof own_r);
        Lanes flow_s{};
        Lanes flow_r{};
        const auto add = [&](std::size_t e, const double* values, const Lanes& own, Lanes& flow) {
          Lanes theirs;
          std::memcpy(&theirs, values + i + offsets[e], sizeof theirs);
          if (kLanes > 1 && e + 1 == offsets.size()) fetch_ahead(values + i + offsets[e]);
          flow += weights[e] * (theirs - own);
        };
        for (std::size_t e = 0; e < offsets.size(); ++e) {
          add(e, heard[0], own_s, flow_s);
          add(e, heard[1], own_r, flow_r);
        }
        const auto store = [&](double* values, const Lanes& sum) {
          if (kLanes > 1) fetch_ahead(values + i);
          std::memcpy(values + i, &sum, sizeof sum);
        };
        store(mixed[0], flow_s + own_s);
        store(mixed[1], flow_r + own_r);
      }
    };
    mix_lanes(Line{});
    mix_lanes(0.0);
  }
}

}  // namespace covey::tracking
