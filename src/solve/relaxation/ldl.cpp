#include "solve/relaxation/ldl.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/wide.h"
#include "covey/data.h"

namespace covey::fleet {
namespace {

// Rounding can give a pivot the wrong sign. It is then made this large, with the right one.
constexpr double kLeastPivot = 1e-10;

// schur −= pivot × l lᵀ, for the part of a column l that lies in the tail.
COVEY_WIDE void update_tail(const int* rows, const double* values, int count, int inner,
                            double pivot, double* schur) {
  const bool unbroken = rows[count - 1] - rows[0] == count - 1;
  for (int a = 0; a < count; ++a) {
    const std::ptrdiff_t row = rows[a] - inner;
    const std::ptrdiff_t first = row * (row + 1) / 2 - inner;
    const double factor = pivot * values[a];
    if (unbroken) {
      double* __restrict line = schur + (first + rows[0]);
      for (int b = 0; b <= a; ++b) line[b] -= factor * values[b];
    } else {
      for (int b = 0; b <= a; ++b) schur[first + rows[b]] -= factor * values[b];
    }
  }
}

}  // namespace

// Where the factor's entries are. Agents of one make share it, which keeps it in the cache.
struct Ldl::Structure {
  void analyse();

  int nodes = 0;
  int inner = 0;  // Those that are eliminated.
  std::vector<Entry> entries{};
  double most_work = 0;
  std::vector<int> order{};  // The node at each step.
  // The matrix's columns, by step: the later step and the number of each entry.
  std::vector<int> given_starts{};
  std::vector<Entry> given{};
  std::vector<int> starts{}, rows{};  // Of L.
  double work = kInfinity;
};

std::shared_ptr<const Ldl::Structure> Ldl::find_structure(int nodes, int tail,
                                                          std::span<const Entry> entries,
                                                          double most_work) {
  constexpr std::size_t kMostKnown = 4096;
  thread_local std::unordered_map<std::size_t, std::weak_ptr<const Structure>> known;
  if (known.size() > kMostKnown) known.clear();
  const std::span<const std::byte> bytes = std::as_bytes(entries);
  std::weak_ptr<const Structure>& slot = known[std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()})];
  if (auto same = slot.lock(); same && same->nodes == nodes && same->inner == nodes - tail &&
                               same->most_work == most_work &&
                               std::ranges::equal(same->entries, entries))
    return same;
  auto fresh = std::make_shared<Structure>(
      Structure{nodes,
                nodes - tail,
                {entries.begin(), entries.end()},
                most_work,
                fill_reducing_order(nodes, tail, entries, 5 * most_work)});
  if (std::ssize(fresh->order) == fresh->inner) fresh->analyse();
  slot = fresh;
  return fresh;
}

Ldl::Ldl(int nodes, int tail, std::span<const Entry> entries, double most_work)
    : structure_(find_structure(nodes, tail, entries, most_work)) {
  if (work() == kInfinity) return;
  values_.resize(structure_->rows.size());
  pivots_.resize(structure_->inner);
  half_solved_.resize(nodes);
}

double Ldl::work() const { return structure_->work; }

// A column of L has the rows of the matrix's own, and those of its children in the elimination
// tree.
void Ldl::Structure::analyse() {
  for (int node = inner; node < nodes; ++node) order.push_back(node);
  std::vector<int> steps(nodes);
  for (int step = 0; step < nodes; ++step) steps[order[step]] = step;
  given_starts.assign(nodes + 2, 0);
  for (const auto [row, column] : entries) ++given_starts[std::min(steps[row], steps[column]) + 2];
  std::partial_sum(given_starts.begin(), given_starts.end(), given_starts.begin());
  given.resize(entries.size());
  for (int k = 0; k < std::ssize(entries); ++k) {
    const auto [first, second] = std::minmax(steps[entries[k].row], steps[entries[k].column]);
    given[given_starts[first + 1]++] = {second, k};
  }

  std::vector<int> first_child(nodes, -1);
  std::vector<int> next_child(nodes, -1);
  std::vector<int> marks(nodes, -1);
  starts.assign(1, 0);
  double sum = 20.0 * nodes;
  for (int step = 0; step < inner; ++step) {
    marks[step] = step;
    const auto add = [&](int row) {
      if (std::exchange(marks[row], step) != step) rows.push_back(row);
    };
    for (int k = given_starts[step]; k < given_starts[step + 1]; ++k) add(given[k].row);
    for (int child = first_child[step]; child >= 0; child = next_child[child]) {
      for (int k = starts[child]; k < starts[child + 1]; ++k) add(rows[k]);
    }
    const int first = starts.back();
    std::sort(rows.begin() + first, rows.end());
    starts.push_back(static_cast<int>(rows.size()));
    const double count = starts.back() - first;
    if (count > 0) next_child[step] = std::exchange(first_child[rows[first]], step);
    sum += count * (6 + 0.3 * count);
    if (sum > most_work) return;
  }
  rows.shrink_to_fit();
  work = sum;
}

