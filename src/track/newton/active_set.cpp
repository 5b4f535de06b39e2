// The primal-dual active-set method (Hintermüller, Ito and Kunisch 2002), from the constraints that
// bind at d = 0. Each pass holds the active ones as equalities, then adds all that are broken and
// drops all whose multipliers have the wrong sign. A pass that changes none refines the answer.
#include "base/wide.h"
#include "track/newton/quadratic_program.h"

namespace covey::newton {
namespace {

// All changes at once can cycle. After the first passes each is made only on the toss of a coin,
// which ends all of a long problem's cycles together. The most passes cost about as much as the
// interior point method.
constexpr int kBoldPasses = 6;
constexpr int kMostPasses = 40;
// These are relative to the units.
constexpr double kTouching = 1e-9;  // So near to a side, a constraint starts active.
constexpr double kBroken = 1e-13;
constexpr double kWrongSign = 1e-10;
constexpr double kRefined = 1e-9;  // The last pass's step.

// The same for every lane: the top bit of a hash, by MurmurHash3's multipliers.
bool toss(std::size_t constraint, int pass) {
  std::uint32_t bits = 0x85EBCA6B * static_cast<std::uint32_t>(constraint * kMostPasses + pass);
  bits = (bits ^ bits >> 13) * 0xC2B2AE35;
  return bits >> 31 != 0;
}

}  // namespace

template <class Count>
class QuadraticProgram::ActiveSet {
 public:
  ActiveSet(const QuadraticProgram& shape, Data& data, Count lanes)
      : shape_(shape),
        data_(data),
        lanes_(lanes),
        n_(shape.variables_),
        constraints_(n_ + shape.rows_) {}

  void run() {
    data_.solved.assign(lanes_, 0);
    data_.step.assign(n_, lanes_, 0);
    data_.multiplier.assign(constraints_, lanes_, 0);
    data_.sides.assign(constraints_, lanes_, 0);
    data_.numbers.assign(kNumbers, lanes_, 1);
    for (int pass = 0; pass < kMostPasses; ++pass) {
      shape_.measure_activity(data_);
      choose_sides(pass);
      bool changed = pass == 0;
      for (std::size_t j = 0; j < lanes_; ++j) {
        if (data_.numbers[kWishes][j] == 0 && data_.numbers[kLastStep][j] <= kRefined)
          data_.solved[j] = 1;
        changed = changed || data_.numbers[kChanges][j] != 0;
      }
      if (std::ranges::count(data_.solved, 0.0) == 0) return;
      if (changed) factor();
      correct();
    }
  }

 private:
  enum Number { kChanges, kWishes, kLastStep, kNumbers };

  // A constraint's side is 1 at its upper bound, −1 at its lower one, and 0 if it is free.
  void choose_sides(int pass) {
    const double broken = pass == 0 ? -kTouching : kBroken;
    double* changes = data_.numbers[kChanges];
    double* wishes = data_.numbers[kWishes];
    std::fill_n(changes, lanes_, 0);
    std::fill_n(wishes, lanes_, 0);
    for (std::size_t c = 0; c < constraints_; ++c) {
      const double waits = flag(pass >= kBoldPasses && toss(c, pass));
      // Among bounds alone, a variable that would cross its box by itself goes straight across.
      const double flips = flag(c < n_ && shape_.lone_.size() == shape_.rows_);
      const double* stiffness = data_.hessian[c < n_ ? c : 0];
      each(lanes_, [&](std::size_t j) {
        const double activity = data_.activity[c][j];
        const double margin = broken * (data_.unit[c][j] + std::abs(activity));
        const double entering = activity - data_.upper[c][j] > margin
                                    ? 1
                                    : -flag(data_.lower[c][j] - activity > margin);
        const double old = data_.sides[c][j];
        const double wrong =
            -old * data_.multiplier[c][j] * data_.unit[c][j] - kWrongSign * data_.fine_unit[j];
        const double room = data_.upper[c][j] - data_.lower[c][j];
        const double crosses = flips * flag(-old * data_.multiplier[c][j] > stiffness[j] * room);
        const double staying = wrong * room > 0 ? -old * crosses : old;
        const double chosen = old == 0 ? entering : staying;
        const double side = data_.sides[c][j] = data_.solved[j] + waits != 0 ? old : chosen;
        data_.multiplier[c][j] *= flag(side == old);
        changes[j] += std::abs(side - old);
        wishes[j] += std::abs(chosen - old);
      });
    }
  }

  void factor() {
    data_.weight.resize(constraints_, lanes_);
    for (std::size_t c = 0; c < constraints_; ++c) {
      each(lanes_, [&](std::size_t j) {
        data_.weight[c][j] = std::abs(data_.sides[c][j]) * kStiffest * data_.cost_unit[j] /
                             (data_.unit[c][j] * data_.unit[c][j]);
      });
    }
    shape_.factor(data_);
  }

  // A Newton step on the conditions for an optimum with the active constraints.
  void correct() {
    shape_.measure_stationarity(data_);
    LaneArray& gap = data_.activity;
    LaneArray& change = data_.change;
    change.resize(constraints_, lanes_);
    for (std::size_t c = 0; c < constraints_; ++c) {
      each(lanes_, [&](std::size_t j) {
        const double side = data_.sides[c][j];
        const double distance = (side > 0 ? data_.upper[c][j] : data_.lower[c][j]) - gap[c][j];
        change[c][j] = gap[c][j] = side != 0 ? distance : 0;
      });
    }
    for (std::size_t k = 0; k < n_; ++k)
      each(lanes_, [&](std::size_t j) {
        change[k][j] = data_.weight[k][j] * gap[k][j] - data_.residual[k][j];
      });
    shape_.system_.solve(data_.matrix, lanes_, change);
    double* last = data_.numbers[kLastStep];
    std::fill_n(last, lanes_, 0);
    const auto add = [&](double& value, double term, std::size_t j) {
      value += data_.solved[j] != 0 ? 0 : term;
    };
    for (std::size_t k = 0; k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        add(data_.step[k][j], change[k][j], j);
        last[j] += std::abs(change[k][j]) / (data_.unit[k][j] + std::abs(data_.step[k][j]));
        change[k][j] = data_.weight[k][j] * (change[k][j] - gap[k][j]);
      });
    }
    // Active constraints that contradict each other leave a gap that no step closes.
    for (std::size_t c = 0; c < constraints_; ++c) {
      each(lanes_, [&](std::size_t j) {
        add(data_.multiplier[c][j], std::abs(data_.sides[c][j]) * change[c][j], j);
        last[j] += std::abs(gap[c][j]) / data_.unit[c][j];
      });
    }
    each(lanes_, [&](std::size_t j) { last[j] /= static_cast<double>(constraints_); });
  }

  const QuadraticProgram& shape_;
  Data& data_;
  Count lanes_;
  std::size_t n_, constraints_;
};

COVEY_WIDE void QuadraticProgram::guess_active_set(Data& data) const {
  with_count<kFewLanes>(data.lanes, [&](auto lanes) { ActiveSet(*this, data, lanes).run(); });
}

}  // namespace covey::newton
