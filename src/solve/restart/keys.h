// Finds a variable or a limit of an earlier fleet by its name, even after the horizon has moved.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace covey::fleet {

// A name's hash. It is linear in each whole number in the name, so that the key of `buy[8]` is that
// of `buy[7]` and one stride. A collision can only spoil a start, never a result.
using Key = std::uint64_t;

Key key_of(std::string_view name);
Key scramble(Key key);

// Items without a name are told apart by their position.
template <class Item>
std::vector<Key> keys_of(const std::vector<Item>& items) {
  std::vector<Key> keys;
  keys.reserve(items.size());
  for (const Item& item : items)
    keys.push_back(item.name.empty() ? scramble(keys.size()) : key_of(item.name));
  return keys;
}

struct Horizon {
  std::int64_t first = 0;  // The sum of all shifts so far.
  int axis = -1;           // The number in a name that counts time: −1 is the last.

  // What to add to a key, for the one that the same moment had when the horizon began at `then`.
  Key offset(std::int64_t then) const;
};

// The keys of some items, at one time.
struct KeyList {
  std::vector<Key> keys;
  std::int64_t first = 0;  // Of the horizon.

  // For each of today's keys, the position here of the same moment or, for a moment that is new,
  // of the latest before it. −1 if there is neither.
  std::vector<int> match(std::span<const Key> today, const Horizon& horizon) const;
};

}  // namespace covey::fleet
