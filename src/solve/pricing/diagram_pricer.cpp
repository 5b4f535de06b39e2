// Prices an agent by one shortest path through its decision diagram.
#include <algorithm>
#include <cmath>

#include "solve/pricing/diagram.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

class DiagramPricer final : public Pricer {
 public:
  DiagramPricer(Lattice lattice, Diagram diagram)
      : pins_(std::move(lattice.pins)),
        loose_(std::move(lattice.loose)),
        diagram_(std::move(diagram)) {
    for (const Diagram::Layer& layer : diagram_.layers) values_ += layer.nodes + 1;
  }

  Answer minimize(const Question& question, std::span<double> x) override {
    const auto work = static_cast<double>(300 + diagram_.arcs.size());
    if (!diagram_.feasible) return {kInfinity, false, work, PricerKind::kDiagram};
    fetch(diagram_.layers, diagram_.arcs);
    thread_local std::vector<double> cost;
    thread_local std::vector<double> to_go;
    cost.assign(question.cost.begin(), question.cost.end());
    if (to_go.size() < values_) to_go.resize(values_);
    double total = pins_.substitute(cost);

    // Each layer's costs to go follow the next layer's, with the dead end first.
    double* next = to_go.data() + values_ - 2;
    next[0] = kInfinity;
    next[1] = 0;
    for (std::size_t k = diagram_.layers.size(); k-- > 0;) {
      next = relax(diagram_.layers[k], cost, question, next);
    }
    if (next[1] == kInfinity) return {kInfinity, false, work, PricerKind::kDiagram};

    std::size_t node = 1;
    for (const Diagram::Layer& layer : diagram_.layers) {
      next += layer.nodes + 1;
      const double unit = cost[layer.digit.variable];
      const std::uint16_t* arcs = &diagram_.arcs[layer.first_arc + (node - 1) * layer.digit.count];
      auto [best, last] = allowed(layer.digit, question);
      for (int v = best + 1; v <= last; ++v) {
        if (unit * v + next[arcs[v]] < unit * best + next[arcs[best]]) best = v;
      }
      node = arcs[best];
      x[layer.digit.variable] = layer.digit.first + best;
      total += unit * x[layer.digit.variable];
    }
    for (const int k : loose_) total += minimize_alone(question, k, x);
    pins_.complete(x);
    return {total, true, work, PricerKind::kDiagram};
  }

 private:
  // The first and last value that the question allows, counted from the digit's first.
  static std::pair<int, int> allowed(const Digit& digit, const Question& question) {
    return {static_cast<int>(question.lower[digit.variable] - digit.first),
            static_cast<int>(question.upper[digit.variable] - digit.first)};
  }

  double* relax(const Diagram::Layer& layer, const std::vector<double>& cost,
                const Question& question, double* next) const {
    double* own = next - (layer.nodes + 1);
    own[0] = kInfinity;
    const double unit = cost[layer.digit.variable];
    const std::uint16_t* arcs = &diagram_.arcs[layer.first_arc];
    const auto [first, last] = allowed(layer.digit, question);
    if (layer.digit.count == 2 && first < last) {
      for (std::size_t node = 1; node <= layer.nodes; ++node, arcs += 2) {
        own[node] = std::min(next[arcs[0]], unit + next[arcs[1]]);
      }
      return own;
    }
    for (std::size_t node = 1; node <= layer.nodes; ++node, arcs += layer.digit.count) {
      double best = kInfinity;
      for (int v = first; v <= last; ++v) best = std::min(best, unit * v + next[arcs[v]]);
      own[node] = best;
    }
    return own;
  }

  Pins pins_;
  std::vector<int> loose_;
  Diagram diagram_;
  std::size_t values_ = 2;
};

}  // namespace

std::unique_ptr<Pricer> make_diagram_pricer(const Program& program, const PricerOptions& options) {
  constexpr double kFinestTolerance = 1e-14;
  std::optional<Lattice> lattice = to_lattice(program, 4 * options.most_arcs);
  if (!lattice) return nullptr;
  std::optional<Diagram> diagram =
      compile_diagram(*lattice, std::max(program.tolerance, kFinestTolerance), options.most_arcs);
  if (!diagram) return nullptr;
  return std::make_unique<DiagramPricer>(*std::move(lattice), *std::move(diagram));
}

}  // namespace covey::fleet
