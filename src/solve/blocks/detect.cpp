// A sweep lets groups of rows join their variables, one group after another, and passes over any
// group that would merge most of the model. Each stage of it is a candidate: the components are
// its blocks, and the rows that span several are shared. The first sweep goes from short rows to
// long ones. Others put a family of groups last, or leave out the variables that most rows hold.
#include "solve/blocks/detect.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "solve/blocks/components.h"
#include "solve/blocks/row_groups.h"

namespace covey::blocks {
namespace {

// A candidate's score is a product of factors from 0 to 1, as Search::score() explains. The
// textbook blocks of eight classical families pass this, and the best of a random matrix does not.
constexpr double kUseful = 0.2;
constexpr double kDoubtful = 0.6;    // Below this, rows are grouped once more, and more finely.
constexpr double kHardToBeat = 0.8;  // Ends the search.
// A block with more than this share of the variables is about as hard as the whole model.
constexpr double kLargestBlock = 0.7;
// Beyond this many blocks, more are no better unless they are large: a cut through a small block
// only weakens the bound. A block of this many variables loses a quarter of the score.
constexpr double kEnoughBlocks = 8;
constexpr double kLargeBlock = 5000;
// Modellers' blocks are much alike, so uneven sizes hint that some were cut or merged by chance.
constexpr double kEvennessPower = 0.15;
// This many shared rows halve the score: the coordinator's work grows with them.
constexpr double kManyLimits = 1e4;
// What a shared row that is a choice counts for, beside any other.
constexpr double kChoiceWeight = 0.5;
// The share of the score that is lost if every hard row is shared. The bound is then the LP's.
constexpr double kHardnessWeight = 0.5;

// Terms that the sweeps may visit: a few milliseconds' worth, and then about as long as reading.
constexpr double kLeastWork = 2e6;
constexpr double kWorkForEachTerm = 10;
// Linking variables are sought among those in the most rows, wherever the count of rows falls by
// this factor, and up to this share of all the variables.
constexpr double kDegreeStep = 1.5;
constexpr double kMostLinkingShare = 0.2;
constexpr std::size_t kLinkingTrials = 3;

// Sharing their capacities must leave each block in so many pieces, in the mean, and those must
// hold this part of its variables.
constexpr std::size_t kLeastPieces = 3;
constexpr double kHeldByPieces = 0.9;

// A row's block is named by a variable in it, or is one of these.
constexpr int kShared = Blocks::kShared;
constexpr int kAlone = -2;  // Its one variable is in no other kind of row that a block holds.

// The number of rows that hold each variable, not counting those that are mere bounds. Its products
// with others count as one more.
std::vector<int> count_degrees(const Model& model) {
  std::vector<int> degrees(model.variables.size());
  for (const auto [first, second, coefficient] : model.products) {
    if (first != second) degrees[first] = degrees[second] = 1;
  }
  for (const Row& row : model.rows) {
    if (row.terms.size() < 2) continue;
    for (const Term term : row.terms) ++degrees[term.index];
  }
  return degrees;
}

// The least degree of a linking variable, for each set of them that is worth a search.
std::vector<int> linking_thresholds(std::vector<int> degrees) {
  const auto most = static_cast<std::size_t>(kMostLinkingShare * std::ssize(degrees));
  if (most == 0) return {};
  std::ranges::nth_element(degrees, degrees.begin() + most, std::greater());
  std::sort(degrees.begin(), degrees.begin() + most, std::greater());
  std::vector<int> thresholds;
  for (std::size_t k = 0; k < most && thresholds.size() < kLinkingTrials; ++k) {
    if (degrees[k] > 1 && degrees[k] >= kDegreeStep * degrees[k + 1])
      thresholds.push_back(degrees[k]);
  }
  return thresholds;
}

struct Candidate {
  double score = 0;
  std::vector<int> order{};  // The groups that join their variables.
};

// The search among candidates that have the same linking variables.
class Search {
 public:
  Search(const Model& model, const RowGroups& rows, const std::vector<int>& degrees,
         int linking_degree)
      : model_(model), rows_(rows), components_(model.variables.size()) {
    starts_.reserve(model.rows.size() + 1);
    for (int r = 0; r < std::ssize(model.rows); ++r) {
      for (const Term term : model.rows[r].terms) {
        if (degrees[term.index] < linking_degree) {
          // One that no other row holds goes last, where it can be told from the rest.
          (degrees[term.index] == 1 ? own_ : variables_).push_back(term.index);
        } else if (model.rows[r].terms.size() > 1) {
          linking_terms_.emplace_back(term.index, r);
        }
      }
      common_ends_.push_back(variables_.size());
      variables_.insert(variables_.end(), own_.begin(), own_.end());
      own_.clear();
      starts_.push_back(variables_.size());
    }
    std::ranges::sort(linking_terms_);
    for (const auto [first, second, coefficient] : model.products) {
      if (std::max(degrees[first], degrees[second]) < linking_degree)
        components_.join(components_.root(first), components_.root(second));
    }
    lasting_joins_ = components_.joins();
    for (const RowGroup& group : rows.groups) {
      row_count_ += static_cast<double>(group.rows.size());
      for (const int r : group.rows) term_count_ += static_cast<double>(all(r).size());
    }
  }

