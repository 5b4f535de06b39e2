// Mehrotra's predictor and corrector, from an infeasible start. A side of a constraint, with the
// activity a and the sign ±, has a slack s = ±(a − bound) and a multiplier y. With δ a tiny
// compliance, each Newton step solves
//
//   ±Δa + δΔy − Δs = −r,   yΔs + sΔy = c,   so that   Δy = (c − y r ∓ yΔa) / (s + δy),
//
// where r is the slack's error and c the change that is wanted in s·y.
#include "base/wide.h"
#include "track/newton/quadratic_program.h"

namespace covey::newton {
namespace {

constexpr int kMostIterations = 60;  // A few times as many as a feasible problem needs.
constexpr double kFirstSlack = 0.1;  // Of a constraint's unit, and of the cost's for s·y.
constexpr double kNearest = 0.9995;  // The share of the way to the boundary that a step may go.
constexpr double kGap = 1e-13;       // On the mean of s·y, over the fine unit.
constexpr double kError = 1e-12;     // On the slacks' errors, over their units.
constexpr double kRough = 1e-7;      // Both of those, for a lane that runs out of iterations.
constexpr double kHopeless = 1e14;   // A multiplier so far above its unit means infeasible.

}  // namespace

class QuadraticProgram::InteriorPoint {
 public:
  InteriorPoint(const QuadraticProgram& shape, Data& data)
      : shape_(shape),
        data_(data),
        lanes_(data.lanes),
        n_(shape.variables_),
        constraints_(n_ + shape.rows_) {}

  COVEY_WIDE void run() {
    start();
    for (int iteration = 0; measure(iteration); ++iteration) {
      weigh();
      shape_.factor(data_);
      each(lanes_, [&](std::size_t j) { number(kTarget)[j] = 0; });
      find_direction(0);
      aim();
      find_direction(1);
      advance();
    }
  }

 private:
  enum Field { kOn, kSlack, kDual, kSlackError, kInverse, kPush, kSlackStep, kDualStep, kFields };
  enum Number { kOpen, kSides, kMean, kWorst, kLargest, kLeft, kTarget, kReach, kNumbers };

  struct Side {
    std::size_t constraint;
    double sign;
    const double* bound;
    double *on, *s, *y, *error, *inverse, *push, *ds, *dy;
  };

  double* number(Number which) { return data_.numbers[which]; }
  double compliance(std::size_t c, std::size_t j) const {
    return data_.unit[c][j] * data_.unit[c][j] / (kStiffest * data_.cost_unit[j]);
  }

  template <class Work>
  void each_side(Work work) {
    for (std::size_t k = 0; k < data_.live.size(); ++k) {
      const std::size_t c = data_.live[k] / 2;
      const bool low = data_.live[k] % 2 == 0;
      const auto at = [&](Field field) { return data_.sides[k * kFields + field]; };
      const Side side{c,
                      low ? 1.0 : -1.0,
                      low ? data_.lower[c] : data_.upper[c],
                      at(kOn),
                      at(kSlack),
                      at(kDual),
                      at(kSlackError),
                      at(kInverse),
                      at(kPush),
                      at(kSlackStep),
                      at(kDualStep)};
      each(lanes_, [&](std::size_t j) { work(side, j); });
    }
  }

  void start() {
    data_.live.clear();
    for (std::size_t k = 0; k < 2 * constraints_; ++k) {
      const double* bound = k % 2 == 0 ? data_.lower[k / 2] : data_.upper[k / 2];
      if (std::any_of(bound, bound + lanes_, finite)) data_.live.push_back(k);
    }
    data_.sides.assign(data_.live.size() * kFields, lanes_, 0);
    data_.numbers.assign(kNumbers, lanes_, 0);
    data_.step.assign(n_, lanes_, 0);
    each(lanes_, [&](std::size_t j) { number(kLeft)[j] = 1; });
    each(lanes_, [&](std::size_t j) { number(kOpen)[j] = 1 - data_.solved[j]; });
    each_side([&](const Side& side, auto j) {
      const double on = side.on[j] = flag(finite(side.bound[j]));
      const double slack =
          greater(std::abs(side.bound[j]), kFirstSlack * data_.unit[side.constraint][j]);
      side.s[j] = on != 0 ? slack : 1;
      side.y[j] = on * kFirstSlack * data_.cost_unit[j] / side.s[j];
      number(kSides)[j] += on;
    });
  }

