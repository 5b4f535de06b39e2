#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace covey::io {

// Finds items (rows, variables, limits) by their `name`. It holds positions only, at 8 bytes a
// slot, as the index of a large model must stay in cache and must not keep the file in memory.
template <class Item>
class NameIndex {
 public:
  explicit NameIndex(const std::vector<Item>& items) : items_(items) {}

  // −1 if no item that was added has the name.
  int find(std::string_view name) const { return slots_[probe(name, hash(name))].position; }

  // False, and no change, if its name is taken.
  bool add(int position) {
    if (2 * count_ >= slots_.size()) grow();
    const std::string_view name = items_[position].name;
    const std::uint32_t key = hash(name);
    Slot& slot = slots_[probe(name, key)];
    if (slot.position >= 0) return false;
    slot = {key, position};
    ++count_;
    return true;
  }

  std::size_t size() const { return count_; }

 private:
  struct Slot {
    std::uint32_t key = 0;
    int position = -1;
  };

  // The last character is added unmixed, so that x_1, x_2, ... fall into neighbouring slots.
  static std::uint32_t hash(std::string_view name) {
    if (name.empty()) return 0;
    const auto last = static_cast<unsigned char>(name.back());
    name.remove_suffix(1);
    std::uint64_t state = name.size();
    const auto mix = [&](std::uint64_t word) {
      state = (state ^ word) * 0x9E3779B97F4A7C15;
      state ^= state >> 32;
    };
    std::uint64_t word = 0;
    for (; name.size() >= 8; name.remove_prefix(8)) {
      std::memcpy(&word, name.data(), 8);
      mix(word);
    }
    word = 0;
    for (const char c : name) word = word << 8 | static_cast<unsigned char>(c);
    mix(word);
    return static_cast<std::uint32_t>(state * 0x9E3779B97F4A7C15 >> 32) + last;
  }

  std::size_t probe(std::string_view name, std::uint32_t key) const {
    std::size_t at = key & (slots_.size() - 1);
    while (slots_[at].position >= 0 &&
           (slots_[at].key != key || items_[slots_[at].position].name != name)) {
      at = next(at);
    }
    return at;
  }

  // An odd stride longer than a run of digits, to step over a whole run that is in the way.
  std::size_t next(std::size_t at) const { return (at + 11) & (slots_.size() - 1); }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot slot : old) {
      if (slot.position < 0) continue;
      std::size_t at = slot.key & (slots_.size() - 1);
      while (slots_[at].position >= 0) at = next(at);
      slots_[at] = slot;
    }
  }

  const std::vector<Item>& items_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::size_t count_ = 0;
};

}  // namespace covey::io
