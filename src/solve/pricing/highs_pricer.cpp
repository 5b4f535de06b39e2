// Prices an agent that the others cannot, by HiGHS's own search.
#include "solve/central/highs.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

constexpr int kMostNodes = 1000;

class HighsPricer final : public Pricer {
 public:
  HighsPricer(const Program& program, const PricerOptions& options)
      : program_(program), options_(options) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    Program priced = program_;
    priced.cost.assign(question.cost.begin(), question.cost.end());
    priced.lower.assign(question.lower.begin(), question.lower.end());
    priced.upper.assign(question.upper.begin(), question.upper.end());
    priced.constant = 0;
    const HighsGoal goal{.gap = 1e-7,
                         .absolute_gap = question.effort.slack,
                         .nodes = question.effort.thorough ? kMostNodes : 1,
                         .heuristics = false,
                         .cost_size = cost_size(program_, question.cost)};
    HighsProgress found = solve_with_highs(priced, goal, options_.stop);
    if (!found.point.empty() && round_integers(priced, found.point) > 1e-13)
      found.point = polish(priced, found.point, options_.stop);
    std::ranges::copy(found.point, x.begin());
    return {found.bound, !found.point.empty(), found.work, PricerKind::kHighs};
  }

 private:
  const Program& program_;
  const PricerOptions& options_;
};

}  // namespace

std::unique_ptr<Pricer> make_highs_pricer(const Program& program, const PricerOptions& options) {
  return std::make_unique<HighsPricer>(program, options);
}

}  // namespace covey::fleet