  // Puts families last, one more in each pass, for as long as that helps and the work allows.
  Candidate run(double to_beat) {
    best_ = {to_beat};
    const double most_work = kLeastWork + kWorkForEachTerm * term_count_;
    std::vector<int> order(rows_.groups.size());
    std::iota(order.begin(), order.end(), 0);
    sweep(order);
    for (bool improved = true; improved;) {
      improved = false;
      const std::vector<int> start = order;
      for (const std::vector<int>& family : rows_.families) {
        if (best_.score >= kHardToBeat || work_ > most_work) return best_;
        std::vector<int> trial = start;
        std::ranges::stable_partition(
            trial, [&](int g) { return !std::ranges::binary_search(family, g); });
        if (trial == start || !sweep(trial)) continue;
        order = std::move(trial);
        improved = true;
      }
    }
    return best_;
  }

  // The block of each row: a variable in it, kAlone or kShared.
  std::vector<int> blocks_of(const Candidate& candidate) {
    components_.keep_joins(lasting_joins_);
    for (const int g : candidate.order) join(rows_.groups[g]);
    for (const RowGroup& group : rows_.groups) {
      for (const int r : group.rows) {
        if (!is_shared(r) || meets_one_block(r)) join(r);
      }
    }
    std::vector<int> blocks(model_.rows.size(), kShared);
    std::vector<bool> has_rows(model_.variables.size());
    for (const RowGroup& group : rows_.groups) {
      for (const int r : group.rows) {
        if (is_shared(r)) continue;
        blocks[r] = components_.root(all(r)[0]);
        has_rows[blocks[r]] = true;
      }
    }
    for (int r = 0; r < std::ssize(model_.rows); ++r) {
      if (model_.rows[r].terms.size() != 1 || all(r).empty()) continue;
      const int root = components_.root(all(r)[0]);
      blocks[r] = has_rows[root] ? root : kAlone;
    }
    return blocks;
  }

 private:
  // A row's variables that are not linking, and those of them that other rows hold too.
  std::span<const int> all(int r) const {
    return std::span(variables_).subspan(starts_[r], starts_[r + 1] - starts_[r]);
  }
  std::span<const int> common(int r) const { return all(r).first(common_ends_[r] - starts_[r]); }

  // Returns the size of the row's component.
  int join(int r) {
    if (all(r).empty()) return 0;
    int root = components_.root(all(r)[0]);
    for (const int x : all(r).subspan(1)) root = components_.join(root, components_.root(x));
    work_ += static_cast<double>(all(r).size());
    return components_.size(root);
  }

  // False, and no change, if a block would grow too large.
  bool join(const RowGroup& group) {
    const std::size_t before = components_.joins();
    const double largest = kLargestBlock * static_cast<double>(model_.variables.size());
    if (std::ranges::all_of(group.rows, [&](int r) { return join(r) <= largest; })) return true;
    components_.keep_joins(before);
    return false;
  }

  // A row that has not joined its variables still belongs to a block that has them all.
  bool is_shared(int r) {
    if (common(r).empty()) return all(r).empty();
    const int root = components_.root(common(r)[0]);
    return std::ranges::any_of(common(r), [&](int x) {
      ++work_;
      return components_.root(x) != root;
    });
  }

