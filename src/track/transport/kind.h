#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "track/algorithm/block.h"

namespace covey::network {

// The agents of one kind that are held here.
struct Kind {
  Kind(const TrackingProblem& problem, std::size_t index, tracking::Roll roll, std::uint64_t seed,
       TrackMethod method, std::span<const scenario::SampledRows> sampled)
      : costs(problem, index, std::move(roll), seed),
        sets(costs, sampled, problem.certificate.tolerance),
        asking(tracking::choose_asking(costs.kind, method)) {}

  tracking::Costs costs;
  tracking::Sets sets;
  tracking::Asking asking;
  std::unique_ptr<tracking::Block> block{};  // Null if there are none.
};

// Its items never move.
using Kinds = std::deque<Kind>;

// Where an agent is held.
struct Seat {
  std::uint32_t kind = 0;
  std::uint32_t lane = 0;
};

inline std::optional<Seat> find_seat(const Kinds& kinds, int agent) {
  for (std::uint32_t k = 0; k < kinds.size(); ++k) {
    if (const auto lane = kinds[k].costs.roll.lane(agent))
      return Seat{k, static_cast<std::uint32_t>(*lane)};
  }
  return std::nullopt;
}

}  // namespace covey::network
