// The envelope of all saved state. docs/restarts.md gives its layout.
#pragma once

#include <functional>
#include <string_view>

#include "base/archive.h"
#include "track/transport/network_run.h"

namespace covey::network {

// Of all that the ranks, or devices, of one run must have in common: never a table of agents.
std::uint64_t shared_identity(const TrackingProblem& problem, const TrackOptions& options);

// Says whose state some bytes are, so that no other run takes them for its own.
class StateEnvelope {
 public:
  enum class Of : std::uint32_t { kRun = 1, kTracker = 2, kDevice = 3 };
  using Keep = std::function<void(Archive&)>;

  // The run must not have taken a step.
  StateEnvelope(Of of, const TrackingProblem& problem, const TrackOptions& options,
                const NetworkRun& run);

  Bytes close(int step, const Keep& keep) const;

  // These throw InputError, starting with `place`, unless the bytes are whole and this run's.
  int step_of(std::span<const std::uint8_t> bytes, std::string_view place) const;
  void open(std::span<const std::uint8_t> bytes, std::string_view place, const Keep& keep) const;

  // For each kind, how many numbers a step of this run shows.
  const std::vector<std::size_t>& decision_sizes() const { return decision_sizes_; }

 private:
  struct Header {
    std::array<char, 8> magic{'c', 'o', 'v', 'e', 'y', '\r', '\n', '\0'};
    std::uint32_t version = 1;
    Of of = Of::kRun;
    std::uint64_t identity = 0;
    std::int32_t ranks = 1, rank = 0, step = 0;
    void keep(Archive& archive);
  };

  Header header_;
  std::vector<std::size_t> decision_sizes_;
};

}  // namespace covey::network
