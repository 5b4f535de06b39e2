#include "solve/central/central_assist.h"

#include <algorithm>

namespace covey::fleet {
namespace {

// The head start is about what HiGHS needs to get through its first node.
constexpr double kLeastHeadStart = 0.03 * kSecond;
constexpr double kHeadStartPerEntry = 15e3;
constexpr double kTurnGrowth = 1.2;
constexpr double kLeastRatio = 0.25;
constexpr double kMostRatio = 8;
constexpr double kHeuristicsAfter = 1 * kSecond;
constexpr double kProgress = 0.9;  // A turn that leaves less than this part of the gap has helped.

}  // namespace

CentralAssist::CentralAssist(ColumnPool& pool, std::function<double()> seconds)
    : pool_(pool), search_(pool, std::move(seconds)) {
  double head_start = kLeastHeadStart;
  for (const int agent : pool.everyone()) {
    const Profile& profile = pool.profile(agent);
    head_start += kHeadStartPerEntry * (profile.entries + static_cast<double>(profile.uses.size()));
  }
  turn_ = head_start / 3;
  pool.clock().next_turn = pool.work() + head_start;
  pool.clock().turn = [this] { take_turn(); };
}

CentralAssist::~CentralAssist() {
  pool_.clock().next_turn = kInfinity;
  pool_.clock().turn = {};
}

void CentralAssist::take_turn() {
  const auto gap = [&] { return pool_.best_cost() - pool_.bound(); };
  const bool helped = gap() < kProgress * gap_ || (!pool_.has_plan() && turns_++ < 2);
  ratio_ = std::clamp(helped ? ratio_ / 2 : ratio_ * 1.5, kLeastRatio, kMostRatio);
  // Decomposition has its own ways to find plans. HiGHS adds its own if those have dried up.
  search_.allow_heuristics(ratio_ >= kMostRatio && search_.work() > kHeuristicsAfter);
  const double before = gap();
  const std::string phase = pool_.channel().report_phase("HiGHS");
  const double owed = search_.work() + ratio_ * turn_;
  search_.advance(ratio_ * turn_);
  pool_.channel().report_phase(phase);
  if (gap() < kProgress * before) ratio_ *= 1.5;
  gap_ = gap();
  // HiGHS cannot always pause when it should. What it took too much is made up for.
  const double overrun = std::min(std::max(0.0, search_.work() - owed) / ratio_, 2 * turn_);
  turn_ *= kTurnGrowth;
  pool_.clock().next_turn = search_.finished() ? kInfinity : pool_.work() + turn_ + overrun;
}

}  // namespace covey::fleet
