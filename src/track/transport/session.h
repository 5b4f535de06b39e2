#pragma once

#include <deque>
#include <span>
#include <vector>

#include "track/transport/network_run.h"

namespace covey::network {

// A run that goes step by step, and matches late ratings to what they were about. It serves both
// covey::Tracker and covey::Device, whose contracts it keeps.
class Session {
 public:
  Session(const TrackingProblem& problem, const TrackOptions& options, Site site);

  NetworkRun& run() { return run_; }
  const NetworkRun& run() const { return run_; }
  bool running() const;
  Seat seat(int agent) const;  // Throws unless the agent is here.
  std::vector<double> decision(int agent) const;
  const std::vector<Question>& questions() const { return past_.back().questions; }

  void advance(std::span<const Rating> ratings, std::span<const ParameterValue> parameters);
  void check(const Rating& rating) const;
  TrackSummary summary();

  void keep(Archive& archive, int format);

 private:
  struct Moment {
    std::vector<Question> questions;
    std::vector<std::vector<double>> points;  // For each kind with real users: all x, then all s.
    void keep(Archive& archive);
  };

  void remember(std::vector<Question> asked);
  void check(const Moment& moment, const Archive& archive) const;
  std::vector<double> point_of(const Rating& rating) const;
  std::vector<std::span<double>> targets_of(const ParameterValue& given);
  void set(std::span<const ParameterValue> parameters);
  void try_out(Kind& kind) const;

  bool by_round_;  // On a device, whose owner carries each round's messages.
  NetworkRun run_;
  std::deque<Moment> past_;
  std::int64_t dropped_ = 0;
};

}  // namespace covey::network
