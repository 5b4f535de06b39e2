// Prices an agent by one shortest path through its decision diagram.
#include <algorithm>
#include <cmath>

#include "solve/pricing/diagram.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

class DiagramPricer final : public Pricer {
 public:
  DiagramPricer(const Model& model, Lattice lattice, Diagram diagram)
      : model_(model),
        pins_(std::move(lattice.pins)),
        loose_(std::move(lattice.loose)),
        diagram_(std::move(diagram)) {
    for (const Diagram::Layer& layer : diagram_.layers) values_ += layer.nodes + 1;
  }

  Answer minimize(std::span<const double> given, std::span<const BranchBound> cuts,
                  std::span<double> x) override {
    if (!diagram_.feasible) return {kInfinity, false};
    thread_local std::vector<double> cost;
    thread_local std::vector<double> to_go;
    cost.assign(given.begin(), given.end());
    if (to_go.size() < values_) to_go.resize(values_);
    double total = pins_.substitute(cost);

    // Each layer's costs to go follow the next layer's, with the dead end first.
    double* next = to_go.data() + values_ - 2;
    next[0] = kInfinity;
    next[1] = 0;
    for (std::size_t k = diagram_.layers.size(); k-- > 0;) {
      next = relax(diagram_.layers[k], cost, cuts, next);
    }
    if (next[1] == kInfinity) return {kInfinity, false};

    std::size_t node = 1;
    for (const Diagram::Layer& layer : diagram_.layers) {
      next += layer.nodes + 1;
      const double unit = cost[layer.digit.variable];
      const std::uint16_t* arcs = &diagram_.arcs[layer.first_arc + (node - 1) * layer.digit.count];
      auto [best, last] = allowed(layer.digit, cuts);
      for (int v = best + 1; v <= last; ++v) {
        if (unit * v + next[arcs[v]] < unit * best + next[arcs[best]]) best = v;
      }
      node = arcs[best];
      x[layer.digit.variable] = layer.digit.first + best;
      total += unit * x[layer.digit.variable];
    }
    for (const int k : loose_) {
      auto [lower, upper] = range(model_.variables[k]);
      narrow(k, cuts, lower, upper);
      if (lower > upper) return {kInfinity, false};
      x[k] = std::clamp(0.0, lower, upper);
      const double end = cost[k] > 0 ? lower : upper;
      if (cost[k] != 0 && std::isfinite(end)) x[k] = end;
      if (cost[k] != 0) total += cost[k] * end;
    }
    pins_.complete(x);
    return {total, true, static_cast<double>(300 + diagram_.arcs.size())};
  }

  bool determines(int variable) const override {
    return !std::ranges::binary_search(loose_, variable);
  }

 private:
  // The first and last value that the cuts leave, counted from the digit's first.
  static std::pair<int, int> allowed(const Digit& digit, std::span<const BranchBound> cuts) {
    if (cuts.empty()) return {0, digit.count - 1};
    double lower = digit.first;
    double upper = digit.first + (digit.count - 1);
    narrow(digit.variable, cuts, lower, upper);
    return {static_cast<int>(lower - digit.first), static_cast<int>(upper - digit.first)};
  }

  double* relax(const Diagram::Layer& layer, const std::vector<double>& cost,
                std::span<const BranchBound> cuts, double* next) const {
    double* own = next - (layer.nodes + 1);
    own[0] = kInfinity;
    const double unit = cost[layer.digit.variable];
    const std::uint16_t* arcs = &diagram_.arcs[layer.first_arc];
    const auto [first, last] = allowed(layer.digit, cuts);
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

  const Model& model_;
  Pins pins_;
  std::vector<int> loose_;
  Diagram diagram_;
  std::size_t values_ = 2;
};

}  // namespace

std::unique_ptr<Pricer> make_diagram_pricer(const Model& model, const PricerOptions& options) {
  std::optional<Lattice> lattice = to_lattice(model, 4 * options.most_arcs);
  if (!lattice) return nullptr;
  std::optional<Diagram> diagram = compile_diagram(*lattice, options.tolerance, options.most_arcs);
  if (!diagram) return nullptr;
  return std::make_unique<DiagramPricer>(model, *std::move(lattice), *std::move(diagram));
}

}  // namespace covey::fleet
