#include "solve/blocks/row_groups.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <map>
#include <set>
#include <unordered_map>

namespace covey::blocks {
namespace {

// Rows whose lengths differ by less than about this factor are taken for the same.
constexpr double kLengthStep = 1.25;
// With more stems than this, names follow the data and not the lines of the modeller's code.
constexpr std::size_t kMostStems = 64;
// A row that this many items fill is a knapsack at its hardest. With more, its relaxation is close.
constexpr double kFewItems = 10;

enum class Sides : std::uint8_t { kEqual, kUpper, kLower, kRange };
enum class Kinds : std::uint8_t { kContinuous, kInteger, kMixed };
enum class Coefficients : std::uint8_t { kSame, kSameSize, kGeneral };
enum class Side : std::uint8_t { kZero, kOneTerm, kOther };

// Nothing in it depends on the order of the rows or the variables.
struct Key {
  std::uint8_t length = 0;  // Its logarithm to the base kLengthStep.
  Sides sides{};
  Kinds kinds{};
  Coefficients coefficients{};
  Side side{};
  std::uint8_t stem = 0;
  std::int8_t rarity = 0;  // Minus the logarithm of its variables' least degree, likewise.

  auto operator<=>(const Key&) const = default;
};

struct Shape {
  Key key;
  float hardness = 0;
};

// A variable's part in a row's shape, kept small so that all of them stay in cache.
struct Column {
  float reach = 0;  // Its largest magnitude.
  bool integer = false;
};

Sides sides_of(const Row& row) {
  if (row.lower == row.upper) return Sides::kEqual;
  if (row.lower == -kInfinity) return Sides::kUpper;
  return row.upper == kInfinity ? Sides::kLower : Sides::kRange;
}

Shape shape_of(const Row& row, const std::vector<Column>& columns) {
  const double first = row.terms[0].coefficient;
  const double side = std::isfinite(row.upper) ? row.upper : row.lower;
  const auto length = static_cast<double>(row.terms.size());
  bool same = true;
  bool same_size = true;
  std::size_t integers = 0;
  double step = 0;               // The largest of an integer.
  double room = std::abs(side);  // Or the largest term, which may stand for the side.
  for (const auto [index, coefficient] : row.terms) {
    same = same && coefficient == first;
    same_size = same_size && std::abs(coefficient) == std::abs(first);
    room = std::max(room, std::abs(coefficient) * columns[index].reach);
    if (!columns[index].integer) continue;
    ++integers;
    step = std::max(step, std::abs(coefficient));
  }
  Shape shape;
  Key& key = shape.key;
  key.length = static_cast<std::uint8_t>(std::log(length) / std::log(kLengthStep));
  key.sides = sides_of(row);
  if (integers > 0) key.kinds = integers == row.terms.size() ? Kinds::kInteger : Kinds::kMixed;
  if (!same) key.coefficients = same_size ? Coefficients::kSameSize : Coefficients::kGeneral;
  if (side != 0) key.side = same && side == first ? Side::kOneTerm : Side::kOther;
  // A sum of integers with coefficients of one size has whole corners, and so loses nothing.
  if (key.kinds == Kinds::kMixed || (integers > 0 && !same_size)) {
    const double items = std::min(room / step, length);
    shape.hardness = static_cast<float>(items > kFewItems ? kFewItems / items : 1);
  }
  return shape;
}

// A name up to its first digit or bracket: `flow` of flow_3_7, flow[3,7] and flow(a,b).
std::string_view stem_of(std::string_view name) {
  const auto ends = [](char c) { return (c >= '0' && c <= '9') || c == '[' || c == '('; };
  return {name.begin(), std::ranges::find_if(name, ends)};
}

// The number of each row's stem, in the stems' order; or all 0, if there are too many.
std::vector<std::uint8_t> number_stems(const Model& model) {
  std::unordered_map<std::string_view, std::uint8_t> numbers;
  std::vector<std::uint8_t> stems;
  stems.reserve(model.rows.size());
  for (const Row& row : model.rows) {
    stems.push_back(numbers.try_emplace(stem_of(row.name), numbers.size()).first->second);
    if (numbers.size() > kMostStems) return std::vector<std::uint8_t>(model.rows.size());
  }
  std::array<std::uint8_t, kMostStems> ranks{};
  std::uint8_t rank = 0;
  for (const auto [stem, number] : std::map(numbers.begin(), numbers.end())) ranks[number] = rank++;
  for (std::uint8_t& stem : stems) stem = ranks[stem];
  return stems;
}

std::vector<std::vector<int>> find_families(const std::vector<Key>& keys) {
  using Likeness = Key (*)(Key);
  constexpr std::array<Likeness, 6> kLikenesses{
      [](Key k) { return Key{.stem = k.stem}; },
      [](Key k) { return Key{.sides = k.sides}; },
      [](Key k) { return Key{.sides = k.sides, .coefficients = k.coefficients}; },
      [](Key k) { return Key{0, k.sides, k.kinds, k.coefficients, k.side}; },
      [](Key k) { return Key{.coefficients = k.coefficients}; },
      [](Key k) { return k; }};
  std::vector<std::vector<int>> families;
  std::set<std::vector<int>> known;
  for (const Likeness likeness : kLikenesses) {
    std::map<Key, std::vector<int>> alike;
    for (int g = 0; g < std::ssize(keys); ++g) alike[likeness(keys[g])].push_back(g);
    for (auto& [key, family] : alike) {
      if (alike.size() > 1 && known.insert(family).second) families.push_back(std::move(family));
    }
  }
  return families;
}

}  // namespace

RowGroups group_rows(const Model& model, std::span<const int> degrees) {
  std::vector<Column> columns;
  columns.reserve(model.variables.size());
  for (const Variable& x : model.variables)
    columns.push_back({static_cast<float>(std::max(-x.lower, x.upper)), x.integer});
  const std::vector<std::uint8_t> stems = number_stems(model);

  RowGroups result;
  result.hardness.resize(model.rows.size());
  std::map<Key, std::vector<int>> rows;
  for (int r = 0; r < std::ssize(model.rows); ++r) {
    if (model.rows[r].terms.size() < 2) continue;
    auto [key, hardness] = shape_of(model.rows[r], columns);
    key.stem = stems[r];
    if (!degrees.empty()) {
      const auto degree = [&](Term term) { return degrees[term.index]; };
      const int least = degree(std::ranges::min(model.rows[r].terms, {}, degree));
      key.rarity = static_cast<std::int8_t>(-std::log(least) / std::log(kLengthStep));
    }
    rows[key].push_back(r);
    result.hardness[r] = hardness;
    result.hard_rows += hardness > 0 ? 1 : 0;
  }
  std::vector<Key> keys;
  for (auto& [key, members] : rows) {
    keys.push_back(key);
    result.groups.push_back({std::move(members), key.side == Side::kOneTerm});
  }
  result.families = find_families(keys);
  return result;
}

}  // namespace covey::blocks