// Left-looking. Each finished column waits in the list of the next row that it has.
void Ldl::factor(std::span<const double> values, std::span<const double> diagonal,
                 std::span<double> schur) {
  const Structure& own = *structure_;
  thread_local std::vector<double> dense;
  thread_local std::vector<int> lists;
  dense.assign(own.nodes, 0);
  lists.assign(3 * static_cast<std::size_t>(own.nodes), -1);
  int* const heads = lists.data();
  int* const links = heads + own.nodes;
  int* const positions = links + own.nodes;
  double* const column = dense.data();
  const int* const rows = own.rows.data();
  double* const lower = values_.data();
  const auto enlist = [&](int step, int position) {
    const int end = own.starts[step + 1];
    if (position == end) return;
    if (rows[position] >= own.inner) {
      update_tail(rows + position, lower + position, end - position, own.inner, pivots_[step],
                  schur.data());
      return;
    }
    positions[step] = position;
    links[step] = std::exchange(heads[rows[position]], step);
  };
  for (int step = 0; step < own.inner; ++step) {
    for (int k = own.given_starts[step]; k < own.given_starts[step + 1]; ++k)
      column[own.given[k].row] = values[own.given[k].column];
    const double given = diagonal[own.order[step]];
    double pivot = given;
    for (int earlier = heads[step]; earlier >= 0;) {
      const int position = positions[earlier];
      const int end = own.starts[earlier + 1];
      const double factor = pivots_[earlier] * lower[position];
      pivot -= factor * lower[position];
      for (int k = position + 1; k < end; ++k) column[rows[k]] -= factor * lower[k];
      enlist(std::exchange(earlier, links[earlier]), position + 1);
    }
    pivot = given > 0 ? std::max(pivot, kLeastPivot) : std::min(pivot, -kLeastPivot);
    pivots_[step] = pivot;
    const double inverse = 1 / pivot;
    for (int k = own.starts[step]; k < own.starts[step + 1]; ++k)
      lower[k] = inverse * std::exchange(column[rows[k]], 0);
    enlist(step, own.starts[step]);
  }
}

void Ldl::forward(std::span<const double> right, std::span<double> tail) {
  const Structure& own = *structure_;
  double* const x = half_solved_.data();
  for (int step = 0; step < own.nodes; ++step)
    x[step] = step < own.inner ? right[own.order[step]] : 0;
  for (int step = 0; step < own.inner; ++step) {
    const double value = x[step];
    for (int k = own.starts[step]; k < own.starts[step + 1]; ++k)
      x[own.rows[k]] -= values_[k] * value;
    x[step] = value / pivots_[step];
  }
  std::copy(x + own.inner, x + own.nodes, tail.begin());
}

void Ldl::backward(std::span<const double> tail, std::span<double> solution) {
  const Structure& own = *structure_;
  double* const x = half_solved_.data();
  std::ranges::copy(tail, x + own.inner);
  for (int step = own.inner; step-- > 0;) {
    double value = x[step];
    for (int k = own.starts[step + 1]; k-- > own.starts[step];)
      value -= values_[k] * x[own.rows[k]];
    solution[own.order[step]] = x[step] = value;
  }
}

}  // namespace covey::fleet
