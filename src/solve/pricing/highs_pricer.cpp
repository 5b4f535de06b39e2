// Prices any agent: by its relaxation when that comes out whole, else by HiGHS's own search.
#include <algorithm>

#include "solve/pricing/highs.h"

namespace covey::fleet {
namespace {

class HighsPricer final : public Pricer {
 public:
  HighsPricer(const Model& model, const PricerOptions& options)
      : model_(model), options_(options) {}

  Answer minimize(std::span<const double> cost, std::span<const BranchBound> cuts,
                  std::span<double> x) override {
    const Answer relaxed = solve_relaxation(model_, cost, cuts, options_, basis_, x);
    if (!relaxed.found || round_integers(model_, x) < 1e-13) return relaxed;
    Answer answer = solve_integer(model_, cost, cuts, options_, {.gap = 1e-7, .nodes = 1000}, x);
    answer.bound = std::max(answer.bound, relaxed.bound);
    return answer;
  }

 private:
  const Model& model_;
  const PricerOptions& options_;
  std::vector<std::uint8_t> basis_;  // Kept here, so that no answer depends on the thread.
};

}  // namespace

std::unique_ptr<Pricer> make_highs_pricer(const Model& model, const PricerOptions& options) {
  return std::make_unique<HighsPricer>(model, options);
}

}  // namespace covey::fleet
