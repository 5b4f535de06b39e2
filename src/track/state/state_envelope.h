// The envelope of all saved state. docs/restarts.md gives its layout.
#pragma once

#include <functional>
#include <string_view>

#include "track/state/identity.h"

namespace covey::network {

[[noreturn]] void fail_as_damaged(std::string_view place);
[[noreturn]] void fail_as_foreign(std::string_view place, std::string_view difference);
inline constexpr std::string_view kAnotherFunction =
    "the function that gives its cost or simulates its users";

// Says whose state some bytes are, so that no other run takes them for its own.
class StateEnvelope {
 public:
  enum class Of : std::uint32_t { kRun = 1, kTracker = 2, kDevice = 3 };
  using Keep = std::function<void(Archive&, int format)>;

  // The run must not have taken a step, and must outlive it.
  StateEnvelope(Of of, const TrackingProblem& problem, const TrackOptions& options,
                const NetworkRun& run);

  Bytes close(int step, const Keep& keep) const;

  // Of the state with which the bytes start. A live checkpoint has more after it.
  std::size_t length_of(std::span<const std::uint8_t> bytes) const;

  // These throw InputError, starting with `place`, unless the bytes are whole and this run's.
  int step_of(std::span<const std::uint8_t> bytes, std::string_view place) const;
  void open(std::span<const std::uint8_t> bytes, std::string_view place, const Keep& keep) const;

  // For each kind, how many numbers a step of this run shows.
  const std::vector<std::size_t>& decision_sizes() const { return decision_sizes_; }

 private:
  struct Header {
    std::array<char, 8> magic{'c', 'o', 'v', 'e', 'y', '\r', '\n', '\0'};
    std::uint32_t version = 2;
    Of of = Of::kRun;
    std::uint64_t length = 0;  // In format 1, the identity.
    std::int32_t ranks = 1, rank = 0, step = 0;
    void keep(Archive& archive);
  };

  const NetworkRun& run_;
  Header header_;
  Identity identity_;
  std::uint64_t format_1_identity_;
  std::vector<std::size_t> decision_sizes_;
};

}  // namespace covey::network
