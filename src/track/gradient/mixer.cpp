#include "track/gradient/mixer.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <unordered_map>

#include "base/wide.h"

namespace covey::tracking {
namespace {

using Line [[gnu::vector_size(64)]] = double;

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

// It is written as y_i + Σ_j w_ij (y_j − y_i), so that agreement is kept exactly.
COVEY_WIDE void Mixer::mix(Tile tile, std::array<const double*, 2> heard,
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
