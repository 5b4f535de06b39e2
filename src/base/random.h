#pragma once

#include <array>
#include <cstdint>

namespace covey {

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011).
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                    std::array<std::uint32_t, 2> key);

enum class Purpose : std::uint32_t {
  kGraph,
  kParameter,
  kWeights,
  kQueries,
  kNoise,
  kCurvature,
  kSample,
  kScatter,
  kFaults,
  kOutage
};

// Random numbers that depend only on the stream's key, never on the thread or the order of work.
// The distributions are our own because the standard ones differ between libraries.
class Random {
 public:
  Random(std::uint64_t seed, Purpose purpose, std::uint32_t agent = 0, std::uint32_t round = 0)
      : key_{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)},
        counter_{0, round, agent, static_cast<std::uint32_t>(purpose)} {}

  double uniform();  // In [0, 1).
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double normal();

 private:
  std::array<std::uint32_t, 2> key_;
  std::array<std::uint32_t, 4> counter_;
  std::array<std::uint32_t, 4> block_{};
  int used_ = 4;
};

}  // namespace covey
