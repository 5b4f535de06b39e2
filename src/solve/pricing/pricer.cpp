#include "solve/pricing/pricer.h"

#include <algorithm>
#include <cmath>

#include "solve/pricing/lattice.h"

namespace covey::fleet {
namespace {

class BoundsPricer final : public Pricer {
 public:
  Answer minimize(const Question& question, std::span<double> x) override {
    Answer answer{0, true, 100 + 3.0 * static_cast<double>(x.size())};
    for (int k = 0; k < std::ssize(x); ++k) answer.bound += minimize_alone(question, k, x);
    return answer;
  }
};

// Nothing tells in advance whether a diagram will be small, and one that fails wastes its whole
// budget. So the simplex answers first, and the diagram gets as much work as its searches have
// taken.
class DeferredDiagram final : public Pricer {
 public:
  DeferredDiagram(const Program& program, const PricerOptions& options, std::size_t tried)
      : program_(program),
        options_(options),
        pricer_(make_simplex_pricer(program, options)),
        tried_(tried) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    double work = 0;
    if (tried_ < options_.most_arcs && searches_ > kWorkPerArc * static_cast<double>(tried_)) {
      tried_ = std::min(kGrowth * tried_, options_.most_arcs);
      work = kWorkPerArc * static_cast<double>(tried_) / 2;
      if (auto diagram = make_diagram_pricer(program_, {tried_})) {
        pricer_ = std::move(diagram);
        tried_ = options_.most_arcs;
      }
    }
    Answer answer = pricer_->minimize(question, x);
    searches_ += answer.work * (answer.searched ? 1 : kPlainPart);
    answer.work += work;
    return answer;
  }

 private:
  static constexpr double kWorkPerArc = 5;
  static constexpr double kPlainPart = 0.1;  // What counts of an answer that needed no search.
  static constexpr std::size_t kGrowth = 16;

  const Program& program_;
  const PricerOptions& options_;
  std::unique_ptr<Pricer> pricer_;
  std::size_t tried_;  // The last budget.
  double searches_ = 0;
};

}  // namespace

std::unique_ptr<Pricer> make_pricer(const Program& program, const PricerOptions& options) {
  if (program.rows.size() == 0) return std::make_unique<BoundsPricer>();
  for (const auto make : {make_knapsack_pricer, make_path_pricer}) {
    if (auto pricer = make(program, options)) return pricer;
  }
  constexpr std::size_t kFirstArcs = 100'000;  // About half a millisecond.
  const std::size_t arcs = std::min(kFirstArcs, options.most_arcs);
  if (auto pricer = make_diagram_pricer(program, {arcs})) return pricer;
  if (auto pricer = make_chain_pricer(program, options)) return pricer;
  const std::vector<std::uint8_t> determined = find_determined(program);
  const std::vector<std::uint8_t> whole = find_whole(program);
  if (std::ranges::any_of(program.rows.terms, [&](Term term) {
        return determined[term.index] == 0 && whole[term.index] == 0;
      }))
    return make_simplex_pricer(program, options);
  return std::make_unique<DeferredDiagram>(program, options, arcs);
}

std::vector<std::uint8_t> find_determined(const Program& program) {
  constexpr int kMostSweeps = 100;  // Each follows a chain that is listed in order to its end.
  std::vector<std::uint8_t> known = program.integer;
  for (int k = 0; k < program.variables(); ++k) {
    if (program.lower[k] == program.upper[k]) known[k] = 1;
  }
  auto unknown = std::ranges::count(known, 0);
  for (int sweep = 0, found = 1; unknown > 0 && found > 0 && sweep < kMostSweeps; ++sweep) {
    found = 0;
    for (int row = 0; row < program.rows.size(); ++row) {
      if (program.row_lower[row] != program.row_upper[row]) continue;
      const auto open = [&](Term term) { return known[term.index] == 0; };
      if (std::ranges::count_if(program.rows[row], open) != 1) continue;
      known[std::ranges::find_if(program.rows[row], open)->index] = 1;
      ++found;
    }
    unknown -= found;
  }
  return known;
}

double minimize_alone(const Question& question, int variable, std::span<double> x) {
  const double cost = question.cost[variable];
  const double end = cost > 0 ? question.lower[variable] : question.upper[variable];
  x[variable] = cost != 0 && std::isfinite(end)
                    ? end
                    : std::clamp(0.0, question.lower[variable], question.upper[variable]);
  return cost != 0 ? cost * end : 0;
}

double cost_size(const Program& program, std::span<const double> cost) {
  double largest = 0;
  double prices = 0;
  double least = kInfinity;
  for (std::size_t k = 0; k < cost.size(); ++k) {
    const double own = std::abs(program.cost[k]);
    largest = std::max(largest, std::abs(cost[k]));
    prices = std::max(prices, std::abs(std::abs(cost[k]) - own));
    if (own > 0) least = std::min(least, own);
  }
  if (prices > 0) least = std::min(least, prices);
  // Any lower, and the tolerances would be below the rounding of the largest.
  return std::clamp(1e3 * least, 1e-6 * largest, largest);
}

}  // namespace covey::fleet
