// Prices an agent whose rows are the nodes of a network without cycles, by a shortest path.
#include <algorithm>
#include <cmath>

#include "solve/pricing/pricer.h"

namespace covey::fleet {
namespace {

constexpr int kNone = -1;

struct Arc {
  int variable;
  int head;
};

// Nodes are numbered so that arcs go forward. The path starts at the source, and ends at the sink,
// which is the last, or at any node that may absorb it.
struct Network {
  int source = 0;
  std::vector<int> starts;
  std::vector<Arc> arcs;
  std::vector<int> tails;  // By variable; kNone for one in no row.
  std::vector<std::uint8_t> absorbs;
};

class PathPricer final : public Pricer {
 public:
  explicit PathPricer(Network network) : network_(std::move(network)) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    const int sink = static_cast<int>(network_.absorbs.size());
    Answer answer{0, true, 200 + 3.0 * static_cast<double>(x.size()), PricerKind::kPath};
    const Answer none{kInfinity, false, answer.work, answer.pricer};
    std::vector<int> forced(sink, kNone);
    for (int k = 0; k < std::ssize(x); ++k) {
      x[k] = 0;
      const int tail = network_.tails[k];
      if (tail == kNone) {
        answer.bound += minimize_alone(question, k, x);
      } else if (question.lower[k] > 0) {
        if (forced[tail] != kNone || tail < network_.source || question.lower[k] > 1) return none;
        forced[tail] = k;
      }
    }
    // No arc may jump over the next node whose arc is forced.
    std::vector<double> to_go(sink + 1);
    std::vector<Arc> choices(sink);
    for (int node = sink - 1, farthest = sink; node >= network_.source; --node) {
      const bool may_end = network_.absorbs[node] != 0 && farthest == sink && forced[node] == kNone;
      double least = may_end ? 0 : kInfinity;
      choices[node] = {kNone, sink};
      for (int a = network_.starts[node]; a < network_.starts[node + 1]; ++a) {
        const auto [k, head] = network_.arcs[a];
        const double cost = question.cost[k] + to_go[head];
        if (cost >= least || head > farthest || question.upper[k] < 1) continue;
        if (forced[node] != kNone && forced[node] != k) continue;
        least = cost;
        choices[node] = network_.arcs[a];
      }
      to_go[node] = least;
      if (forced[node] != kNone) farthest = node;
    }
    if (to_go[network_.source] == kInfinity) return none;
    answer.bound += to_go[network_.source];
    for (int node = network_.source; node != sink; node = choices[node].head) {
      if (choices[node].variable != kNone) x[choices[node].variable] = 1;
    }
    return answer;
  }

 private:
  Network network_;
};

// Numbers the nodes forward (Kahn), and lists the arcs by tail. False if there is a cycle.
bool sort_nodes(const std::vector<int>& heads, Network& network) {
  const int sink = static_cast<int>(network.absorbs.size());
  SparseRows by_variable;
  std::vector<int> waiting(sink + 1);
  for (std::size_t k = 0; k < heads.size(); ++k) {
    if (network.tails[k] != kNone) {
      by_variable.terms.push_back({network.tails[k], 1});
      ++waiting[heads[k]];
    }
    by_variable.end_row();
  }
  const SparseRows leaving = by_variable.transposed(sink);
  std::vector<int> order;
  for (int node = 0; node < sink; ++node) {
    if (waiting[node] == 0) order.push_back(node);
  }
  std::vector<int> places(sink + 1, sink);
  for (int next = 0; next < std::ssize(order); ++next) {
    places[order[next]] = next;
    for (const Term arc : leaving[order[next]]) {
      if (heads[arc.index] != sink && --waiting[heads[arc.index]] == 0)
        order.push_back(heads[arc.index]);
    }
  }
  if (std::ssize(order) < sink) return false;
  const std::vector<std::uint8_t> absorbs = network.absorbs;
  network.source = places[network.source];
  network.starts.assign(1, 0);
  for (const int node : order) {
    network.absorbs[places[node]] = absorbs[node];
    for (const Term arc : leaving[node]) {
      network.arcs.push_back({arc.index, places[heads[arc.index]]});
      network.tails[arc.index] = places[node];
    }
    network.starts.push_back(static_cast<int>(network.arcs.size()));
  }
  return true;
}

// False unless each of the row's variables can be an arc that starts or ends at its node.
bool read_arcs(const Program& program, int row, double sign, Network& network,
               std::vector<int>& heads) {
  const int sink = program.rows.size();
  for (const auto [k, a] : program.rows[row]) {
    int& end = sign * a > 0 ? network.tails[k] : heads[k];
    if (std::abs(a) != 1 || program.lower[k] != 0 || end != (sign * a > 0 ? kNone : sink))
      return false;
    // A path takes all of an arc or none.
    if (program.upper[k] > 0 && program.upper[k] < 1) return false;
    end = row;
  }
  return true;
}

// Reads each row as sign × terms = outflow − inflow.
std::unique_ptr<Pricer> read_network(const Program& program, double sign) {
  const int sink = program.rows.size();
  Network network{kNone, {}, {}, std::vector(program.variables(), kNone), {}};
  std::vector<int> heads(program.variables(), sink);
  int demands = 0;
  for (int row = 0; row < sink; ++row) {
    const double most = sign > 0 ? program.row_upper[row] : -program.row_lower[row];
    const double least = sign > 0 ? program.row_lower[row] : -program.row_upper[row];
    if (most == 1 && network.source == kNone) {
      network.source = row;
    } else if (most == -1 && least == -1) {
      ++demands;
    } else if (most != 0) {
      return nullptr;
    }
    if (least != most && least > most - 1) return nullptr;
    network.absorbs.push_back(least < most || most == -1 ? 1 : 0);
    if (!read_arcs(program, row, sign, network, heads)) return nullptr;
  }
  // A node that demands the flow must be the only place where it can end.
  auto exits = std::ranges::count(network.absorbs, 1);
  for (int k = 0; k < program.variables(); ++k) {
    if (network.tails[k] == kNone && heads[k] != sink) return nullptr;
    if (network.tails[k] != kNone && heads[k] == sink) ++exits;
  }
  if (network.source == kNone || (demands > 0 && exits > 1) || !sort_nodes(heads, network))
    return nullptr;
  return std::make_unique<PathPricer>(std::move(network));
}

}  // namespace

std::unique_ptr<Pricer> make_path_pricer(const Program& program, const PricerOptions& /*options*/) {
  if (std::ssize(program.rows.terms) > 2 * program.variables() ||
      !std::ranges::all_of(program.rows.terms, [](Term t) { return std::abs(t.coefficient) == 1; }))
    return nullptr;
  if (auto pricer = read_network(program, 1)) return pricer;
  return read_network(program, -1);
}

}  // namespace covey::fleet