  // Such a row can join its block at no loss, and bring along its variables that are in none.
  bool meets_one_block(int r) const {
    int block = -1;
    for (const int x : common(r)) {
      const int root = components_.root(x);
      if (components_.size(root) == 1) continue;
      if (block >= 0 && root != block) return false;
      block = root;
    }
    return block >= 0;
  }

  // Returns whether it found a new best. Stages are scored from the last to the first: rows only
  // become shared that way, so that the stages after which too many are need no look.
  bool sweep(const std::vector<int>& order) {
    components_.keep_joins(lasting_joins_);
    std::vector<int> joined;
    std::vector<int> left_out;
    std::vector<std::size_t> joins_before;
    for (const int g : order) {
      const std::size_t before = components_.joins();
      const bool fits = join(rows_.groups[g]);
      (fits ? joined : left_out).push_back(g);
      if (fits) joins_before.push_back(before);
    }
    const double to_beat = best_.score;
    for (bool changed = true; !joined.empty(); joined.pop_back(), joins_before.pop_back()) {
      if (changed) {
        const Shared shared = count_shared(left_out);
        if (separation(shared) <= best_.score) break;
        if (const double now = score(shared); now > best_.score) best_ = {now, joined};
      }
      changed = components_.joins() > joins_before.back();
      components_.keep_joins(joins_before.back());
      left_out.push_back(joined.back());
    }
    return best_.score > to_beat;
  }

  struct Shared {
    double rows = 0;
    double weight = 0;  // The rows, with choices counting for less.
    double terms = 0;
    double hardness = 0;
  };

  Shared count_shared(const std::vector<int>& groups) {
    Shared shared;
    for (const int g : groups) {
      for (const int r : rows_.groups[g].rows) {
        if (!is_shared(r)) continue;
        ++shared.rows;
        shared.weight += rows_.groups[g].is_choice ? kChoiceWeight : 1;
        shared.terms += static_cast<double>(all(r).size());
        shared.hardness += rows_.hardness[r];
      }
    }
    return shared;
  }

  // One for each linking variable and each block that holds it.
  double count_ties() {
    std::vector<int> last_tied(linking_terms_.empty() ? 0 : model_.variables.size(), -1);
    double ties = 0;
    for (const auto [variable, r] : linking_terms_) {
      if (is_shared(r)) continue;
      int& last = last_tied[components_.root(all(r)[0])];
      ties += std::exchange(last, variable) != variable ? 1 : 0;
    }
    return ties;
  }

  // The blocks should hold most of the rows and terms, and the hard rows above all.
  double separation(const Shared& shared) const {
    const double inside = 1 - (shared.weight / row_count_ + shared.terms / term_count_) / 2;
    const double lost = shared.hardness / std::max(rows_.hard_rows, 1);
    return inside * (1 - kHardnessWeight * lost) / (1 + shared.rows / kManyLimits);
  }

  // They should also hold most of the variables, and be several, even and not too large. With sizes
  // s, a variable's block has the mean size Σ s² / Σ s, and the blocks count for Σ s over that.
  double score(Shared shared) {
    if (components_.joined() == 0) return 0;
    const double ties = count_ties();
    shared.rows += ties;
    shared.weight += ties;
    shared.terms += 2 * ties;
    const double held = components_.joined() / static_cast<double>(model_.variables.size());
    const double size = components_.squares() / components_.joined();
    const double count = std::min(components_.joined() / size, kEnoughBlocks);
    const double several = (1 - 1 / count) / (1 - 1 / kEnoughBlocks);
    const double small = (1 + 1 / (1 + std::pow(size / kLargeBlock, 2))) / 2;
    const double even = std::pow(components_.joined() / components_.sets() / size, kEvennessPower);
    return separation(shared) * held * several * even * small;
  }

