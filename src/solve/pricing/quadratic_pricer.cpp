// Outer approximation (Duran and Grossmann 1986). A linear pricer minimizes over tangents, which
// gives a bound and a choice of integers. The interior point method finds the best point with those
// integers, and the tangents there make the linear cost exact for that choice.
#include "solve/pricing/quadratic_pricer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solve/pricing/tangents.h"
#include "solve/relaxation/single_block.h"

namespace covey::fleet {
namespace {

constexpr int kMostRounds = 30;
constexpr int kQuickRounds = 2;  // For an answer that need not be thorough.
// The finest slack, as a part of the size of the cost's terms. The simplex can prove no more.
constexpr double kFinest = 1e-9;
// Parts of the slack: for the linear pricer, for tangents left out, and for the interior method,
// whose error in a point counts in the first order once a tangent stands there.
constexpr double kLinearShare = 0.5;
constexpr double kTangentShare = 0.01;
constexpr double kInteriorShare = 1e-3;

// Without rows, each variable stands at or next to −c / 2q.
class RowlessPricer final : public Pricer {
 public:
  explicit RowlessPricer(const Program& program) : program_(program) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    Answer answer{0, true, 100 + 5.0 * static_cast<double>(x.size())};
    for (int k = 0; k < std::ssize(x); ++k) {
      const double q = program_.square(k);
      if (q == 0) {
        answer.bound += minimize_alone(question, k, x);
        continue;
      }
      const double best = -question.cost[k] / (2 * q);
      x[k] = std::clamp(program_.integer[k] != 0 ? std::nearbyint(best) : best, question.lower[k],
                        question.upper[k]);
      answer.bound += (question.cost[k] + q * x[k]) * x[k];
    }
    return answer;
  }

 private:
  const Program& program_;
};

class QuadraticPricer final : public Pricer {
 public:
  QuadraticPricer(const Program& program, const PricerOptions& options)
      : program_(program), options_(options), tangents_(program) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    question_ = &question;
    x_ = x;
    answer_ = {.pricer = PricerKind::kTangents};
    best_ = kInfinity;
    slack_ = question.effort.slack;
    tried_.clear();
    tangents_.begin(question.cost);
    if (const std::vector<double> guess = first_guess(); !guess.empty()) polish(guess);
    const int rounds = question.effort.thorough ? kMostRounds : kQuickRounds;
    for (int round = 0; round < rounds && !closed() && !(options_.stop && options_.stop());) {
      const std::vector<double> point = minimize_below();
      if (point.empty() && (answer_.bound > -kInfinity || !tangents_.widen())) break;
      if (point.empty()) continue;
      ++round;
      keep(point);
      if (!closed() && !polish(point) && !tangents_.touch(point, kTangentShare * slack_)) break;
    }
    answer_.bound = std::min(answer_.bound, best_);
    if (answer_.found) last_.assign(x.begin(), x.end());
    return answer_;
  }

 private:
  bool closed() const { return answer_.bound == kInfinity || best_ - answer_.bound <= slack_; }
  bool is_free(int k) const {
    return program_.integer[k] != 0 && question_->lower[k] < question_->upper[k];
  }

  // Integers to try before any search: the last ones, or the only ones. Empty if there are none.
  std::vector<double> first_guess() const {
    std::vector<double> guess(program_.variables());
    for (int k = 0; k < program_.variables(); ++k) {
      if (is_free(k) && last_.empty()) return {};
      guess[k] = is_free(k) ? last_[k] : question_->lower[k];
      if (is_free(k) && (guess[k] < question_->lower[k] || guess[k] > question_->upper[k]))
        return {};
    }
    return guess;
  }

  void keep(std::span<const double> point) {
    const double squares = program_.sum_of_squares(point);
    const double value =
        std::inner_product(point.begin(), point.end(), question_->cost.begin(), squares);
    if (!(value < best_)) return;
    best_ = value;
    answer_.found = true;
    std::ranges::copy(point, x_.begin());
    slack_ = std::max(question_->effort.slack, kFinest * (std::abs(value) + 2 * squares));
  }

  // Finds the best point with these integers, once. Returns whether that has added a tangent.
  bool polish(std::span<const double> point) {
    std::vector<double> integers;
    bool only = true;
    for (int k = 0; k < program_.variables(); ++k) {
      if (is_free(k)) integers.push_back(point[k]);
      only = only && !is_free(k);
    }
    if (std::ranges::count(tried_, integers) > 0) return false;
    tried_.push_back(std::move(integers));
    Program priced = program_;
    priced.cost.assign(question_->cost.begin(), question_->cost.end());
    priced.lower.assign(question_->lower.begin(), question_->lower.end());
    priced.upper.assign(question_->upper.begin(), question_->upper.end());
    priced.constant = 0;
    const Interior found =
        minimize_with_held(std::move(priced), point, kInteriorShare * slack_, options_.stop);
    answer_.work += found.work;
    if (found.point.empty()) return false;
    keep(found.point);
    if (only) answer_.bound = std::max(answer_.bound, found.bound);
    return tangents_.touch(found.point, 0);
  }

  // Raises the bound to the least cost under the tangents, and returns the point of that, if any.
  std::vector<double> minimize_below() {
    if (frame_.variables() != program_.variables() + tangents_.pieces()) {
      linear_.reset();
      frame_ = tangents_.frame(program_);
      linear_ = make_simplex_pricer(frame_, options_);
    }
    const auto with_room = [&](std::span<const double> given) {
      std::vector<double> values(frame_.variables());
      std::ranges::copy(given, values.begin());
      return values;
    };
    std::vector<double> cost = with_room(question_->cost);
    std::vector<double> lower = with_room(question_->lower);
    std::vector<double> upper = with_room(question_->upper);
    const double constant = tangents_.pose(cost, lower, upper);
    std::vector<double> point(cost.size());
    const Effort effort{kLinearShare * slack_, question_->effort.thorough};
    const Answer below = linear_->minimize({cost, lower, upper, effort}, point);
    answer_.work += below.work + 20.0 * static_cast<double>(cost.size());
    answer_.pricer = std::max(answer_.pricer, below.pricer);
    answer_.bound = std::max(answer_.bound, below.bound + constant);
    point.resize(below.found ? program_.variables() : 0);
    return point;
  }

  const Program& program_;
  const PricerOptions& options_;
  Tangents tangents_;
  Program frame_;
  std::unique_ptr<Pricer> linear_;  // For the frame.
  std::vector<double> last_;        // The last answer's point.

  // Of the question in hand:
  const Question* question_ = nullptr;
  std::span<double> x_;
  Answer answer_;
  double best_ = kInfinity;
  double slack_ = 0;
  std::vector<std::vector<double>> tried_;  // Choices of the free integers.
};

}  // namespace

std::unique_ptr<Pricer> make_quadratic_pricer(const Program& program,
                                              const PricerOptions& options) {
  if (program.rows.size() == 0) return std::make_unique<RowlessPricer>(program);
  return std::make_unique<QuadraticPricer>(program, options);
}

}  // namespace covey::fleet
