#include "track/curves/closed_block.h"

#include <bit>
#include <cfloat>

#include "base/wide.h"
#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

constexpr std::size_t kWindow = ClosedForm::kWindow;
constexpr std::size_t kStretch = TreeSlots::kStretch;
constexpr std::size_t kWidth = TreeSlots::kWidth;

enum Number { kUse, kSlope, kB, kE, kD };
using Curve = std::array<double, kWidth>;

// One decision of one agent.
struct Part {
  Part(const double* const* rows, std::size_t j)
      : give(rows[ClosedForm::kGive][j]),
        q(rows[ClosedForm::kLinear][j]),
        a(rows[ClosedForm::kGain][j]),
        b(rows[ClosedForm::kCross][j]),
        min(rows[ClosedForm::kMin][j]),
        max(rows[ClosedForm::kMax][j]) {}

  // Returns the best x at the point, and adds its terms to the curve there. With K = 1/h for a free
  // x and 0 for one at a bound, x = base − K (a l + b s), and so
  //
  //   use += a base,   slope += b base,   B += K a²,   E += K a b,   D −= K b².
  double answer(double l, double s, Curve& curve) const {
    const double free = -give * (q + a * l + b * s);
    const double x = lesser(greater(free, min), max);
    const double base = x == free ? -give * q : x;
    const double k = x == free ? give : 0;
    curve[kUse] += a * base;
    curve[kSlope] += b * base;
    curve[kB] += k * (a * a);
    curve[kE] += k * (a * b);
    curve[kD] -= k * (b * b);
    return x;
  }

  // A value counts as at least a share of its range: the box, or where that is far, the cost's own.
  double least_size() const {
    return CurveBlock::kLeastSize * lesser(max - min, std::abs(give * q));
  }

  double give, q, a, b, min, max;
};

// The bits of a size order as sizes do, with NaN above all, and their maximum vectorizes.
std::int64_t rank_of(double change, double size) {
  return std::bit_cast<std::int64_t>(std::abs(change / (size + DBL_MIN)));
}

}  // namespace

// Returns the worst residual.
template <bool kClears, class Count>
double ClosedBlock::run_window(Tile tile, Count n, const double* const* rows) {
  double* prices = point_[0] + tile.first;
  double* aggregates = point_[1] + tile.first;
  double* decisions = x_.data() + tile.first;
  const std::size_t stride = count_;
  const double tariff = newton::flag(form_.has_tariff());
  std::array<std::int64_t, kStretch> ranks{};
  const auto run_lane = [&](TreeSlots::Stretch slots, std::size_t first, std::size_t i) {
    const std::size_t j = first + i;
    std::int64_t worst = ranks[i];
    Curve above;
    Curve below;
    for (std::size_t c = 0; c < kWidth; ++c) {
      above[c] = slots.parents(c, i);
      below[c] = slots.children(c, i);
    }
    const auto part = [&](std::size_t k) {
      return Part(rows + ClosedForm::kWhole + ClosedForm::kParts * k, j);
    };
    const Curve bare{rows[ClosedForm::kShare][j], rows[ClosedForm::kSlope][j], 0, 1,
                     rows[ClosedForm::kBend][j]};
    const double last_l = prices[j];
    const double last_s = aggregates[j];
    Curve own = bare;
    for (std::size_t k = 0; k < n; ++k) part(k).answer(last_l, last_s, own);
    if constexpr (kClears) {
      Curve all;
      for (std::size_t c = 0; c < kWidth; ++c) all[c] = own[c] + (above[c] + below[c]);
      all[kSlope] = tariff != 0 ? bare[kSlope] * all[kE] : all[kSlope];  // E then counts agents.
      const double inverse = 1 / (all[kE] * all[kE] + all[kB] * all[kD]);
      const double l = prices[j] = (all[kD] * all[kUse] + all[kE] * all[kSlope]) * inverse;
      const double s = aggregates[j] = (all[kE] * all[kUse] - all[kB] * all[kSlope]) * inverse;
      // The answer to a new cost at the last point is exact, and so no part of the residual.
      Curve unused{};
      double size = std::abs(s);
      own = bare;
      for (std::size_t k = 0; k < n; ++k) {
        const Part at = part(k);
        const double x = decisions[k * stride + j] = at.answer(l, s, own);
        worst = std::max(worst, rank_of(x - at.answer(last_l, last_s, unused),
                                        lesser(at.max - at.min, std::abs(x) + at.least_size())));
        size += std::abs(at.a) * at.least_size();
      }
      worst = std::max(worst, rank_of(s - last_s, size));
    }
    ranks[i] = worst;
    const double chained = newton::flag(slots.chained);
    for (std::size_t c = 0; c < kWidth; ++c) {
      slots.parents(c, i) = own[c] + below[c];
      slots.children(c, i) = own[c] + (above[c] + below[c]) - chained * below[c];
    }
  };
  for (std::size_t j = 0; j < tile.count; j += kStretch) {
    for (const double* row : {prices, aggregates, decisions}) TreeSlots::fetch_later(row + j);
    // Those are read a whole window at once.
    for (const ClosedForm::Column& column : form_.columns())
      TreeSlots::fetch_later(column.values + tile.first + j + kWindow);
    slots_->serve(tile.first + j, [&](TreeSlots::Stretch slots) {
      newton::with_count<kStretch>(std::min(kStretch, tile.count - j), [&](auto lanes) {
        newton::each(lanes, [&](std::size_t i) { run_lane(slots, j, i); });
      });
    });
  }
  return std::bit_cast<double>(std::ranges::max(ranks));
}

