// Prices a small agent by depth-first branching on a warm dual simplex. Whatever that cannot
// settle within its budget goes to HiGHS.
#include <algorithm>
#include <cmath>

#include "solve/pricing/pricer.h"
#include "solve/pricing/simplex.h"

namespace covey::fleet {
namespace {

// About the time that HiGHS takes to get started on such a model, several times over.
constexpr int kPivots = 20'000;

class Branching {
 public:
  Branching(Simplex& simplex, const Model& model, std::span<double> x)
      : simplex_(simplex), model_(model), x_(x) {}

  // False if the simplex gave up. `root` receives the first basis.
  bool explore(Simplex::Basis* root) {
    const double cutoff = best_ - (found() ? 1e-9 * std::abs(best_) : 0);
    const Simplex::Result result = simplex_.solve(cutoff, budget_);
    if (result == Simplex::Result::kFailed) return false;
    if (result == Simplex::Result::kInfeasible) return true;
    if (root) simplex_.save(*root);
    const int k = result == Simplex::Result::kOptimal ? most_fractional() : -1;
    if (k < 0) return close(result == Simplex::Result::kOptimal);

    const double lower = simplex_.lower(k);
    const double upper = simplex_.upper(k);
    const double floor = std::floor(simplex_.x()[k]);
    const bool up_first = simplex_.x()[k] - floor > 0.5;
    if (floor < lower || floor >= upper || ++depth_ > 1000) return false;
    for (const bool up : {up_first, !up_first}) {
      simplex_.set_bounds(k, up ? floor + 1 : lower, up ? upper : floor);
      if (!explore(nullptr)) return false;
    }
    --depth_;
    simplex_.set_bounds(k, lower, upper);
    return true;
  }

  Answer answer() const { return {std::min(bound_, best_), found(), work()}; }
  double work() const {
    const std::size_t size = x_.size() * x_.size() / 10 + 5 * model_.rows.size();
    return (20 + kPivots - budget_) * (100 + static_cast<double>(size));
  }

 private:
  bool found() const { return best_ < kInfinity; }

  int most_fractional() const {
    int choice = -1;
    double most = 1e-9;
    for (int k = 0; k < std::ssize(x_); ++k) {
      if (!model_.variables[k].integer) continue;
      const double part = simplex_.x()[k] - std::floor(simplex_.x()[k]);
      if (std::min(part, 1 - part) <= most) continue;
      most = std::min(part, 1 - part);
      choice = k;
    }
    return choice;
  }

  bool close(bool whole) {
    const double proven = simplex_.proven_bound();
    const double objective = simplex_.objective();
    if (!(proven >= objective - 1e-7 * (std::abs(objective) + simplex_.cost_size()))) return false;
    bound_ = std::min(bound_, proven);
    if (!whole) return true;
    best_ = objective;
    bool rounded = false;
    for (std::size_t k = 0; k < x_.size(); ++k) {
      const double value = simplex_.x()[k];
      if (std::abs(value) > 1e7) return false;  // Perhaps at an artificial bound.
      // Without the dust of rounding errors, the same vertex is known when it comes again.
      const bool dusty = std::abs(value - std::round(value)) < 1e-13;
      x_[k] = model_.variables[k].integer || dusty ? std::round(value) : value;
      rounded = rounded || std::abs(x_[k] - value) > 1e-13;
    }
    return !rounded || simplex_.holds_at(x_);
  }

  Simplex& simplex_;
  const Model& model_;
  std::span<double> x_;
  int budget_ = kPivots;
  int depth_ = 0;
  double best_ = kInfinity;
  double bound_ = kInfinity;
};

class SimplexPricer final : public Pricer {
 public:
  SimplexPricer(const Model& model, const PricerOptions& options)
      : model_(model), options_(options) {}

  Answer minimize(std::span<const double> cost, std::span<const BranchBound> cuts,
                  std::span<double> x) override {
    // An agent that keeps defeating the simplex stops paying for the attempt.
    if (failures_ < 3) {
      const std::optional<Answer> answer = search(cost, cuts, x);
      failures_ = answer ? 0 : failures_ + static_cast<int>(!unbounded_);
      if (answer) return *answer;
    }
    if (!fallback_) fallback_ = make_highs_pricer(model_, options_);
    return fallback_->minimize(cost, cuts, x);
  }

 private:
  std::optional<Answer> search(std::span<const double> cost, std::span<const BranchBound> cuts,
                               std::span<double> x) {
    // Only the basis stays with the agent: an inverse for each would outweigh the models.
    thread_local Simplex simplex;
    simplex.load(model_, options_.tolerance / 100);
    simplex.start(cost, basis_);
    for (const BranchBound& cut : cuts) {
      double lower = simplex.lower(cut.variable);
      double upper = simplex.upper(cut.variable);
      narrow(cut.variable, {&cut, 1}, lower, upper);
      simplex.set_bounds(cut.variable, lower, upper);
    }
    for (int k = 0; k < std::ssize(x); ++k) {
      if (simplex.lower(k) > simplex.upper(k)) return Answer{kInfinity, false};
    }
    Branching branching(simplex, model_, x);
    if (branching.explore(&basis_)) return branching.answer();
    unbounded_ = std::ranges::any_of(simplex.x(), [](double v) { return std::abs(v) > 1e7; });
    return std::nullopt;
  }

  const Model& model_;
  const PricerOptions& options_;
  Simplex::Basis basis_;
  std::unique_ptr<Pricer> fallback_;
  int failures_ = 0;
  bool unbounded_ = false;  // The last failure was the prices' doing, not the model's.
};

}  // namespace

std::unique_ptr<Pricer> make_simplex_pricer(const Model& model, const PricerOptions& options) {
  const bool crossed =
      std::ranges::any_of(model.rows, [](const Row& r) { return r.lower > r.upper; });
  if (crossed || model.variables.size() > Simplex::kMostVariables ||
      model.rows.size() > Simplex::kMostRows) {
    return nullptr;
  }
  return std::make_unique<SimplexPricer>(model, options);
}

}  // namespace covey::fleet
