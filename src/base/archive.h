// Values as bytes, for messages and saved state. A type lists its fields once, in a member
// `keep(Archive&)` or a free `keep(Archive&, T&)`, and that list writes, reads and describes it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "covey/data.h"

namespace covey {

static_assert(std::endian::native == std::endian::little, "The byte formats are little-endian.");

// The bytes are not what the reader expects.
class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("a message or saved state is malformed") {}
};

std::uint64_t checksum(std::span<const std::uint8_t> bytes, std::uint64_t seed = 0);  // XXH64

class Archive {
 public:
  enum class Mode { kWrite, kRead, kDescribe };

  explicit Archive(Mode mode = Mode::kWrite) : mode_(mode) {}
  explicit Archive(std::span<const std::uint8_t> bytes) : mode_(Mode::kRead), rest_(bytes) {}

  bool reads() const { return mode_ == Mode::kRead; }
  std::span<const std::uint8_t> rest() const { return rest_; }
  Bytes& bytes() { return bytes_; }
  // What was described, as the members of a JSON object without its braces.
  const std::string& json() const { return json_; }

  // Numbers, text, and vectors, arrays, pairs and optionals of anything here. Avoid size_t,
  // and vectors of items with no fields.
  template <class T>
  Archive& operator()(std::string_view name, T& value) {
    if (mode_ == Mode::kDescribe) describe_key(name);
    item(value);
    return *this;
  }
  template <class T>
  Archive& put(std::string_view name, const T& value) {
    return (*this)(name, const_cast<T&>(value));  // Only reading changes it.
  }
  // For values whose number the reader knows.
  template <class T>
  Archive& fixed(std::string_view name, std::span<T> values) {
    if (mode_ == Mode::kDescribe) describe_key(name);
    items(values);
    return *this;
  }
  // Throws Malformed if what has been read breaks a condition.
  void expect(bool holds) const {
    if (reads() && !holds) throw Malformed();
  }

 private:
  void raw(void* data, std::size_t size) {
    auto* const first = static_cast<std::uint8_t*>(data);
    if (mode_ == Mode::kWrite) {
      bytes_.insert(bytes_.end(), first, first + size);
    } else if (size > 0) {
      expect(size <= rest_.size());
      std::memcpy(first, rest_.data(), size);
      rest_ = rest_.subspan(size);
    }
  }
  std::size_t count(std::size_t size);
  void separate();
  void describe_key(std::string_view name);
  void describe(double value);
  void describe(std::int64_t value);
  void describe(std::string_view text);
  void mark(std::string_view text, bool opens);

  template <class T>
  void items(std::span<T> values) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (mode_ != Mode::kDescribe) {
        raw(values.data(), values.size_bytes());
        return;
      }
    }
    mark("[", true);
    for (T& value : values) item(value);
    mark("]", false);
  }

  void item(bool& value);
  void item(std::string& text);
  template <class T, class Allocator>
  void item(std::vector<T, Allocator>& values) {
    values.resize(count(values.size()));
    items(std::span<T>(values));
  }
  template <class T, std::size_t N>
  void item(std::array<T, N>& values) {
    items(std::span<T>(values));
  }
  template <class First, class Second>
  void item(std::pair<First, Second>& pair) {
    mark("[", true);
    item(pair.first);
    item(pair.second);
    mark("]", false);
  }
  template <class T>
  void item(std::optional<T>& value) {
    bool present = value.has_value();
    if (mode_ != Mode::kDescribe) item(present);
    if (reads()) value = present ? std::optional<T>(std::in_place) : std::nullopt;
    if (value) {
      item(*value);
    } else {
      mark("null", true);
    }
  }
  template <class T>
  void item(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      using Shown = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
      mode_ == Mode::kDescribe ? describe(static_cast<Shown>(value)) : raw(&value, sizeof value);
    } else {
      mark("{", true);
      if constexpr (requires { value.keep(*this); }) {
        value.keep(*this);
      } else {
        keep(*this, value);
      }
      mark("}", false);
    }
  }

  Mode mode_;
  Bytes bytes_;
  std::span<const std::uint8_t> rest_;
  std::string json_;
};

inline void Archive::mark(std::string_view text, bool opens) {
  if (mode_ != Mode::kDescribe) return;
  if (opens) separate();
  json_ += text;
}

template <class T>
Bytes pack(const T& value) {
  Archive out;
  return std::move(out.put("", value).bytes());
}

template <class T>
T unpack(std::span<const std::uint8_t> bytes) {
  T value{};
  Archive in(bytes);
  in("", value);
  in.expect(in.rest().empty());
  return value;
}

}  // namespace covey
