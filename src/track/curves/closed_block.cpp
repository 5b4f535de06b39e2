#include "track/curves/closed_block.h"

#include <cfloat>
#include <numeric>

#include "base/wide.h"
#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

constexpr std::size_t kWindow = ClosedForm::kWindow;
static_assert(kWindow == TreeSlots::kWindow);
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

}  // namespace

// Returns NaN if some value is not finite, and else 0.
template <bool kClears, class Count>
double ClosedBlock::run_window(Tile tile, Count n, const double* const* rows) {
  const double* last_prices = last_point_[0] + tile.first;
  const double* last_aggregates = last_point_[1] + tile.first;
  double* prices = point_[0] + tile.first;
  double* aggregates = point_[1] + tile.first;
  double* decisions = x_.data() + tile.first;
  const std::size_t stride = count_;
  const double tariff = newton::flag(form_.has_tariff());
  std::array<double, kStretch> checks{};
  const auto part = [&](std::size_t k, std::size_t j) {
    return Part(rows + ClosedForm::kWhole + ClosedForm::kParts * k, j);
  };
  const auto bare = [&](std::size_t j) {
    return Curve{rows[ClosedForm::kShare][j], rows[ClosedForm::kSlope][j], 0, 1,
                 rows[ClosedForm::kBend][j]};
  };
  // One loop for both stages would be a chain too long for the processor to overlap two.
  const auto run_stretch = [&](TreeSlots::Stretch slots, std::size_t first, auto lanes,
                               auto chained) {
    double* l = prices + first;
    double* s = aggregates + first;
    newton::each(lanes, [&](std::size_t i) {
      const std::size_t j = first + i;
      if constexpr (!kClears) return;
      Curve all = bare(j);
      for (std::size_t k = 0; k < n; ++k)
        part(k, j).answer(last_prices[j], last_aggregates[j], all);
      for (std::size_t c = 0; c < kWidth; ++c) all[c] += slots.parents(c, i) + slots.children(c, i);
      all[kSlope] = tariff != 0 ? bare(j)[kSlope] * all[kE] : all[kSlope];  // E then counts agents.
      const double inverse = 1 / (all[kE] * all[kE] + all[kB] * all[kD]);
      l[i] = (all[kD] * all[kUse] + all[kE] * all[kSlope]) * inverse;
      s[i] = (all[kE] * all[kUse] - all[kB] * all[kSlope]) * inverse;
    });
    newton::each(lanes, [&](std::size_t i) {
      const std::size_t j = first + i;
      Curve own = bare(j);
      double sum = l[i] + s[i];
      for (std::size_t k = 0; k < n; ++k) {
        const double x = part(k, j).answer(l[i], s[i], own);
        if constexpr (kClears) decisions[k * stride + j] = x;
        sum += x;
      }
      checks[i] += 0 * sum;
      for (std::size_t c = 0; c < kWidth; ++c) {
        const double above = slots.parents(c, i);
        const double below = slots.children(c, i);
        slots.parents(c, i) = own[c] + below;
        const double total = own[c] + (above + below);
        slots.children(c, i) = chained ? total - below : total;
      }
    });
  };
  slots_->serve(tile, [&](TreeSlots::Stretch slots, std::size_t j) {
    for (const double* row : {prices, aggregates, decisions}) TreeSlots::fetch_later(row + j);
    for (const double* row : {last_prices, last_aggregates}) TreeSlots::fetch_later(row + j);
    // Those are read a whole window at once.
    for (const ClosedForm::Column& column : form_.columns())
      TreeSlots::fetch_later(column.values + tile.first + j + kWindow);
    newton::with_count<kStretch>(std::min(kStretch, tile.count - j), [&](auto lanes) {
      slots.chained ? run_stretch(slots, j, lanes, std::true_type())
                    : run_stretch(slots, j, lanes, std::false_type());
    });
  });
  return std::reduce(checks.begin(), checks.end());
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
      checks_[first / kWindow] = run_window<kClears>(lanes, n, work.closed.rows.data());
    });
  }
  slots_->send(tile);
}

COVEY_WIDE void ClosedBlock::run_round(Tile tile, Workspace& work) {
  run_windows<true>(tile, work);
}

ClosedBlock::ClosedBlock(const Context& context, const ClosedForm& form, const Graph& graph,
                         const FirstTree& tree)
    : Block(context), form_(form), height_(tree.height), checks_((count_ + kWindow - 1) / kWindow) {
  const Costs& costs = context.costs;
  links_ = std::make_unique<Links>(
      graph, costs.roll, Links::Widths{kWidth, kWidth}, 0,
      [&](int a, int b) { return tree.joins(a, b) && !costs.roll.lane(b); });
  slots_ = std::make_unique<TreeSlots>(graph, tree, costs.roll, *links_);
  point_.assign(2, count_, 0);
  last_point_.assign(2, count_, 0);
  const Tile all{0, count_};
  Workspace work;
  costs.run(Output::kStart, {0, all}, x_, work.costs);
  context.sets.evaluate(0, all, work.sets, work.costs);
  context.sets.project(0, all, x_.data(), count_, work.sets);
  costs.run(Output::kShare, lanes(all), point_[1], count_, work.costs);
  run_windows<false>(all, work);
}

void ClosedBlock::compose(std::size_t /*lane*/, std::size_t link, std::span<double> message) const {
  std::ranges::copy(links_->own(link), message.begin());
}

void ClosedBlock::begin(const Round& round, Messages inbox) {
  Block::begin(round, inbox);
  slots_->turn();
  std::swap(point_, last_point_);
}

void ClosedBlock::advance(Tile tile, Workspace& work) { run_round(tile, work); }

Block::Trouble ClosedBlock::find_trouble(Tile tile) const {
  for (std::size_t first = tile.first; first < tile.first + tile.count; first += kWindow) {
    if (step_ > 0 && newton::finite(checks_[first / kWindow])) continue;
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

// Few rounds are asked for their residual, so it is worked out only now. The answer to a new cost
// at the last point is exact, and so no part of it.
Block::Condition ClosedBlock::condition() const {
  if (step_ == 0) return {.residual = 1};
  ClosedForm::Work work;
  form_.open(step_, work);
  double worst = 0;
  for (std::size_t lane = 0; lane < count_; ++lane) {
    const std::size_t j = lane % kWindow;
    if (j == 0) form_.evaluate({lane, std::min(kWindow, count_ - lane)}, work);
    const auto add = [&](double change, double size) {
      worst = greater(worst, std::abs(change) / (size + DBL_MIN));
    };
    double size = std::abs(point_[1][lane]);
    for (std::size_t k = 0; k < n_; ++k) {
      const Part at(&work.rows[ClosedForm::kWhole + ClosedForm::kParts * k], j);
      const double x = x_[k * count_ + lane];
      Curve unused{};
      add(x - at.answer(last_point_[0][lane], last_point_[1][lane], unused),
          lesser(at.max - at.min, std::abs(x) + at.least_size()));
      size += std::abs(at.a) * at.least_size();
    }
    add(point_[1][lane] - last_point_[1][lane], size);
  }
  return {.residual = CurveBlock::residual_of(worst, height_)};
}

void ClosedBlock::keep(Archive& archive, int /*format*/) {
  archive("step", step_).fixed("x", std::span(x_)).fixed("point", point_.values());
  archive.expect(step_ >= 0 && step_ < INT32_MAX / 2);
  archive.fixed("last", last_point_.values())("links", *links_)("slots", *slots_);
}

}  // namespace covey::tracking
