#include "solve/pricing/diagram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace covey::fleet {
namespace {

constexpr std::size_t kWidestLayer = 65535;
// A diagram is given up as soon as the layers to come would pass the budget, were they so many
// times narrower than the one at hand.
constexpr std::int64_t kNarrowing = 4;
// The activity of rows that hold whatever comes next.
constexpr double kSettled = kInfinity;

// Numbers distinct tuples from 1, in order of arrival.
template <class Word>
class Numbering {
 public:
  void reset(std::size_t width, std::size_t most) {
    width_ = width;
    count_ = 0;
    shift_ = 64 - std::bit_width(2 * std::min(most, kWidestLayer + 1) + 1);
    slots_.assign(std::size_t{1} << (64 - shift_), 0);
    if (words_.size() < width) words_.resize(width);
  }

  // Where to write the next tuple, before number().
  Word* draft() { return words_.data() + count_ * width_; }

  std::uint32_t number() {
    const Word* tuple = draft();
    std::uint64_t hash = 0;
    for (std::size_t k = 0; k < width_; ++k) {
      hash =
          (std::rotl(hash, 27) ^ tuple[k] ^ (std::uint64_t{tuple[k]} >> 32)) * 0x9E3779B97F4A7C15;
    }
    for (std::size_t slot = hash >> shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
      if (slots_[slot] == 0) {
        slots_[slot] = ++count_;
        if (words_.size() < (count_ + 1) * width_) words_.resize(2 * (count_ + 1) * width_);
        return count_;
      }
      const Word* other = words_.data() + (slots_[slot] - 1) * width_;
      std::size_t k = 0;
      while (k < width_ && tuple[k] == other[k]) ++k;
      if (k == width_) return slots_[slot];
    }
  }

  std::uint32_t count() const { return count_; }
  std::span<const Word> tuples() const { return {words_.data(), count_ * width_}; }

 private:
  std::size_t width_ = 0;
  std::uint32_t count_ = 0;
  int shift_ = 0;
  std::vector<std::uint32_t> slots_;
  std::vector<Word> words_;
};

// A row while its digits are being placed.
struct Progress {
  double scale = 1;
  double lower = 0, upper = 0;  // Widened by the tolerance.
  double least = 0, most = 0;   // What the remaining digits can add.
  int left = 0;                 // Their number.
  int slot = -1;                // Where a state holds its activity so far.
};

// Rows whose coefficients have agreed so far have the same activity, so they share a slot. All the
// running sums of one quantity thus make a state of a single number.
struct Bundle {
  int from = -1;  // Slots before and after the layer; −1 for none.
  int to = -1;
  double coefficient = 0;
  double lower = -kInfinity, upper = kInfinity;  // The activities that can still be completed.
  double safe_lower = -kInfinity, safe_upper = kInfinity;  // Those that cannot go wrong.
};

class Compiler {
 public:
  Compiler(const Lattice& lattice, double tolerance, std::size_t most_arcs)
      : lattice_(lattice),
        budget_(static_cast<std::int64_t>(most_arcs)),
        // States merge within one cell of this grid, which errs by at most a quarter tolerance.
        cells_per_unit_(4 * static_cast<double>(lattice.digits.size()) / tolerance),
        rows_(lattice.rows()) {
    for (std::size_t r = 0; r < rows_.size(); ++r) start_row(r, tolerance);
  }

  std::optional<Diagram> run() {
    const auto empty = [](const Progress& row) {
      return row.most < row.lower || row.least > row.upper;
    };
    if (std::ranges::any_of(rows_, empty)) return Diagram{};
    raw_.layers.reserve(lattice_.digits.size());
    for (const int digit : order_digits(lattice_)) {
      const std::size_t width = bundle_rows(digit);
      if (!expand(lattice_.digits[digit], width)) return std::nullopt;
      if (nodes_ == 0) return Diagram{};
    }
    return merge();
  }

 private:
  void start_row(std::size_t r, double tolerance) {
    Progress& row = rows_[r];
    double largest = 0;
    for (std::size_t k = 0; k < lattice_.digits.size(); ++k) {
      const double a = lattice_.at(r, k);
      if (a == 0) continue;
      largest = std::max(largest, std::abs(a));
      (a > 0 ? row.most : row.least) += a * (lattice_.digits[k].count - 1);
      ++row.left;
    }
    // A row of tiny coefficients would otherwise vanish into the tolerance.
    if (largest > 0 && largest < 1) row.scale = std::ldexp(1, -std::ilogb(largest));
    row.least *= row.scale;
    row.most *= row.scale;
    const double slack = tolerance / 2 + 1e-15 * (row.most - row.least);
    row.lower = row.scale * lattice_.lower[r] - slack;
    row.upper = row.scale * lattice_.upper[r] + slack;
    if (row.least >= row.lower && row.most <= row.upper) row.left = 0;
  }