  // Finds the residuals, and closes the lanes that are done. False once all are.
  bool measure(int iteration) {
    shape_.measure_activity(data_);
    const LaneArray& activity = data_.activity;
    data_.multiplier.assign(constraints_, lanes_, 0);
    each(lanes_,
         [&](std::size_t j) { number(kMean)[j] = number(kWorst)[j] = number(kLargest)[j] = 0; });
    each_side([&](const Side& side, auto j) {
      const std::size_t c = side.constraint;
      const double error = side.sign * (activity[c][j] - side.bound[j]) - side.s[j];
      side.error[j] = side.on[j] != 0 ? error : 0;
      data_.multiplier[c][j] -= side.sign * side.y[j];
      number(kMean)[j] += side.s[j] * side.y[j];
      const double size = data_.unit[c][j] + std::abs(activity[c][j]) + side.s[j];
      number(kWorst)[j] = greater(number(kWorst)[j], std::abs(side.error[j]) / size);
      number(kLargest)[j] = greater(number(kLargest)[j], side.y[j] * data_.unit[c][j]);
    });
    bool open = false;
    for (std::size_t j = 0; j < lanes_; ++j) {
      const double mean = number(kMean)[j] /= greater(1, number(kSides)[j]);
      if (number(kOpen)[j] == 0) continue;
      const double error = greater(number(kWorst)[j], number(kLeft)[j]);
      data_.solved[j] = flag(mean <= kRough * data_.cost_unit[j] && error <= kRough);
      const bool done = mean <= kGap * data_.fine_unit[j] && error <= kError;
      const bool hopeless = !(number(kLargest)[j] < kHopeless * data_.cost_unit[j] && finite(mean));
      number(kOpen)[j] = flag(!done && !hopeless && iteration < kMostIterations);
      open = open || number(kOpen)[j] != 0;
    }
    if (open) shape_.measure_stationarity(data_);
    return open;
  }

  void weigh() {
    data_.weight.assign(constraints_, lanes_, 0);
    each_side([&](const Side& side, auto j) {
      side.inverse[j] = 1 / (side.s[j] + compliance(side.constraint, j) * side.y[j]);
      data_.weight[side.constraint][j] += side.y[j] * side.inverse[j];
    });
  }

  // `correction` is 1 to allow for the last direction's product Δs·Δy. It leaves in kReach the
  // inverse of the longest step that keeps s and y positive.
  void find_direction(double correction) {
    LaneArray& push = data_.activity;
    LaneArray& change = data_.change;
    push.assign(constraints_, lanes_, 0);
    change.resize(constraints_, lanes_);
    each_side([&](const Side& side, auto j) {
      const double wanted = side.on[j] * number(kTarget)[j] - side.s[j] * side.y[j] -
                            correction * side.ds[j] * side.dy[j];
      side.push[j] = (wanted - side.y[j] * side.error[j]) * side.inverse[j];
      side.ds[j] = wanted;
      push[side.constraint][j] += side.sign * side.push[j];
    });
    for (std::size_t k = 0; k < n_; ++k)
      each(lanes_, [&](std::size_t j) { change[k][j] = push[k][j] - data_.residual[k][j]; });
    for (std::size_t c = n_; c < constraints_; ++c)
      each(lanes_, [&](std::size_t j) { change[c][j] = push[c][j] / data_.weight[c][j]; });
    shape_.system_.solve(data_.matrix, lanes_, change);
    for (std::size_t c = n_; c < constraints_; ++c)
      each(lanes_,
           [&](std::size_t j) { change[c][j] = (change[c][j] + push[c][j]) / data_.weight[c][j]; });
    each(lanes_, [&](std::size_t j) { number(kReach)[j] = 0; });
    each_side([&](const Side& side, auto j) {
      const double y = side.y[j] + (1 - side.on[j]);
      const double share =
          (side.push[j] - side.y[j] * side.inverse[j] * side.sign * change[side.constraint][j]) / y;
      const double slack_share = side.ds[j] / (side.s[j] * y) - share;
      side.dy[j] = share * y;
      side.ds[j] = slack_share * side.s[j];
      number(kReach)[j] = greater(number(kReach)[j], greater(-share, -slack_share));
    });
  }

  // The further the predictor gets, the less the corrector is pulled to the centre.
  void aim() {
    each(lanes_, [&](std::size_t j) { number(kReach)[j] = 1 / greater(1, number(kReach)[j]); });
    each_side([&](const Side& side, auto j) {
      const double length = number(kReach)[j];
      number(kTarget)[j] += (side.s[j] + length * side.ds[j]) * (side.y[j] + length * side.dy[j]);
    });
    each(lanes_, [&](std::size_t j) {
      const double mean = number(kMean)[j];
      const double share = lesser(1, number(kTarget)[j] / (number(kSides)[j] * mean));
      number(kTarget)[j] = share * share * share * mean;
    });
    // After a short predictor its product is a poor guide, and could make the steps cycle.
    each_side([&](const Side& side, auto j) { side.ds[j] *= number(kReach)[j]; });
  }

  void advance() {
    double* length = number(kReach);
    const double* open = number(kOpen);
    each(lanes_, [&](std::size_t j) {
      length[j] = lesser(1, kNearest / length[j]);
      number(kLeft)[j] *= 1 - length[j];
    });
    const auto move = [&](double& value, double step, std::size_t j) {
      const double moved = value + length[j] * step;
      value = open[j] != 0 ? moved : value;
    };
    each_side([&](const Side& side, auto j) {
      move(side.s[j], side.ds[j], j);
      move(side.y[j], side.dy[j], j);
    });
    for (std::size_t k = 0; k < n_; ++k)
      each(lanes_, [&](std::size_t j) { move(data_.step[k][j], data_.change[k][j], j); });
  }

  const QuadraticProgram& shape_;
  Data& data_;
  std::size_t lanes_, n_, constraints_;
};

void QuadraticProgram::follow_central_path(Data& data) const { InteriorPoint(*this, data).run(); }

}  // namespace covey::newton
