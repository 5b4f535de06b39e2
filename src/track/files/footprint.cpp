#include "track/files/footprint.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "track/algorithm/settings.h"

namespace covey::io {
namespace {

constexpr double kMostComponents = 1e6;

double memory_at_hand() {
  rlimit cap{};
  getrlimit(RLIMIT_AS, &cap);
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  return std::min(installed, static_cast<double>(cap.rlim_cur));
}

struct Footprint {
  double each = 0;  // Bytes for each agent...
  double once = 0;  // ...and for the work on any one.
};

// For a point of n coordinates.
Footprint learner_footprint(const tracking::Asking& asking, double n) {
  const User& user = asking.user;
  if (!asking.learns() || tracking::has_wish(user.learner)) return {};
  const double ratings = 8 * (n + 1) * asking.queries;
  if (user.learner != Learner::kMlp) return {ratings, 8 * (3 * n) * (3 * n)};  // Normal equations.
  double weights = 0;
  double neurons = 0;
  double widest = 0;
  for (double from = n; const int width : user.hidden) {
    weights += std::exchange(from, width) * width;
    neurons += width;
    widest = std::max<double>(widest, width);
  }
  return {ratings + 3 * 4 * weights, 4 * (weights + asking.queries * (neurons + 2 * widest))};
}

}  // namespace

void check_footprint(const AgentKind& kind, TrackMethod method, int ranks, std::string_view place) {
  double n = 0;
  for (const Decision& decision : kind.decisions) n += decision.size;
  double drawn = 0;
  for (const RandomParameter& parameter : kind.random) drawn += parameter.size;
  if (n > kMostComponents)
    fail(place, "the decisions have over {} components. Make them smaller.", kMostComponents);
  // An agent has at least a decision, a direction, its parameters, and a place in the graph.
  const auto [each, once] = learner_footprint(tracking::choose_asking(kind, method), n);
  const double agents = std::max(1.0, static_cast<double>(kind.agents.rows) / ranks);
  const double bytes = agents * (8 * (2 * n + drawn) + 64 + each) + once;
  if (bytes <= memory_at_hand()) return;
  fail(place,
       "these agents need at least {:.1f} GB of memory, and there is {:.1f} GB. Use fewer agents, "
       "smaller vectors, fewer queries or a smaller network.",
       bytes / 1e9, memory_at_hand() / 1e9);
}

}  // namespace covey::io
