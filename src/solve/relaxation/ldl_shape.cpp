#include "solve/relaxation/ldl_shape.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace covey::fleet {
namespace {

// A column of L has the rows of the matrix's own, and those of its children in the elimination
// tree.
void analyse(LdlShape& shape) {
  auto& [nodes, inner, entries, most_work, order, given_starts, given, starts, rows, work] = shape;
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

}  // namespace

std::shared_ptr<const LdlShape> LdlShape::find(int nodes, int tail,
                                               std::span<const LdlEntry> entries,
                                               double most_work) {
  constexpr std::size_t kMostKnown = 4096;
  thread_local std::unordered_map<std::size_t, std::weak_ptr<const LdlShape>> known;
  if (known.size() > kMostKnown) known.clear();
  const std::span<const std::byte> bytes = std::as_bytes(entries);
  std::weak_ptr<const LdlShape>& slot = known[std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()})];
  if (auto same = slot.lock(); same && same->nodes == nodes && same->inner == nodes - tail &&
                               same->most_work == most_work &&
                               std::ranges::equal(same->entries, entries))
    return same;
  auto fresh = std::make_shared<LdlShape>(
      LdlShape{nodes,
               nodes - tail,
               {entries.begin(), entries.end()},
               most_work,
               fill_reducing_order(nodes, tail, entries, 5 * most_work)});
  if (std::ssize(fresh->order) == fresh->inner) analyse(*fresh);
  slot = fresh;
  return fresh;
}

}  // namespace covey::fleet
