#include "track/newton/minimizer.h"

#include "base/wide.h"

namespace covey::newton {
namespace {

// Each solve starts from the last answer, and the next round goes on from an unfinished one.
constexpr int kMostIterations = 25;
constexpr int kMostBacktracks = 40;  // Each by the factor kBacktrack, down to a double's digits.
constexpr double kBacktrack = 0.4;
constexpr double kSufficient = 1e-4;  // Armijo's share of the promised decrease.
constexpr double kRounding = 1e-13;   // Of the objective, relative to its size.
// A Newton step this short, in its units, leaves an error of about its square.
constexpr double kLastStep = 1e-6;
constexpr double kOnBound = 1e-11;   // So close to a bound, in its units, a variable is put on it.
constexpr double kLeastUnit = 1e-6;  // Of a variable's width, or of the largest cost unit.
constexpr double kFarthest = 1e7;    // A Newton step of more widths is that of a linear objective.
// A variable is flat if crossing its width changes its slope by less than this share of the forces
// on it. It is then pulled to its centre, as if that changed the slope by the share kProximal.
constexpr double kFlat = 0.003;
constexpr double kProximal = 0.3;
// A variable is far off at kRunaway widths from its centre. It is coming to rest there if its last
// step was under the share kSlowing of that way, and no bound is as near as that.
constexpr double kRunaway = 4;
constexpr double kSlowing = 0.1;
// The least curvature of any variable, in its units. It only keeps the matrices regular.
constexpr double kLeastCurvature = 1e-8;
constexpr double kLeastPivot = 1e-11;  // Of the diagonal: less is rounding.
// A curvature that can fade is gone once its span changes the slope by less than this share.
constexpr double kFaded = 1e-6;
// The share of a kink's slope that passes to its idle branch, so that kinks there have a sign too.
constexpr double kIdleBranch = 1e-6;

}  // namespace

// A lane that is done keeps its point and duals, so further iterations repeat its last exactly.
template <class Count>
class Minimizer::Search {
 public:
  Search(const Minimizer& shape, Task& task, Count lanes)
      : shape_(shape),
        task_(task),
        qp_(task.qp),
        lanes_(lanes),
        n_(shape.n_),
        variables_(shape.variables_),
        curved_(flag(!shape.quadratic_)),
        faded_(shape.piecewise_quadratic_ ? 0 : kFaded) {}

  void run() {
    start();
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      expand();
      measure_forces();
      if (iteration == 0 && task_.proximal) choose_pulls();
      convexify();
      bound_step();
      shape_.qp_.solve(qp_);
      search_line();
      if (!move()) break;
    }
  }

