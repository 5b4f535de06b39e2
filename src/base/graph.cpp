#include "base/graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "base/fail.h"
#include "base/random.h"

namespace covey {
namespace {

constexpr double kMostEdges = 2e7;
constexpr int kMostDraws = 100;

// Given weights. An agent must keep some of its own estimate, or the estimates can swing for ever.
constexpr double kLeastKept = 1e-9;
constexpr double kRounding = 1e-12;
constexpr double kTyped = 1e-6;  // How well a weight that others imply must agree with its line.

// Power iteration may visit this many edges in all, in so many iterations.
constexpr std::int64_t kEigenvalueWork = 20'000'000;
constexpr std::int64_t kFewestIterations = 20;
constexpr std::int64_t kMostIterations = 300;
constexpr double kLowestEigenvalue = -0.999;  // At −1 no step size would be safe.

// Each of the n(n−1)/2 pairs with the given probability, by geometric skips between the chosen.
std::vector<Edge> random_edges(int agents, double probability, Random random) {
  std::vector<Edge> edges;
  double to = -1;
  for (int from = 1; from < agents;) {
    to += 1;
    if (probability < 1) to += std::floor(std::log1p(-random.uniform()) / std::log1p(-probability));
    while (to >= from && from < agents) to -= from++;
    if (from < agents) edges.push_back({from, static_cast<int>(to)});
  }
  return edges;
}

std::vector<Edge> grid_edges(int agents) {
  const int side = static_cast<int>(std::ceil(std::sqrt(agents)));
  std::vector<Edge> edges;
  for (int i = 0; i < agents; ++i) {
    if (i % side > 0) edges.push_back({i, i - 1});
    if (i >= side) edges.push_back({i, i - side});
  }
  return edges;
}

void check_edge(const Network& network, const Edge& edge, int agents) {
  if (std::min(edge.from, edge.to) < 0 || std::max(edge.from, edge.to) >= agents) {
    fail(network.origin, "the edge {},{} names an unknown agent. Number them from 0 to {}.",
         edge.from, edge.to, agents - 1);
  }
  if (network.weighted && !(edge.weight >= 0 && edge.weight <= 1)) {
    fail(network.origin, "the edge {},{} has weight {}. Give a weight from 0 to 1.", edge.from,
         edge.to, edge.weight);
  }
}

std::vector<Edge> edges_of(const Network& network, int agents, const Random& random) {
  std::vector<Edge> edges;
  switch (network.shape) {
    case Network::Shape::kRing:
      for (int i = 0; i < agents; ++i) edges.push_back({i, (i + 1) % agents});
      return edges;
    case Network::Shape::kGrid:
      return grid_edges(agents);
    case Network::Shape::kEdges:
      for (const Edge& edge : network.edges) check_edge(network, edge, agents);
      return network.edges;
    default:
      break;
  }
  const double probability = network.shape == Network::Shape::kComplete ? 1 : network.probability;
  if (!(probability > 0 && probability <= 1)) {
    fail(network.origin, "the probability is {}. Choose one above 0 and at most 1.", probability);
  }
  if (probability * agents * (agents - 1) / 2 > kMostEdges) {
    fail(network.origin, "this graph of {} agents has over {:.0f} edges. Choose a sparser one.",
         agents, kMostEdges);
  }
  return random_edges(agents, probability, random);
}

}  // namespace

Graph::Graph(const Network& network, int agents, std::uint64_t seed) {
  const bool drawn = network.shape == Network::Shape::kErdosRenyi;
  for (int draw = 1;; ++draw) {
    connect(edges_of(network, agents, Random(seed, Purpose::kGraph, 0, draw)), agents);
    if (network.weighted && network.shape == Network::Shape::kEdges) {
      check_weights(network);
    } else {
      weigh_by_degree();
    }
    const int lost = first_unreachable(std::vector<bool>(agents));
    if (lost < 0) return;
    if (!drawn) {
      fail(network.origin,
           "the graph is disconnected: no path joins agent 0 and agent {}. Add an edge between "
           "their parts.",
           lost);
    }
    if (draw == kMostDraws) {
      fail(network.origin,
           "{} random graphs were all disconnected. Raise the probability to {:.2g}.", kMostDraws,
           std::min(1.0, 2 * std::log(agents) / agents));
    }
  }
}

void Graph::connect(std::vector<Edge> edges, int agents) {
  std::erase_if(edges, [](const Edge& edge) { return edge.from == edge.to; });
  start_.assign(agents + 1, 0);
  for (const Edge& edge : edges) {
    ++start_[edge.from + 1];
    ++start_[edge.to + 1];
  }
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  // Each agent's ends, by neighbour and then by place: listed directions come first, and survive.
  std::vector<std::pair<int, std::uint32_t>> ends(2 * edges.size());
  std::vector<std::size_t> next = start_;
  for (std::uint32_t k = 0; k < edges.size(); ++k) {
    ends[next[edges[k].from]++] = {edges[k].to, k};
    ends[next[edges[k].to]++] = {edges[k].from, k + edges.size()};
  }
  neighbours_.clear();
  weights_.clear();
  neighbours_.reserve(ends.size());
  weights_.reserve(ends.size());
  for (int i = 0; i < agents; ++i) {
    const auto own = std::span(ends).subspan(start_[i], next[i] - start_[i]);
    std::ranges::sort(own);
    start_[i] = neighbours_.size();
    for (const auto& [neighbour, place] : own) {
      if (neighbours_.size() > start_[i] && neighbours_.back() == neighbour) continue;
      neighbours_.push_back(neighbour);
      weights_.push_back(edges[place < edges.size() ? place : place - edges.size()].weight);
    }
  }
  start_[agents] = neighbours_.size();
}

int Graph::first_unreachable(std::vector<bool> absent) const {
  std::vector<bool>& seen = absent;
  std::vector open{static_cast<int>(std::ranges::find(seen, false) - seen.begin())};
  seen[open[0]] = true;
  while (!open.empty()) {
    const int i = open.back();
    open.pop_back();
    for (std::size_t k = start_[i]; k < start_[i + 1]; ++k) {
      if (weights_[k] == 0 || seen[neighbours_[k]]) continue;
      seen[neighbours_[k]] = true;
      open.push_back(neighbours_[k]);
    }
  }
  const auto lost = std::ranges::find(seen, false);
  return lost == seen.end() ? -1 : static_cast<int>(lost - seen.begin());
}

// Metropolis: w_ij = 1 / (1 + max(d_i, d_j)).
void Graph::weigh_by_degree() {
  for (int i = 0; i < agents(); ++i) {
    for (std::size_t k = start_[i]; k < start_[i + 1]; ++k) {
      const std::size_t degree = std::max(neighbours(i).size(), neighbours(neighbours_[k]).size());
      weights_[k] = 1.0 / static_cast<double>(1 + degree);
    }
  }
}

void Graph::check_weights(const Network& network) const {
  std::vector<double> sent(agents());
  for (std::size_t k = 0; k < weights_.size(); ++k) sent[neighbours_[k]] += weights_[k];
  std::vector<double> kept(agents());
  for (int i = 0; i < agents(); ++i) {
    const double heard = std::accumulate(weights(i).begin(), weights(i).end(), 0.0);
    kept[i] = 1 - heard;
    if (kept[i] < kLeastKept) {
      fail(network.origin,
           "agent {}'s neighbours have weights that add up to {}. Keep the sum below 1, or leave "
           "the weights out.",
           i, heard);
    }
    // Any imbalance leaks into the tracked average at every step.
    if (std::abs(heard - sent[i]) > kRounding) {
      fail(network.origin,
           "the weights are not doubly stochastic: agent {} gives {} to its neighbours and gets {} "
           "from them. Balance them, or leave the weights out.",
           i, heard, sent[i]);
    }
  }
  for (const auto& [from, to, weight] : network.edges) {
    const auto others = neighbours(from);
    const double used = from == to
                            ? kept[from]
                            : weights(from)[std::ranges::lower_bound(others, to) - others.begin()];
    if (std::abs(used - weight) > kTyped) {
      fail(
          network.origin,
          "the edge {},{} has weight {}, but the other lines make it {:.9g}. Correct or remove it.",
          from, to, weight, used);
    }
  }
}

void Graph::halve_weights() {
  for (double& weight : weights_) weight /= 2;
}

double Graph::lowest_eigenvalue() const {
  return std::clamp(1 - spread(/*own=*/0, /*flow=*/1), kLowestEigenvalue, 0.0);
}
double Graph::second_eigenvalue() const { return 2 * spread(/*own=*/1, /*flow=*/-0.5) - 1; }

// By power iteration, the largest eigenvalue of own × I + flow × (I − W) on disagreements.
double Graph::spread(double own, double flow) const {
  Random random(0, Purpose::kGraph);
  std::vector<double> v(agents());
  std::vector<double> next(agents());
  for (double& entry : v) entry = random.uniform(-1, 1);
  const auto norm = [](const std::vector<double>& u) {
    return std::sqrt(std::inner_product(u.begin(), u.end(), u.begin(), 0.0));
  };
  double growth = norm(v);
  const auto iterations = std::clamp<std::int64_t>(kEigenvalueWork / (1 + std::ssize(weights_)),
                                                   kFewestIterations, kMostIterations);
  for (int iteration = 0; iteration < iterations && growth > 0; ++iteration) {
    const double mean = std::reduce(v.begin(), v.end()) / agents();
    for (int i = 0; i < agents(); ++i) {
      double sum = 0;
      for (std::size_t k = start_[i]; k < start_[i + 1]; ++k) {
        sum += weights_[k] * (v[i] - v[neighbours_[k]]);
      }
      next[i] = (own * (v[i] - mean) + flow * sum) / growth;
    }
    v.swap(next);
    growth = norm(v);
  }
  return growth;
}

}  // namespace covey
