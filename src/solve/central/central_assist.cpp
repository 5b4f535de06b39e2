#include "solve/central/central_assist.h"

#include <algorithm>

namespace covey::fleet {
namespace {

constexpr double kTurnGrowth = 1.2;
constexpr int kOpeningTurns = 4;  // An opening that takes more has no claim to the longer ones.
constexpr double kLeastRatio = 0.25;
constexpr double kMostRatio = 6;
constexpr double kRatioStep = 2;
constexpr double kMostOwed = 6;    // Turns.
constexpr double kProgress = 0.9;  // A turn that leaves less than this part of the gap has helped.
constexpr double kLevel = 0.1;     // A bound within this part of the gap is as good as the best.

}  // namespace

CentralAssist::CentralAssist(ColumnPool& pool, std::function<double()> seconds,
                             std::function<Standing()> standing)
    : pool_(pool),
      search_(pool, std::move(seconds)),
      standing_(std::move(standing)),
      gap_(pool.best_cost() - pool.bound()),
      idle_(gap_ < kInfinity) {
  const double head_start = expected_root_work(pool);
  turn_ = head_start / 4;
  // What found the plan at hand has had its part of that.
  pool.clock().next_turn =
      idle_ ? std::max(pool.work() + turn_, head_start) : pool.work() + head_start;
  pool.clock().turn = [this] { take_turn(); };
}

CentralAssist::~CentralAssist() {
  pool_.clock().next_turn = kInfinity;
  pool_.clock().turn = {};
}

// With an even share, the two together take at most twice as long as HiGHS alone.
double CentralAssist::choose_ratio() const {
  const double gap = pool_.best_cost() - pool_.bound();
  const auto [opening, in_doubt] = standing_();
  if (idle_) return std::min(ratio_ * kRatioStep, kMostRatio);
  if (turns_ < kOpeningTurns && opening) return kLeastRatio;
  const bool leads = !in_doubt && search_.bound() > -kInfinity &&
                     pool_.strengthen(search_.bound()) >= pool_.bound() - kLevel * gap;
  const bool helped = gap < kProgress * gap_;
  if (helped) return leads ? 1 : std::clamp(ratio_ / kRatioStep, kLeastRatio, 1.0);
  return std::min(ratio_ * kRatioStep, leads && gained_ ? kMostRatio : 1);
}

void CentralAssist::take_turn() {
  idle_ = idle_ && pool_.best_cost() - pool_.bound() >= kProgress * gap_;
  ratio_ = choose_ratio();
  ++turns_;
  // Decomposition has its own ways to find plans. HiGHS adds its own once it has the lead, or
  // both are stuck, or while there is no good plan.
  search_.allow_heuristics((ratio_ > 1 && !idle_) || (ratio_ >= 1 && turns_ > 2 * kOpeningTurns) ||
                           (ratio_ >= 1 && pool_.is_wide_open()));
  const std::string phase = pool_.channel().report_phase("HiGHS");
  const double before = pool_.best_cost() - pool_.bound();
  const double owed = search_.work() + ratio_ * turn_;
  search_.advance(ratio_ * turn_);
  pool_.channel().report_phase(phase);
  gap_ = pool_.best_cost() - pool_.bound();
  gained_ = gap_ < kProgress * before;
  // HiGHS cannot always pause when it should. What it took too much is made up for.
  const double overrun = std::min(std::max(0.0, search_.work() - owed) / ratio_, kMostOwed * turn_);
  turn_ *= kTurnGrowth;
  pool_.clock().next_turn = search_.finished() ? kInfinity : pool_.work() + turn_ + overrun;
}

}  // namespace covey::fleet