  const Model& model_;
  const RowGroups& rows_;
  std::vector<int> variables_;  // Of one row after another.
  std::vector<int> own_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::size_t> common_ends_;
  std::vector<std::pair<int, int>> linking_terms_;  // Variable and row.
  double row_count_ = 0;                            // In groups.
  double term_count_ = 0;
  Components components_;
  std::size_t lasting_joins_ = 0;  // Those of the products, which no block may cut.
  Candidate best_;
  double work_ = 0;
};

// A capacity that several whole choices draw on, such as a feeder's.
bool is_capacity(const Model& model, const Row& row) {
  const double sign = row.upper < kInfinity ? 1 : -1;
  const double side = sign > 0 ? row.upper : -row.lower;
  if (row.terms.size() < kLeastPieces || std::isfinite(row.upper - row.lower)) return false;
  double least = kInfinity;
  for (const auto [k, a] : row.terms) {
    if (!model.variables[k].integer || sign * a < 0) return false;
    least = std::min(least, sign * a);
  }
  return side >= 2 * least;
}

// Blocks score best whose own capacities hold several agents together, as a feeder does its vans.
// But no pricer is quick for those. So the capacities are shared, if the blocks then fall into many
// pieces that have rows of their own.
void share_capacities(const Model& model, std::vector<int>& of_row) {
  std::vector<int> owners(model.variables.size(), kShared);
  std::vector<int> capacities;
  Components pieces(model.variables.size());
  for (int r = 0; r < std::ssize(model.rows); ++r) {
    if (of_row[r] >= 0 && is_capacity(model, model.rows[r])) capacities.push_back(r);
  }
  if (capacities.empty() || !model.products.empty()) return;
  double held = 0;  // Variables in blocks.
  std::set<int> blocks;
  for (int r = 0; r < std::ssize(model.rows); ++r) {
    if (of_row[r] < 0) continue;
    blocks.insert(of_row[r]);
    const std::vector<Term>& terms = model.rows[r].terms;
    const bool joins = !std::ranges::binary_search(capacities, r);
    for (const Term term : terms) {
      const int owner = std::exchange(owners[term.index], of_row[r]);
      if (owner != kShared && owner != of_row[r]) return;  // A linking variable.
      held += owner == kShared ? 1 : 0;
      if (joins) pieces.join(pieces.root(terms[0].index), pieces.root(term.index));
    }
  }
  if (pieces.sets() < static_cast<double>(kLeastPieces * blocks.size()) ||
      pieces.joined() < kHeldByPieces * held)
    return;
  for (int r = 0; r < std::ssize(model.rows); ++r) {
    if (of_row[r] < 0) continue;
    const auto piece = [&](Term term) { return pieces.root(term.index); };
    const std::vector<Term>& terms = model.rows[r].terms;
    const int first = piece(terms[0]);
    const bool within = std::ranges::count(terms, first, piece) == std::ssize(terms);
    of_row[r] = within ? first : kShared;
    if (pieces.size(first) == 1 && within) of_row[r] = kAlone;
  }
}

Blocks numbered(std::vector<int> of_row, std::size_t variables) {
  Blocks blocks{{}, std::move(of_row)};
  std::vector<int> numbers(variables + 1, -1);
  for (int& block : blocks.of_row) {
    if (block == kShared) continue;
    int& number = block == kAlone ? numbers.back() : numbers[block];
    if (number < 0) {
      number = static_cast<int>(blocks.names.size());
      blocks.names.push_back(std::to_string(number + 1));
    }
    block = number;
  }
  return blocks;
}

}  // namespace

Blocks detect(const Model& model) {
  RowGroups rows = group_rows(model);
  const std::vector<int> degrees = count_degrees(model);
  double best = kUseful;
  std::vector<int> of_row;
  const auto search = [&](int linking_degree) {
    Search trial(model, rows, degrees, linking_degree);
    const Candidate candidate = trial.run(best);
    if (candidate.order.empty()) return;
    best = candidate.score;
    of_row = trial.blocks_of(candidate);
  };
  search(std::numeric_limits<int>::max());
  if (best < kHardToBeat) std::ranges::for_each(linking_thresholds(degrees), search);
  if (best < kDoubtful) {  // A few shared rows may look just like the blocks' own.
    rows = group_rows(model, degrees);
    search(std::numeric_limits<int>::max());
  }
  if (of_row.empty()) return {{"1"}, std::vector<int>(model.rows.size())};
  share_capacities(model, of_row);
  return numbered(std::move(of_row), model.variables.size());
}

}  // namespace covey::blocks
