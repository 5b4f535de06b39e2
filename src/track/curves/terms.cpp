#include "track/curves/terms.h"

#include "track/algorithm/workspace.h"

namespace covey::tracking {
namespace {

// Until a person has said anything, the known cost may move a decision by this share of its box.
constexpr double kUnratedMove = 0.1;
constexpr double kFarEdge = 100;  // Where a box is open, its edge counts as so many extents away.
// Second derivatives are differences of slopes over this share of a width.
constexpr double kDifference = 1e-4;
constexpr double kShortestTelling = 1e-6;  // A shorter move, in widths, says nothing of curvature.
constexpr int kMostRetreats = 40;          // Each halves a move to where a function is undefined.

}  // namespace

Terms::Terms(const Context& context, const LocalProblem& local)
    : context_(context), local_(local), n_(context.costs.n), size_(n_ + context.costs.m) {
  const std::size_t agents = context.costs.agents;
  values_.assign(local.terms, agents, 0);
  if (!local.learned.entries.empty()) trusted_.assign(2 * size_, agents, 0);
  if (local.function.entries.empty()) return;
  widths_.assign(size_, agents, 1);
  damping_.resize(agents);
}

void Terms::learn(const Lanes& now, People& people, Workspace& work) {
  const double weight = context_.asking.user.weight.value_or(1);
  const Expansion& learned = local_.learned;
  learn::Shape& shape = work.shape;
  work.point.resize(size_);
  for (std::size_t j = 0; j < now.agents.count; ++j) {
    const std::size_t agent = now.agents.first + j;
    for (std::size_t k = 0; k < size_; ++k) work.point[k] = now.coordinate(n_, k, j);
    people.describe(agent, work.point, shape);
    values_[local_.wish][agent] = shape.wish;
    values_[local_.wish + 1][agent] = weight * shape.firmness;
    for (std::size_t k = 0; k < n_; ++k) values_[local_.hold + k][agent] = 0;
    if (learned.entries.empty()) continue;
    const bool fitted = !shape.slopes.empty();
    for (std::size_t k = 0; k < size_; ++k) {
      values_[learned.anchor + k][agent] = work.point[k];
      values_[learned.slope + k][agent] = fitted ? weight * shape.slopes[k] : 0;
    }
    for (std::size_t e = 0; e < learned.entries.size(); ++e)
      values_[learned.bend + e][agent] = fitted ? weight * shape.bends[e] : 0;
    for (std::size_t k = 0; k < size_; ++k) {
      trusted_[k][agent] = fitted ? shape.least[k] : -kInfinity;
      trusted_[size_ + k][agent] = fitted ? shape.most[k] : kInfinity;
    }
  }
  hold_near_start(now, people, work);
}

// Where the known cost alone would take a decision to the edge of its box, a spring stands in for
// the person until their ratings say something.
void Terms::hold_near_start(const Lanes& now, const People& people, Workspace& work) {
  const Costs& costs = context_.costs;
  const Tile tile = now.agents;
  bool waiting = false;
  for (std::size_t agent = tile.first; agent < tile.first + tile.count; ++agent)
    waiting = waiting || people.is_unknown(agent);
  if (!waiting) return;
  std::vector<double> s;
  const auto slopes_at = [&](const std::vector<double>& x) {
    std::vector<double> slopes;
    costs.run(Output::kShare, {now.step, tile, tile.count, x.data()}, s, work.costs);
    costs.run(Output::kKnownGradient, {now.step, tile, tile.count, x.data(), s.data()},
              work.results, work.costs);
    costs.run(Output::kPull,
              {now.step, tile, tile.count, x.data(), s.data(), work.results.data() + x.size()},
              slopes, work.costs);
    for (std::size_t at = 0; at < x.size(); ++at) slopes[at] += work.results[at];
    return slopes;
  };
  std::vector<double> x;
  costs.run(Output::kStart, {0, tile}, x, work.costs);
  context_.sets.evaluate(now.step, tile, work.sets, work.costs, Output::kBox);
  const std::vector<double>& box = work.sets.shapes;
  std::vector<double> widths(x.size());
  for (std::size_t at = 0; at < x.size(); ++at) {
    x[at] = std::min(std::max(x[at], box[at]), box[x.size() + at]);
    widths[at] = extent(x[at], box[at], box[x.size() + at]);
  }
  const std::vector<double> pulls = slopes_at(x);
  for (std::size_t at = 0; at < x.size(); ++at)
    x[at] = std::min(std::max(x[at] - std::copysign(kFarEdge * widths[at], pulls[at]), box[at]),
                     box[x.size() + at]);
  const std::vector<double> at_edge = slopes_at(x);
  for (std::size_t at = 0; at < x.size(); ++at) {
    const std::size_t k = at / tile.count;
    const std::size_t agent = tile.first + at % tile.count;
    const bool concerns = context_.asking.fits_quadratic() || k == costs.about;
    if (concerns && people.is_unknown(agent) && pulls[at] * at_edge[at] > 0)
      values_[local_.hold + k][agent] = std::abs(pulls[at]) / (kUnratedMove * widths[at]);
  }
}

void Terms::confine(Tile tile, newton::Task& task) const {
  for (std::size_t k = 0; !local_.learned.entries.empty() && k < n_; ++k) {
    for (std::size_t j = 0; j < tile.count; ++j) {
      const double lower = task.lower[k][j];
      const double upper = task.upper[k][j];
      task.lower[k][j] = std::min(std::max(trusted_[k][tile.first + j], lower), upper);
      task.upper[k][j] = std::min(std::max(trusted_[size_ + k][tile.first + j], lower), upper);
    }
  }
}

void Terms::shorten(Tile tile, const newton::LaneArray& last, newton::LaneArray& point) const {
  const std::size_t m = size_ - n_;
  for (std::size_t j = 0; !local_.learned.entries.empty() && j < tile.count; ++j) {
    const std::size_t agent = tile.first + j;
    double share = 1;
    for (std::size_t k = 0; k < m; ++k) {
      const double move = point[m + k][j] - last[m + k][agent];
      const double room = trusted_[(move > 0 ? size_ : 0) + n_ + k][agent] - last[m + k][agent];
      if (move != 0) share = std::min(share, std::max(0.0, room / move));
    }
    for (std::size_t k = 0; share < 1 && k < 2 * m; ++k)
      point[k][j] = std::lerp(last[k][agent], point[k][j], share);
  }
}

void Terms::differentiate(int step, Tile tile, const std::vector<double>& point,
                          std::vector<double>& slopes, Workspace& work) const {
  context_.costs.run_functions(
      context_.asking.user.learner == Learner::kExact,
      {step, tile, tile.count, point.data(), point.data() + n_ * tile.count}, slopes, work.costs);
}

void Terms::expand_functions(const Lanes& at, const newton::LaneArray& ranges, Workspace& work) {
  const Expansion& function = local_.function;
  const Tile tile = at.agents;
  context_.sets.evaluate(at.step, tile, work.sets, work.costs, Output::kBox);
  const std::vector<double>& box = work.sets.shapes;
  std::vector<double>& point = work.next;
  std::vector<double>& shifts = work.moves;
  point.resize(size_ * tile.count);
  shifts.resize(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    const std::size_t k = i / tile.count;
    const std::size_t agent = tile.first + i % tile.count;
    const double value = values_[function.anchor + k][agent] = point[i] =
        at.coordinate(n_, k, i % tile.count);
    const double upper = k < n_ ? box[n_ * tile.count + i] : kInfinity;
    const double width = widths_[k][agent] =
        k < n_ ? extent(value, box[i], upper) : extent(value, 0, ranges[k - n_][agent]);
    shifts[i] = kDifference * (value + kDifference * width <= upper ? width : -width);
  }
  differentiate(at.step, tile, point, work.slopes, work);
  for (std::size_t k = 0; k < size_; ++k) {
    const std::size_t row = k * tile.count;
    std::copy_n(&work.slopes[row], tile.count, values_[function.slope + k] + tile.first);
    for (std::size_t j = 0; j < tile.count; ++j) point[row + j] += shifts[row + j];
    differentiate(at.step, tile, point, work.results, work);
    std::copy_n(values_[function.anchor + k] + tile.first, tile.count, &point[row]);
    for (std::size_t i = 0; i < row + tile.count; ++i) {
      const std::size_t agent = tile.first + i % tile.count;
      const double bend = (work.results[i] - work.slopes[i]) / shifts[row + i % tile.count];
      const double damping =
          i >= row ? damping_[agent] / (widths_[k][agent] * widths_[k][agent]) : 0;
      values_[function.bend + k * (k + 1) / 2 + i / tile.count][agent] =
          (std::isfinite(bend) ? bend : 0) + damping;
    }
  }
}

void Terms::check_functions(int step, Tile tile, double* x, double* s, Workspace& work) {
  const Expansion& function = local_.function;
  const auto coordinate = [&](std::size_t k, std::size_t j) -> double& {
    return k < n_ ? x[k * context_.costs.agents + j] : s[(k - n_) * context_.costs.agents + j];
  };
  const auto anchor = [&](std::size_t k, std::size_t j) {
    return values_[function.anchor + k][tile.first + j];
  };
  std::vector<double>& point = work.next;
  point.resize(size_ * tile.count);
  bool undefined = true;
  for (int retreat = 0; undefined && retreat < kMostRetreats; ++retreat) {
    for (std::size_t i = 0; i < point.size(); ++i)
      point[i] = coordinate(i / tile.count, i % tile.count);
    differentiate(step, tile, point, work.slopes, work);
    undefined = false;
    for (std::size_t j = 0; j < tile.count; ++j) {
      double sum = 0;
      for (std::size_t k = 0; k < size_; ++k) sum += work.slopes[k * tile.count + j];
      for (std::size_t k = 0; !std::isfinite(sum) && k < size_; ++k)
        coordinate(k, j) = (coordinate(k, j) + anchor(k, j)) / 2;
      undefined = undefined || !std::isfinite(sum);
    }
  }
  for (std::size_t j = 0; j < tile.count; ++j) {
    const std::size_t agent = tile.first + j;
    const auto move = [&](std::size_t k) { return coordinate(k, j) - anchor(k, j); };
    double surprise = 0;  // The move times the change of slope that the expansion missed.
    double square = 0;
    for (std::size_t k = 0; k < size_; ++k) {
      surprise += move(k) * (work.slopes[k * tile.count + j] - values_[function.slope + k][agent]);
      square += std::pow(move(k) / widths_[k][agent], 2);
    }
    for (std::size_t e = function.bend; const auto [row, column] : function.entries)
      surprise -= (row == column ? 1 : 2) * move(row) * move(column) * values_[e++][agent];
    const double needed =
        square > kShortestTelling * kShortestTelling ? damping_[agent] + surprise / square : 0;
    damping_[agent] = std::max(damping_[agent] / 2, needed);
  }
}

void Terms::keep(Archive& archive) {
  archive.fixed("values", values_.values()).fixed("trusted", trusted_.values());
  archive.fixed("damping", std::span(damping_));
}

}  // namespace covey::tracking