  // Returns the size of a state after the digit.
  std::size_t bundle_rows(std::size_t digit) {
    bundles_.clear();
    int width = 0;
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      Progress& row = rows_[r];
      const double a = row.scale * lattice_.at(r, digit);
      if (row.left == 0 || (a == 0 && row.slot < 0)) continue;
      (a > 0 ? row.most : row.least) -= a * (lattice_.digits[digit].count - 1);
      if (a != 0 && --row.left == 0) row.least = row.most = 0;
      auto bundle = std::ranges::find_if(
          bundles_, [&](const Bundle& b) { return b.from == row.slot && b.coefficient == a; });
      budget_ -= (bundle - bundles_.begin()) / 16;
      if (bundle == bundles_.end()) bundle = bundles_.insert(bundle, {row.slot, -1, a});
      bundle->lower = std::max(bundle->lower, row.lower - row.most);
      bundle->upper = std::min(bundle->upper, row.upper - row.least);
      if (row.left == 0) continue;
      if (bundle->to < 0) bundle->to = width++;
      row.slot = bundle->to;
      bundle->safe_lower = std::max(bundle->safe_lower, row.lower - row.least);
      bundle->safe_upper = std::min(bundle->safe_upper, row.upper - row.most);
    }
    return width;
  }

  // Writes the state that follows, and its cell of the grid. False at a dead end.
  bool follow(const double* state, int value, double* next, std::uint64_t* cell) const {
    for (const Bundle& bundle : bundles_) {
      double activity = (bundle.from < 0 ? 0 : state[bundle.from]) + bundle.coefficient * value;
      if (activity != kSettled && (activity < bundle.lower || activity > bundle.upper))
        return false;
      if (bundle.to < 0) continue;
      if (activity >= bundle.safe_lower && activity <= bundle.safe_upper) activity = kSettled;
      next[bundle.to] = activity;
      // Adding 1.5 × 2⁵² rounds to a whole number of cells.
      cell[bundle.to] = std::bit_cast<std::uint64_t>(activity * cells_per_unit_ + 0x1.8p52);
    }
    return true;
  }

  bool expand(const Digit& digit, std::size_t width) {
    const std::size_t arcs = nodes_ * digit.count;
    const auto work = static_cast<std::int64_t>(arcs * (1 + bundles_.size() / 4));
    const std::int64_t layers_left = std::ssize(lattice_.digits) - std::ssize(raw_.layers) - 1;
    budget_ -= work;
    if (budget_ < work * layers_left / kNarrowing) return false;
    raw_.layers.push_back(
        {digit, static_cast<std::uint32_t>(nodes_), static_cast<std::uint32_t>(raw_.arcs.size())});
    cells_.reset(width, arcs);
    next_.resize((std::min(arcs, kWidestLayer) + 1) * width);
    for (std::size_t node = 0; node < nodes_; ++node) {
      for (int value = 0; value < digit.count; ++value) {
        const bool alive = follow(states_.data() + node * width_, value,
                                  next_.data() + cells_.count() * width, cells_.draft());
        const std::uint32_t child = alive ? cells_.number() : 0;
        if (child > kWidestLayer) return false;
        raw_.arcs.push_back(static_cast<std::uint16_t>(child));
      }
    }
    states_.swap(next_);
    nodes_ = cells_.count();
    width_ = width;
    return true;
  }

  // From the last layer up, drops nodes that lead nowhere and joins those with the same children.
  Diagram merge() const {
    Diagram diagram{true, raw_.layers, {}};
    diagram.arcs.reserve(raw_.arcs.size());
    Numbering<std::uint16_t> distinct;
    std::vector<std::uint16_t> renamed{0, 1};
    std::vector<std::uint16_t> names;
    for (std::size_t k = raw_.layers.size(); k-- > 0;) {
      Diagram::Layer& layer = diagram.layers[k];
      distinct.reset(layer.digit.count, layer.nodes);
      names.assign(layer.nodes + 1, 0);
      const std::uint16_t* arc = &raw_.arcs[layer.first_arc];
      for (std::size_t node = 1; node <= layer.nodes; ++node) {
        unsigned any = 0;
        for (int value = 0; value < layer.digit.count; ++value) {
          any |= distinct.draft()[value] = renamed[*arc++];
        }
        if (any != 0) names[node] = static_cast<std::uint16_t>(distinct.number());
      }
      if (distinct.count() == 0) return {};
      layer.nodes = distinct.count();
      layer.first_arc = static_cast<std::uint32_t>(diagram.arcs.size());
      diagram.arcs.insert(diagram.arcs.end(), distinct.tuples().begin(), distinct.tuples().end());
      renamed.swap(names);
    }
    diagram.arcs.shrink_to_fit();
    return diagram;
  }

  const Lattice& lattice_;
  std::int64_t budget_;
  double cells_per_unit_;
  std::vector<Progress> rows_;
  std::vector<Bundle> bundles_;
  std::size_t nodes_ = 1;
  std::size_t width_ = 0;
  std::vector<double> states_, next_;
  Numbering<std::uint64_t> cells_;
  Diagram raw_;
};

}  // namespace

std::optional<Diagram> compile_diagram(const Lattice& lattice, double tolerance,
                                       std::size_t most_arcs) {
  return Compiler(lattice, tolerance, most_arcs).run();
}

}  // namespace covey::fleet
