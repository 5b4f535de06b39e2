// Prices a chain of stages by dynamic programming. With V the least cost so far for each value of
// the state, and a balance a s + b s' + w = 0 whose w costs g(w) in some mode,
//
//   V'(s') = c s' + min over modes and s of  V(s) + g(−a s − b s').
//
// Each g is convex and linear by pieces, so each V is linear by pieces.
#include <algorithm>
#include <cmath>

#include "solve/pricing/chain.h"
#include "solve/pricing/piecewise.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

constexpr std::size_t kMostPieces = 400;  // Beyond, the simplex takes over for good.
constexpr double kReach = 1e-11;          // By which rounding may miss a range.

// g starts at its least w, and each step moves one flow across its range.
struct Supply {
  struct Step {
    int flow;  // Stage::kNone for the balance's own slack.
    double length, slope;
  };
  double from = 0, value = 0;
  std::vector<Step> steps;  // By slope.
};

class ChainPricer final : public Pricer {
 public:
  ChainPricer(const Program& program, const PricerOptions& options, std::vector<Stage> stages)
      : program_(program), options_(options), stages_(std::move(stages)) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    if (!fallback_) {
      if (const std::optional<Answer> answer = solve(question, x)) return *answer;
      fallback_ = make_simplex_pricer(program_, options_);
    }
    return fallback_->minimize(question, x);
  }

 private:
  Interval range_of(const Question& question, int k) const {
    if (k == Stage::kNone) return {0, 0};
    return {std::max(question.lower[k], program_.least(k)),
            std::min(question.upper[k], program_.most(k))};
  }

  // Sets the mode's variables for its least w. False if the question rules it out.
  bool supply(const Question& question, const Stage& stage, const Stage::Mode& mode,
              std::span<double> x, Supply& g) const {
    g.from = g.value = 0;
    g.steps.clear();
    for (std::size_t i = 0; i < stage.switches.size(); ++i) {
      const auto [k, a] = stage.switches[i];
      x[k] = mode.values[i];
      if (x[k] < question.lower[k] || x[k] > question.upper[k]) return false;
      g.from += a * x[k];
      g.value += question.cost[k] * x[k];
    }
    for (int i = 0; i < std::ssize(stage.flows); ++i) {
      const auto [k, a] = stage.flows[i];
      const double lower = std::max(mode.ranges[i].lower, question.lower[k]);
      const double upper = std::min(mode.ranges[i].upper, question.upper[k]);
      if (lower > upper + kReach) return false;
      x[k] = (a != 0 ? a : question.cost[k]) >= 0 ? lower : upper;
      g.from += a * x[k];
      g.value += question.cost[k] * x[k];
      if (a != 0 && upper > lower)
        g.steps.push_back({i, std::abs(a) * (upper - lower), question.cost[k] / a});
    }
    // An open side is as good as one that nothing can reach.
    double span = 1 + std::abs(g.from);
    for (const Supply::Step& step : g.steps) span += step.length;
    for (const auto [k, a] : {stage.before, stage.after}) {
      const Interval range = range_of(question, k);
      span += std::abs(a) * std::max(std::abs(range.lower), std::abs(range.upper));
    }
    const double most = std::min(stage.balance.upper, std::max(span, stage.balance.lower));
    const double least = std::max(stage.balance.lower, std::min(-span, most));
    g.from -= most;
    if (most > least) g.steps.push_back({Stage::kNone, most - least, 0});
    std::ranges::sort(g.steps, {},
                      [](const Supply::Step& step) { return std::pair(step.slope, step.flow); });
    return true;
  }

  // The piece, as a function of a s.
  static Piece stretched(const Piece& piece, double a) {
    if (a == 0) return {0, 0, piece.value, 0};
    if (a > 0) return {a * piece.from, a * piece.to, piece.value, piece.slope / a};
    return {a * piece.to, a * piece.from, piece.at(piece.to), piece.slope / a};
  }

  // Two convex functions add up along their slopes in order. Lists the result by s'.
  static void convolve(const Piece& given, const Supply& g, double b, Interval range, double cost,
                       std::vector<Piece>& out) {
    double place = given.from + g.from;
    double value = given.value + g.value;
    const auto go = [&](double length, double slope) {
      Piece piece{place, place + length, value, slope};
      place += length;
      value += slope * length;
      if (b != 0) piece = stretched(piece, -1 / b);
      if (piece.to < range.lower - kReach || piece.from > range.upper + kReach) return;
      const double from = std::clamp(piece.from, range.lower, range.upper);
      out.push_back({from, std::clamp(piece.to, range.lower, range.upper),
                     piece.at(from) + cost * from, piece.slope + cost});
    };
    bool pending = given.to > given.from || g.steps.empty();
    for (const Supply::Step& step : g.steps) {
      if (pending && given.slope <= step.slope) {
        go(given.to - given.from, given.slope);
        pending = false;
      }
      go(step.length, step.slope);
    }
    if (pending) go(given.to - given.from, given.slope);
  }

  std::optional<Answer> solve(const Question& question, std::span<double> x) {
    thread_local std::vector<Piecewise> values;
    thread_local std::vector<Piece> pieces;
    values.resize(std::max(values.size(), stages_.size() + 1));
    values[0] = {{0, 0, 0, 0}};
    double dust = 0;
    for (const double cost : question.cost) dust += 1e-14 * std::abs(cost);
    Answer answer{kInfinity, false, 0, PricerKind::kChain};
    Supply g;
    for (std::size_t t = 0; t < stages_.size(); ++t) {
      const Stage& stage = stages_[t];
      const Interval range = range_of(question, stage.after.index);
      const double cost = stage.after.index == Stage::kNone ? 0 : question.cost[stage.after.index];
      pieces.clear();
      for (const Stage::Mode& mode : stage.modes) {
        if (range.lower > range.upper || !supply(question, stage, mode, x, g)) continue;
        for (const Piece& piece : values[t])
          convolve(stretched(piece, stage.before.coefficient), g, stage.after.coefficient, range,
                   cost, pieces);
      }
      values[t + 1] = lower_envelope(pieces, dust);
      answer.work += 600 + 120.0 * static_cast<double>(pieces.size());
      if (values[t + 1].empty()) return answer;
      if (values[t + 1].size() > kMostPieces) return std::nullopt;
    }
    for (std::size_t t = stages_.size(); t-- > 0;) {
      if (!retrace(question, stages_[t], values[t], x)) return std::nullopt;
    }
    answer.bound = values[stages_.size()][0].value - static_cast<double>(stages_.size()) * dust;
    answer.found = true;
    return answer;
  }

  // Given the state after the stage, sets the one before and the stage's own variables.
  bool retrace(const Question& question, const Stage& stage, const Piecewise& before,
               std::span<double> x) const {
    const double total =
        stage.after.index == Stage::kNone ? 0 : -stage.after.coefficient * x[stage.after.index];
    const Stage::Mode* best = nullptr;
    double least = kInfinity;
    double carried = 0;  // a s
    Supply g;
    for (const Stage::Mode& mode : stage.modes) {
      if (!supply(question, stage, mode, x, g)) continue;
      for (const Piece& own : before) {
        const Piece piece = stretched(own, stage.before.coefficient);
        // Each unit beyond the least comes from the piece or from g, whichever is cheaper.
        double left = total - piece.from - g.from;
        double value = piece.value + g.value;
        double taken = 0;
        const auto take = [&](double length, double slope) {
          const double amount = std::clamp(left, 0.0, length);
          left -= amount;
          value += slope * amount;
          return amount;
        };
        for (const Supply::Step& step : g.steps) {
          if (piece.slope <= step.slope)
            taken += take(std::max(0.0, piece.to - piece.from - taken), piece.slope);
          take(step.length, step.slope);
        }
        taken += take(std::max(0.0, piece.to - piece.from - taken), piece.slope);
        if (std::abs(left) > 100 * kReach || value >= least) continue;
        least = value;
        best = &mode;
        carried = piece.from + taken;
      }
    }
    if (!best) return false;
    supply(question, stage, *best, x, g);
    double left = total - carried - g.from;
    for (const auto& [flow, length, slope] : g.steps) {
      const double amount = left < 1e-15 ? 0 : std::min(left, length);
      left -= amount;
      if (flow != Stage::kNone)
        x[stage.flows[flow].index] += amount / stage.flows[flow].coefficient;
    }
    if (const auto [k, a] = stage.before; k != Stage::kNone)
      x[k] = std::abs(carried) < 1e-15 ? 0 : carried / a;
    return true;
  }

  const Program& program_;
  const PricerOptions& options_;
  std::vector<Stage> stages_;
  std::unique_ptr<Pricer> fallback_;
};

}  // namespace

std::unique_ptr<Pricer> make_chain_pricer(const Program& program, const PricerOptions& options) {
  // Without integers, a warm simplex is faster.
  if (std::ranges::count(program.integer, 1) == 0) return nullptr;
  std::optional<std::vector<Stage>> stages = find_chain(program);
  return stages ? std::make_unique<ChainPricer>(program, options, *std::move(stages)) : nullptr;
}

}  // namespace covey::fleet
