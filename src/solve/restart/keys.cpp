#include "solve/restart/keys.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>
#include <ranges>

namespace covey::fleet {
namespace {

constexpr int kMostStepsBack = 100;  // In the search for a moment before a new one.

Key stride(int axis) { return scramble(static_cast<Key>(axis)) | 1; }

}  // namespace

// The finalizer of SplitMix64.
Key scramble(Key key) {
  key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9;
  key = (key ^ (key >> 27)) * 0x94D049BB133111EB;
  return key ^ (key >> 31);
}

// From the end, as numbers are counted from there. Each is a '0' in the rest of the name.
Key key_of(std::string_view name) {
  constexpr Key kPrime = 0x100000001B3;  // Of the FNV hash.
  Key stem = 0;
  Key numbers = 0;
  Key place = 0;  // What the next digit counts; 0 outside a number.
  int axis = 0;
  for (const char letter : std::views::reverse(name)) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit || place == 0) stem = (stem ^ static_cast<Key>(digit ? '0' : letter)) * kPrime;
    if (digit && place == 0) place = stride(--axis);
    if (digit) numbers += place * static_cast<Key>(letter - '0');
    place = digit ? 10 * place : 0;
  }
  return scramble(stem) + numbers;
}

Key Horizon::offset(std::int64_t then) const {
  return static_cast<Key>(first - then) * stride(axis);
}

std::vector<int> KeyList::match(std::span<const Key> today, const Horizon& horizon) const {
  std::vector<int> positions(today.size(), -1);
  if (first == horizon.first && std::ranges::equal(keys, today)) {
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }
  if (keys.empty()) return positions;
  boost::unordered_flat_map<Key, int> known(keys.size());
  for (int position = 0; const Key key : keys) known.emplace(key, position++);
  const Key offset = horizon.offset(first);
  const Key step = stride(horizon.axis);
  for (std::size_t k = 0; k < today.size(); ++k) {
    auto found = known.find(today[k] + offset);
    for (Key back = 1; found == known.end() && back <= kMostStepsBack; ++back)
      found = known.find(today[k] + offset - back * step);
    if (found == known.end()) found = known.find(today[k]);
    if (found != known.end()) positions[k] = found->second;
  }
  return positions;
}

}  // namespace covey::fleet