// Without `kClears` it only sends the curves at the last point.
template <bool kClears>
void ClosedBlock::run_windows(Tile tile, Workspace& work) {
  form_.open(step_, work.closed);
  slots_->receive(tile);
  const std::size_t end = tile.first + tile.count;
  for (std::size_t first = tile.first; first < end; first += kWindow) {
    const Tile lanes{first, std::min(kWindow, end - first)};
    form_.evaluate(lanes, work.closed);
    newton::with_count<1>(n_, [&](auto n) {
      residuals_[first / kWindow] = run_window<kClears>(lanes, n, work.closed.rows.data());
    });
  }
  slots_->send(tile);
}

COVEY_WIDE void ClosedBlock::run_round(Tile tile, Workspace& work) {
  run_windows<true>(tile, work);
}

ClosedBlock::ClosedBlock(const Context& context, const ClosedForm& form, const Graph& graph,
                         const FirstTree& tree)
    : Block(context),
      form_(form),
      height_(tree.height),
      residuals_((count_ + kWindow - 1) / kWindow) {
  const Costs& costs = context.costs;
  links_ = std::make_unique<Links>(
      graph, costs.roll, Links::Widths{kWidth, kWidth}, 0,
      [&](int a, int b) { return tree.joins(a, b) && !costs.roll.lane(b); });
  slots_ = std::make_unique<TreeSlots>(graph, tree, costs.roll, *links_);
  point_.assign(2, count_, 0);
  const Tile all{0, count_};
  Workspace work;
  costs.run(Output::kStart, {0, all}, x_, work.costs);
  context.sets.evaluate(0, all, work.sets, work.costs);
  context.sets.project(0, all, x_.data(), count_, work.sets);
  costs.run(Output::kShare, lanes(all), point_[1], count_, work.costs);
  run_windows<false>(all, work);
  std::ranges::fill(residuals_, 1);
}

void ClosedBlock::compose(std::size_t /*lane*/, std::size_t link, std::span<double> message) const {
  std::ranges::copy(links_->own(link), message.begin());
}

void ClosedBlock::begin(const Round& round, Messages inbox) {
  Block::begin(round, inbox);
  slots_->turn();
}

void ClosedBlock::advance(Tile tile, Workspace& work) { run_round(tile, work); }

Block::Trouble ClosedBlock::find_trouble(Tile tile) const {
  for (std::size_t first = tile.first; first < tile.first + tile.count; first += kWindow) {
    if (step_ > 0 && newton::finite(residuals_[first / kWindow])) continue;
    for (std::size_t lane = first; lane < std::min(first + kWindow, count_); ++lane) {
      bool finite = newton::finite(point_[0][lane]) && newton::finite(point_[1][lane]);
      for (std::size_t k = 0; k < n_; ++k) finite = finite && newton::finite(x_[k * count_ + lane]);
      if (!finite) return {context_.costs.roll.numbers[lane]};
    }
  }
  return {};
}

Lanes ClosedBlock::lanes(Tile tile) const {
  return {
      step_, tile, count_, x_.data() + tile.first, point_[1] + tile.first, point_[0] + tile.first};
}

Block::Condition ClosedBlock::condition() const {
  return {.residual = CurveBlock::residual_of(std::ranges::max(residuals_), height_)};
}

void ClosedBlock::keep(Archive& archive, int /*format*/) {
  archive("step", step_).fixed("x", std::span(x_)).fixed("point", point_.values());
  archive.expect(step_ >= 0 && step_ < INT32_MAX / 2);
  archive.fixed("residuals", std::span(residuals_))("links", *links_)("slots", *slots_);
}

}  // namespace covey::tracking
