#pragma once

#include <string>
#include <vector>

#include "covey/report.h"
#include "page/thinner.h"

namespace covey {
namespace report {

// The components of all kinds' decisions. Kinds share those that they name alike.
struct Components {
  explicit Components(const TrackingProblem& problem);

  static constexpr std::size_t kAbsent = -1;

  // Throws InputError unless these are laid out as the problem's.
  void check(std::span<const std::span<const double>> decisions) const;

  std::vector<std::string> names;
  // Where component c starts in kind k's decisions is at [k][c], or kAbsent.
  std::vector<std::vector<std::size_t>> starts;
  std::vector<std::size_t> sizes;   // Of each kind's decisions.
  std::vector<std::size_t> agents;  // Of each kind.
};

}  // namespace report

struct TrackRecorder::Data {
  static constexpr std::size_t kMostComponents = 6;
  static constexpr std::size_t kMostLines = 10;  // With more agents, a band and kFewLines of them.
  static constexpr std::size_t kFewLines = 3;

  // The traces of `errors`, and those of a path before its agents' own.
  enum { kError, kAverageRegret, kErrorTraces };
  enum { kLeast, kMost, kMean, kFirstLine };

  struct Line {
    std::size_t agent = 0;
    std::size_t kind = 0;
    std::size_t position = 0;  // In the kind's decisions.
  };
  struct Path {
    std::size_t agents = 0;  // That have this component.
    std::vector<Line> lines{};
    report::Thinner traces{};
  };

  explicit Data(const TrackingProblem& problem);
  void record(const TrackStep& step);

  report::Components components;
  std::vector<Path> paths;  // For the first components.
  report::Thinner errors{kErrorTraces};
  double regret = 0;
};

namespace report {

// The least, the most and the mean of a component, over the agents that are present.
struct Spread {
  double least, most, mean;
};
Spread spread(const Components& components, std::size_t component,
              std::span<const std::span<const double>> decisions);

}  // namespace report
}  // namespace covey
