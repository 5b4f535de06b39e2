#include "solve/relaxation/ldl_shape.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace covey::fleet {
namespace {

// A panel is worth its set-up from this width and height on. A wider one would leave the cache.
constexpr int kNarrowestPanel = 4;
constexpr int kWidestPanel = 32;
constexpr int kLowestPanel = 24;
constexpr double kWorkPerNode = 20;

// Fitted to the times of a factorization and its solves.
double column_work(double entries, bool in_panel) {
  return entries * (6 + (in_panel ? 0.05 : 0.3) * entries);
}

void find_panels(LdlShape& shape) {
  const auto entries = [&](int step) { return shape.starts[step + 1] - shape.starts[step]; };
  const auto continues = [&](int step) {
    return entries(step - 1) == entries(step) + 1 && shape.rows[shape.starts[step - 1]] == step;
  };
  for (int first = 0; first < shape.inner; first = static_cast<int>(shape.panel_ends.size())) {
    int end = first + 1;
    while (end < shape.inner && end - first < kWidestPanel && continues(end)) ++end;
    if (end - first < kNarrowestPanel || entries(first) < kLowestPanel) end = first + 1;
    shape.panel_ends.resize(end, end);
  }
}

// A column of L has the rows of the matrix's own, and those of its children in the elimination
// tree.
void analyse(LdlShape& shape) {
  auto& [nodes, inner, entries, most_work, order, given_starts, given, starts, rows, panel_ends,
         work] = shape;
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
  double sum = kWorkPerNode * nodes;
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
    sum += column_work(count, /*in_panel=*/true);
    if (sum > most_work) return;
  }
  rows.shrink_to_fit();
  find_panels(shape);
  sum = kWorkPerNode * nodes;
  for (int step = 0; step < inner; ++step) {
    const bool in_panel = panel_ends[step] > step + 1 || (step > 0 && panel_ends[step - 1] > step);
    sum += column_work(starts[step + 1] - starts[step], in_panel);
  }
  if (sum <= most_work) work = sum;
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
  auto fresh = std::make_shared<LdlShape>(LdlShape{nodes,
                                                   nodes - tail,
                                                   {entries.begin(), entries.end()},
                                                   most_work,
                                                   fill_reducing_order(nodes, tail, entries)});
  analyse(*fresh);
  slot = fresh;
  return fresh;
}

}  // namespace covey::fleet
