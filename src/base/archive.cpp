#include "base/archive.h"

#include <fmt/format.h>

#include <boost/hash2/xxhash.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

namespace covey {

std::uint64_t checksum(std::span<const std::uint8_t> bytes, std::uint64_t seed) {
  boost::hash2::xxhash_64 hash(seed);
  hash.update(bytes.data(), bytes.size());
  return hash.result();
}

// Every item takes at least a byte, so a false count cannot claim much memory.
std::size_t Archive::count(std::size_t size) {
  std::uint64_t stored = size;
  if (mode_ != Mode::kDescribe) raw(&stored, sizeof stored);
  expect(stored <= rest_.size());
  return stored;
}

void Archive::item(bool& value) {
  std::uint8_t byte = !reads() && value ? 1 : 0;
  if (mode_ == Mode::kDescribe) {
    mark(value ? "true" : "false", true);
    return;
  }
  raw(&byte, 1);
  expect(byte <= 1);
  if (reads()) value = byte == 1;
}

void Archive::item(std::string& text) {
  if (mode_ == Mode::kDescribe) {
    describe(text);
    return;
  }
  const std::size_t size = count(text.size());
  if (reads()) text.resize(size);
  raw(text.data(), size);
}

void Archive::separate() {
  if (!json_.empty() && json_.back() != '[' && json_.back() != '{' && json_.back() != ':')
    json_ += ',';
}

void Archive::describe_key(std::string_view name) { mark(fmt::format("\"{}\":", name), true); }
void Archive::describe(std::int64_t value) { mark(fmt::to_string(value), true); }

// JSON has no infinities, so they are given as text.
void Archive::describe(double value) {
  mark(std::isfinite(value) ? fmt::to_string(value) : fmt::format("\"{}\"", value), true);
}

void Archive::describe(std::string_view text) {
  mark(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), true);
}

}  // namespace covey