  // After run(). Where an objective's slope levels off, a price a little too high leaves it no
  // least value. So a lane that is far off has run away, unless it was at rest, and then a change
  // of its own cost has led it to a new rest.
  bool find_runaways() {
    const double repriced = flag(task_.repriced);
    for (std::size_t k = 0; k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        const double x = task_.x[k][j];
        const double way = std::abs(x - task_.centre[k][j]);
        const double far = flag(way > kRunaway * task_.width[k][j]) * flag(task_.pull[k][j] == 0);
        const double rested = (1 - repriced) * flag(task_.start[k][j] == task_.centre[k][j]);
        const double room = lesser(x - task_.lower[k][j], task_.upper[k][j] - x);
        const double rests = task_.solved[j] * flag(std::abs(qp_.step[k][j]) < kSlowing * way) *
                             flag(room > kSlowing * way);
        task_.runaway[j] = greater(task_.runaway[j], far * (1 - rested * rests));
      });
    }
    return any(task_.runaway);
  }

 private:
  enum Number {
    kOpen,
    kStake,
    kDamped,
    kExcess,
    kLength,
    kSize,
    kPromise,
    kSeeking,
    kCost,
    kTrialCost,
    kFallen,
    kNumbers
  };
  enum Value { kObjective, kSteepness, kKinks };

  double* number(Number which) { return task_.numbers[which]; }
  const double* row_value(std::size_t r) const {
    return task_.first[variables_ + shape_.passive_ + r];
  }
  const double* slope(std::size_t e) const { return row_value(shape_.rows_ + e); }

  void evaluate(const formula::Program& program, const LaneArray& at, LaneArray& results) {
    for (std::size_t k = 0; k < variables_; ++k) task_.inputs[shape_.variable_inputs_[k]] = {at[k]};
    results.resize(program.outputs(), lanes_);
    program.run(task_.inputs, lanes_, results[0], lanes_, task_.scratch);
  }

  void start() {
    qp_.lanes = lanes_;
    task_.inputs.resize(shape_.inputs_);
    task_.numbers.assign(kNumbers, lanes_, 0);
    task_.duals.assign(shape_.rows_, lanes_, 0);
    task_.pull.assign(n_, lanes_, 0);
    task_.point.resize(variables_, lanes_);
    task_.trial.resize(variables_, lanes_);
    task_.solved.assign(lanes_, 1);
    task_.undefined.assign(lanes_, 0);
    task_.concave.assign(lanes_, 0);
    for (std::size_t r = 0; r < shape_.rows_; ++r)
      task_.inputs[shape_.dual_inputs_[r]] = {task_.duals[r]};
    each(lanes_, [&](std::size_t j) { number(kOpen)[j] = 1; });
    for (std::size_t k = 0; k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        task_.point[k][j] = task_.x[k][j] =
            lesser(greater(task_.x[k][j], task_.lower[k][j]), task_.upper[k][j]);
      });
    }
  }

  // The values and derivatives at the point.
  void expand() {
    evaluate(shape_.values_, task_.point, task_.values);
    std::copy_n(task_.values[kKinks], (variables_ - n_) * lanes_, task_.point[n_]);
    evaluate(shape_.first_, task_.point, task_.first);
    each(lanes_, [&](std::size_t j) {
      number(kCost)[j] = task_.values[kObjective][j] + task_.values[kSteepness][j];
    });
    qp_.gradient.resize(variables_, lanes_);
    std::copy_n(task_.first[0], variables_ * lanes_, qp_.gradient[0]);
    qp_.jacobian.resize(jacobian().size(), lanes_);
    std::copy_n(slope(0), jacobian().size() * lanes_, qp_.jacobian[0]);
    each(lanes_, [&](std::size_t j) { task_.undefined[j] = flag(!finite(number(kCost)[j])); });
    weigh_kinks();
    evaluate(shape_.second_, task_.point, task_.second);
    // A norm has no second derivative at zero.
    double* second = task_.second[0];
    each(shape_.second_.outputs() * lanes_,
         [&](auto at) { second[at] = finite(second[at]) ? second[at] : 0; });
    qp_.hessian.resize(shape_.mixed_start(), lanes_);
    std::copy_n(second, shape_.mixed_start() * lanes_, qp_.hessian[0]);
  }

  const std::vector<Entry>& jacobian() const { return shape_.qp_.jacobian(); }

  // The chain rule, from the outermost kink in: each passes its slope to its branches' duals.
  void weigh_kinks() {
    LaneArray& total = task_.force;
    total = qp_.gradient;
    std::size_t e = jacobian().size();
    for (std::size_t kink = shape_.signs_.size(); kink-- > 0;) {
      const std::size_t r = shape_.own_rows_ + 2 * kink;
      each(lanes_, [&](std::size_t j) {
        const double dual = shape_.signs_[kink] * total[n_ + kink][j];
        const double share = row_value(r)[j] >= row_value(r + 1)[j] ? 1 - kIdleBranch : kIdleBranch;
        task_.duals[r][j] = share * dual;
        task_.duals[r + 1][j] = (1 - share) * dual;
      });
      for (; e > 0 && jacobian()[e - 1].row >= r; --e) {
        const Entry at = jacobian()[e - 1];
        each(lanes_, [&](std::size_t j) {
          total[at.column][j] += task_.duals[at.row][j] * slope(e - 1)[j];
        });
      }
    }
  }

  // Sets the sizes of the rows and the kinks from those of the stated variables.
  void propagate(LaneArray& sizes) {
    std::fill_n(sizes[n_], (variables_ - n_ + shape_.rows_) * lanes_, 0);
    std::size_t e = 0;
    const auto add_rows = [&](std::size_t end) {
      for (; e < jacobian().size() && jacobian()[e].row < end; ++e) {
        const Entry at = jacobian()[e];
        each(lanes_, [&](std::size_t j) {
          sizes[variables_ + at.row][j] += std::abs(slope(e)[j]) * sizes[at.column][j];
        });
      }
    };
    add_rows(shape_.own_rows_);
    for (std::size_t kink = 0; kink < shape_.signs_.size(); ++kink) {
      const std::size_t r = shape_.own_rows_ + 2 * kink;
      add_rows(r + 2);
      double* a = sizes[variables_ + r];
      double* b = sizes[variables_ + r + 1];
      each(lanes_, [&](std::size_t j) {
        const double size =
            greater(greater(a[j], b[j]), kLeastUnit * std::abs(task_.point[n_ + kink][j]));
        sizes[n_ + kink][j] = a[j] = b[j] = size > 0 ? size : 1;
      });
    }
    double* rows = sizes[variables_];
    each(shape_.own_rows_ * lanes_, [&](auto at) { rows[at] = rows[at] > 0 ? rows[at] : 1; });
  }

  void measure_spans() {
    task_.span.resize(variables_ + shape_.rows_, lanes_);
    std::copy_n(task_.width[0], n_ * lanes_, task_.span[0]);
    const double close = flag(task_.close);
    for (std::size_t k = 0; k < task_.least_size.rows(); ++k) {
      each(lanes_, [&](std::size_t j) {
        const double value = std::abs(task_.point[k][j]);
        const double least = close != 0 ? task_.least_size[k][j] : task_.width[k][j];
        task_.span[k][j] = lesser(task_.box[k][j], greater(value, least));
      });
    }
    propagate(task_.span);
  }

  // The force on a variable adds up the sizes of its slope's parts, which cancel at the answer.
  void measure_forces() {
    LaneArray& force = task_.force;
    each(variables_ * lanes_, [&](auto at) { force[0][at] = std::abs(qp_.gradient[0][at]); });
    for (std::size_t e = 0; const Entry at : jacobian()) {
      const double* entry = slope(e++);
      if (at.row < shape_.own_rows_) continue;
      each(lanes_, [&](std::size_t j) {
        force[at.column][j] += std::abs(task_.duals[at.row][j] * entry[j]);
      });
    }
    shape_.for_each_price_slope(task_, [&](std::size_t price, std::size_t k, const double* entry) {
      const double* prices = task_.inputs[shape_.passive_inputs_[price]].values;
      each(lanes_, [&](std::size_t j) { force[k][j] += std::abs(prices[j] * entry[j]); });
    });
    measure_spans();
    double* stake = number(kStake);
    std::fill_n(stake, lanes_, 0);
    for (std::size_t k = 0; k < variables_; ++k) {
      each(lanes_, [&](std::size_t j) {
        const double width = task_.span[k][j];
        const double size = lesser(width, std::abs(task_.point[k][j]) + kLeastUnit * width);
        stake[j] =
            greater(stake[j], force[k][j] * width + std::abs(qp_.hessian[k][j]) * size * size);
      });
    }
    each(lanes_, [&](std::size_t j) { stake[j] = stake[j] > 0 ? stake[j] : 1; });
  }

  // Modified Cholesky: raise(k, lane, pivot) gives each pivot's new value.
  template <class Raise>
  void factor_hessian(Raise raise) {
    const Ldl& ldl = shape_.curvature_;
    qp_.matrix.assign(ldl.slots(), lanes_, 0);
    with_count<kFewLanes>(lanes_, [&](auto lanes) {
      for (std::size_t k = 0; k < shape_.mixed_start(); ++k) {
        double* entry = qp_.matrix[k < variables_ ? ldl.diagonal(k) : ldl.slot(k - variables_)];
        each(lanes, [&](std::size_t j) { entry[j] = qp_.hessian[k][j]; });
      }
      ldl.factor(qp_.matrix, lanes, qp_.column, raise);
    });
  }

  bool vanishes(double pivot, std::size_t k, std::size_t j) const {
    return pivot <= greater(kLeastPivot * std::abs(qp_.hessian[k][j]),
                            faded_ * task_.force[k][j] / task_.span[k][j]);
  }
  double least_curvature(std::size_t k, std::size_t j) {
    return greater(kLeastCurvature * number(kStake)[j] / (task_.span[k][j] * task_.span[k][j]),
                   kLeastCurvature * std::abs(qp_.hessian[k][j]));
  }

  void choose_pulls() {
    factor_hessian([&](std::size_t k, double* pivot) {
      const auto raise = [&](std::size_t j, double pull) {
        const double size = std::abs(pivot[j]);
        const double least = least_curvature(k, j);
        pivot[j] = size + pull + (vanishes(size, k, j) ? least : 0);
      };
      if (k >= n_) {
        each(lanes_, [&](std::size_t j) { raise(j, 0); });
        return;
      }
      each(lanes_, [&](std::size_t j) {
        const double force = task_.force[k][j] + kLeastUnit * number(kStake)[j] / task_.span[k][j];
        const double size = std::abs(pivot[j]);
        const double flat = flag(vanishes(size, k, j)) + task_.runaway[j] +
                            flag(size * task_.box[k][j] < kFlat * task_.force[k][j]);
        const double pull = kProximal * force / (task_.width[k][j] * task_.stride[k][j]);
        raise(j, task_.pull[k][j] = flat > 0 ? pull : 0);
      });
    });
  }

  // Adds the pulls, and then whatever makes the Hessian positive definite.
  void convexify() {
    for (std::size_t k = 0; task_.proximal && k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        qp_.hessian[k][j] += task_.pull[k][j];
        qp_.gradient[k][j] += task_.pull[k][j] * (task_.point[k][j] - task_.centre[k][j]);
      });
    }
    std::fill_n(number(kDamped), lanes_, 0);
    factor_hessian([&](std::size_t k, double* pivot) {
      each(lanes_, [&](std::size_t j) {
        const double least = least_curvature(k, j);
        const bool damped = vanishes(pivot[j], k, j);
        const double raised = damped ? greater(std::abs(pivot[j]), least) : pivot[j];
        number(kDamped)[j] = greater(number(kDamped)[j], flag(damped));
        task_.concave[j] = greater(task_.concave[j], flag(pivot[j] < -least));
        qp_.hessian[k][j] += raised - pivot[j];
        pivot[j] = raised;
      });
    });
  }

  // The quadratic program's sides and units.
  void bound_step() {
    const std::size_t constraints = variables_ + shape_.rows_;
    qp_.lower.assign(constraints, lanes_, -HUGE_VAL);
    qp_.upper.assign(constraints, lanes_, HUGE_VAL);
    qp_.unit.resize(constraints, lanes_);
    // A Newton step beyond the span gives a unit only where the curvature cannot fade.
    const double exact = flag(shape_.piecewise_quadratic_ && task_.box.rows() > 0 && !task_.close);
    for (std::size_t k = 0; k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        const double x = task_.point[k][j];
        const double width = task_.span[k][j];
        qp_.lower[k][j] = task_.lower[k][j] - x;
        qp_.upper[k][j] = task_.upper[k][j] - x;
        const double newton =
            greater(task_.force[k][j], std::abs(qp_.gradient[k][j])) / qp_.hessian[k][j];
        const double unit = greater(greater(std::abs(x), newton), kLeastUnit * width);
        const double trusted = exact * flag(task_.pull[k][j] == 0) * flag(unit < kFarthest * width);
        qp_.unit[k][j] =
            lesser(unit, trusted != 0 ? greater(width, qp_.upper[k][j] - qp_.lower[k][j]) : width);
      });
    }
    propagate(qp_.unit);
    qp_.cost_unit.assign(lanes_, 0);
    qp_.fine_unit.assign(lanes_, HUGE_VAL);
    for (std::size_t k = 0; k < variables_; ++k) {
      each(lanes_, [&](std::size_t j) {
        const double unit = qp_.unit[k][j];
        const double cost = unit * (std::abs(qp_.gradient[k][j]) + qp_.hessian[k][j] * unit);
        qp_.cost_unit[j] = greater(qp_.cost_unit[j], cost);
        qp_.fine_unit[j] = lesser(qp_.fine_unit[j], k < n_ ? cost : HUGE_VAL);
      });
    }
    each(lanes_, [&](std::size_t j) {
      qp_.fine_unit[j] = greater(qp_.fine_unit[j], kLeastUnit * qp_.cost_unit[j]);
    });
    bound_rows();
  }

  void bound_rows() {
    double* excess = number(kExcess);
    std::fill_n(excess, lanes_, 0);
    for (std::size_t r = 0; r < shape_.own_rows_; ++r) {
      const std::size_t c = variables_ + r;
      each(lanes_, [&](std::size_t j) {
        qp_.lower[c][j] = task_.lower[n_ + r][j] - row_value(r)[j];
        qp_.upper[c][j] = task_.upper[n_ + r][j] - row_value(r)[j];
        excess[j] = greater(excess[j], greater(qp_.lower[c][j], -qp_.upper[c][j]) / qp_.unit[c][j]);
      });
    }
    // A kink that is concave in the objective is held on its present branch.
    for (std::size_t r = shape_.own_rows_; r < shape_.rows_; ++r) {
      const std::size_t c = variables_ + r;
      const double* other = task_.duals[shape_.own_rows_ + ((r - shape_.own_rows_) ^ 1)];
      each(lanes_, [&](std::size_t j) {
        const double dual = task_.duals[r][j];
        const bool held = dual < 0 && dual < other[j];
        qp_.upper[c][j] = dual < 0 && !held ? HUGE_VAL : -row_value(r)[j];
        qp_.lower[c][j] = held ? -row_value(r)[j] : -HUGE_VAL;
        task_.concave[j] = greater(task_.concave[j], flag(held));
      });
    }
  }

  void try_step() {
    for (std::size_t k = 0; k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        const double x = task_.point[k][j] + number(kLength)[j] * qp_.step[k][j];
        const double near = kOnBound * qp_.unit[k][j];
        const double low = task_.lower[k][j];
        const double high = task_.upper[k][j];
        const double above = x < low + near ? low : x;
        task_.trial[k][j] = x > high - near ? high : above;
      });
    }
  }

  void add_pulls(const LaneArray& at, const LaneArray& values, double* cost) {
    std::copy_n(values[kObjective], lanes_, cost);
    for (std::size_t k = 0; task_.proximal && k < n_; ++k) {
      each(lanes_, [&](std::size_t j) {
        const double offset = at[k][j] - task_.centre[k][j];
        cost[j] += task_.pull[k][j] * offset * offset / 2;
      });
    }
  }

  // From a point that breaks a row, any step at which the objective is defined will do.
  void search_line() {
    for (const Number which : {kSize, kPromise}) std::fill_n(number(which), lanes_, 0);
    for (std::size_t k = 0; k < variables_; ++k) {
      const double stated = flag(k < n_);
      each(lanes_, [&](std::size_t j) {
        const double size = stated * std::abs(qp_.step[k][j]) / qp_.unit[k][j];
        number(kSize)[j] = greater(number(kSize)[j], size);
        number(kPromise)[j] += qp_.gradient[k][j] * qp_.step[k][j];
      });
    }
    each(lanes_, [&](std::size_t j) {
      const double wild = flag(!finite(number(kPromise)[j])) * qp_.solved[j];
      task_.undefined[j] = greater(task_.undefined[j], wild);
      const double fails = number(kOpen)[j] * greater(1 - qp_.solved[j], task_.undefined[j]);
      task_.solved[j] *= 1 - fails;
      number(kOpen)[j] *= 1 - fails;
      number(kLength)[j] = 1;
      number(kSeeking)[j] = number(kOpen)[j] * inexact(j);
    });
    bool seeking = any({number(kSeeking), lanes_});
    try_step();
    if (seeking) add_pulls(task_.point, task_.values, number(kCost));
    for (int attempt = 0; seeking; ++attempt) {
      evaluate(shape_.values_, task_.trial, task_.trial_values);
      add_pulls(task_.trial, task_.trial_values, number(kTrialCost));
      seeking = false;
      for (std::size_t j = 0; j < lanes_; ++j) {
        if (number(kSeeking)[j] == 0) continue;
        number(kSeeking)[j] = flag(!accepts(j) && attempt < kMostBacktracks);
        if (!accepts(j)) number(kLength)[j] *= number(kSeeking)[j] * kBacktrack;
        seeking = seeking || number(kSeeking)[j] != 0;
      }
      try_step();
    }
  }

  double inexact(std::size_t j) { return greater(curved_, number(kDamped)[j]); }

  bool accepts(std::size_t j) {
    const double cost = number(kCost)[j];
    const double trial = number(kTrialCost)[j];
    if (!finite(trial + task_.trial_values[kSteepness][j])) return false;
    return number(kExcess)[j] > kFeasible || number(kSize)[j] < kLastStep ||
           trial <= cost + kSufficient * number(kLength)[j] * number(kPromise)[j] +
                        kRounding * std::abs(cost);
  }

  // False if every lane is done.
  bool move() {
    double* open = number(kOpen);
    const auto take = [&](double* into, const double* from) {
      each(lanes_, [&](std::size_t j) { into[j] = open[j] != 0 ? from[j] : into[j]; });
    };
    for (std::size_t k = 0; k < n_; ++k) take(task_.x[k], task_.trial[k]);
    // An answer far nearer to zero than its start has the start's rounding, until a further step.
    double* fallen = number(kFallen);
    std::fill_n(fallen, lanes_, 0);
    for (std::size_t k = 0; k < task_.least_size.rows(); ++k) {
      each(lanes_, [&](std::size_t j) {
        const double size = greater(std::abs(task_.x[k][j]), task_.least_size[k][j]);
        fallen[j] = greater(fallen[j], flag(std::abs(task_.point[k][j]) > kFar * size));
      });
    }
    each(lanes_, [&](std::size_t j) {
      const double moves = flag(!(number(kLength)[j] * number(kSize)[j] < kLastStep));
      open[j] *= greater(fallen[j], inexact(j) * moves);
    });
    if (!any({open, lanes_})) return false;
    for (std::size_t k = 0; k < n_; ++k) take(task_.point[k], task_.trial[k]);
    for (std::size_t r = 0; r < shape_.own_rows_; ++r)
      take(task_.duals[r], qp_.multiplier[variables_ + r]);
    return true;
  }

  const Minimizer& shape_;
  Task& task_;
  QuadraticProgram::Data& qp_;
  Count lanes_;
  std::size_t n_, variables_;
  double curved_;  // 1 unless one quadratic program gives the answer.
  double faded_;
};

COVEY_WIDE void Minimizer::solve(Task& task) const {
  task.runaway.assign(task.lanes, 0);
  const bool may_run_away = task.proximal && !piecewise_quadratic_;
  if (may_run_away) task.start = task.x;
  with_count<1>(task.lanes, [&](auto lanes) {
    Search search(*this, task, lanes);
    for (bool first = true;; first = false) {
      search.run();
      if (!first || !may_run_away || !search.find_runaways()) return;
      task.x = task.start;
    }
  });
}

}  // namespace covey::newton
