// What makes a problem the same problem, so that saved state is not taken for another's.
#pragma once

#include <string>
#include <vector>

#include "base/archive.h"
#include "track/transport/network_run.h"

namespace covey::network {

// A hash of each setting, under the setting's name. One at its default is left out, so a new
// setting changes no stored identity until it is used. The names are part of the format.
class Identity {
 public:
  // Of all that the ranks, or devices, of one run must have in common: never a table of agents.
  Identity(const TrackingProblem& problem, const TrackOptions& options);
  // Adds what only this site knows. The run must not have taken a step.
  void add_own(const NetworkRun& run);

  std::uint64_t hash() const;
  // The name of a setting in which they differ; empty if there is none.
  std::string difference(const Identity& other) const;

  Identity() = default;
  void keep(Archive& archive) { archive("fields", fields_); }

 private:
  template <class T>
  void add(const std::string& name, const T& value, const T& usual = {});
  void add_kind(const AgentKind& kind, const std::string& suffix);

  std::vector<std::pair<std::string, std::uint64_t>> fields_;
};

// The one hash that format 1 stored. The run must not have taken a step.
std::uint64_t format_1_identity(const TrackingProblem& problem, const TrackOptions& options,
                                const NetworkRun& run);

// Functions have no text to hash, so they are known by their values at some points and steps.
class FunctionProbe {
 public:
  FunctionProbe() = default;
  explicit FunctionProbe(const NetworkRun& run);  // At the run's present step and parameters.

  bool matches(const FunctionProbe& other) const;  // Up to rounding.
  void keep(Archive& archive) { archive("sums", sums_); }

 private:
  // Over the agents: of the values with random weights, and of their sizes.
  std::vector<std::pair<double, double>> sums_;
};

}  // namespace covey::network
