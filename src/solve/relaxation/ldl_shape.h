#pragma once

#include <memory>
#include <span>
#include <vector>

#include "covey/data.h"

namespace covey::fleet {

struct LdlEntry {  // Off the diagonal, and given once.
  int row, column;

  bool operator==(const LdlEntry&) const = default;
};

// Where the entries of a sparse LDLᵀ factor are. The last `tail` nodes are not eliminated.
struct LdlShape {
  // Agents of one make get the same, which keeps it in the cache. If a factorization would take
  // more than `most_work`, `work` is infinite and nothing else is set.
  static std::shared_ptr<const LdlShape> find(int nodes, int tail,
                                              std::span<const LdlEntry> entries, double most_work);

  int nodes = 0;
  int inner = 0;  // Those that are eliminated.
  std::vector<LdlEntry> entries{};
  double most_work = 0;
  std::vector<int> order{};  // The node at each step.
  // The matrix's columns, by step: the later step and the number of each entry.
  std::vector<int> given_starts{};
  std::vector<LdlEntry> given{};
  std::vector<int> starts{}, rows{};  // Of L.
  // For each step, the end of its panel: a run of columns that have the same rows below the run.
  // Most are alone in theirs.
  std::vector<int> panel_ends{};
  double work = kInfinity;
};

// An order of the nodes before the tail in which elimination fills little in.
std::vector<int> fill_reducing_order(int nodes, int tail, std::span<const LdlEntry> entries);

}  // namespace covey::fleet
