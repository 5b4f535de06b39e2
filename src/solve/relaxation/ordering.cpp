#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>

#include "solve/relaxation/ldl_shape.h"

namespace covey::fleet {
namespace {

std::vector<int> approximate_minimum_degree(int nodes, std::span<const LdlEntry> entries) {
  std::vector<Eigen::Triplet<float>> triplets;
  triplets.reserve(entries.size() + nodes);
  for (int node = 0; node < nodes; ++node) triplets.emplace_back(node, node, 1);
  for (const auto [row, column] : entries) triplets.emplace_back(row, column, 1);
  Eigen::SparseMatrix<float> matrix(nodes, nodes);
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(matrix, order);
  return {order.indices().begin(), order.indices().end()};
}

// The tail counts in the degrees but stays, which the library's method cannot do. Ties go first in,
// first out. So a chain is taken apart evenly, and few nodes come to touch much of the tail.
std::vector<int> minimum_degree(int nodes, int inner, std::span<const LdlEntry> entries,
                                double most_work) {
  thread_local std::vector<std::vector<int>> neighbours;
  thread_local std::vector<std::vector<int>> by_degree;
  for (auto* lists : {&neighbours, &by_degree}) {
    lists->resize(std::max<std::size_t>(lists->size(), nodes));
    for (int node = 0; node < nodes; ++node) (*lists)[node].clear();
  }
  for (const auto [row, column] : entries) {
    if (row < inner) neighbours[row].push_back(column);
    if (column < inner) neighbours[column].push_back(row);
  }
  for (int node = 0; node < inner; ++node) by_degree[neighbours[node].size()].push_back(node);
  std::vector<std::size_t> heads(nodes);
  std::vector<int> marks(nodes, -1);
  std::vector<bool> gone(nodes);
  std::vector<int> order;
  int stamp = 0;
  for (std::size_t degree = 0; std::ssize(order) < inner;) {
    if (heads[degree] == by_degree[degree].size()) {
      ++degree;
      continue;
    }
    const int node = by_degree[degree][heads[degree]++];
    if (gone[node] || neighbours[node].size() != degree) continue;  // It has moved since.
    gone[node] = true;
    order.push_back(node);
    for (const int other : neighbours[node]) {
      if (other >= inner) continue;
      std::vector<int>& own = neighbours[other];
      const std::size_t before = own.size();
      *std::ranges::find(own, node) = own.back();
      own.pop_back();
      marks[other] = ++stamp;
      for (const int known : own) marks[known] = stamp;
      for (const int added : neighbours[node]) {
        if (marks[added] != stamp) own.push_back(added);
      }
      if (own.size() != before) by_degree[own.size()].push_back(other);
      degree = std::min(degree, own.size());
      most_work -= static_cast<double>(own.size());
    }
    if (most_work < 0) return {};
  }
  return order;
}

}  // namespace

std::vector<int> fill_reducing_order(int nodes, int tail, std::span<const LdlEntry> entries) {
  const int inner = nodes - tail;
  if (inner == 0) return {};
  // The exact degrees take as long as a factorization, which is too long where that is dense.
  constexpr double kLeastWork = 2e7;
  constexpr double kWorkPerEntry = 200;
  const double most_work = kLeastWork + kWorkPerEntry * static_cast<double>(entries.size());
  std::vector<int> order;
  if (tail > 0) order = minimum_degree(nodes, inner, entries, most_work);
  if (order.empty()) order = approximate_minimum_degree(nodes, entries);
  std::erase_if(order, [&](int node) { return node >= inner; });
  return order;
}

}  // namespace covey::fleet
