// Between Python's values and covey's. Everything here needs the interpreter lock, and throws
// InputError for a value that it cannot use; `place` names the argument for that message.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/data.h"
#include "covey/network.h"

namespace covey::python {

namespace nb = nanobind;

// A value that a caller gave, which may be None.
class Given {
 public:
  Given(nb::handle value, std::string place)
      : value_(nb::borrow(value)), place_(std::move(place)) {}

  explicit operator bool() const { return !value_.is_none(); }
  nb::handle value() const { return value_; }
  const std::string& place() const { return place_; }

  bool is_path() const;

  // Of a mapping. None counts as an empty one.
  Given operator[](const char* key) const;
  void allow(std::initializer_list<std::string_view> keys) const;
  std::vector<std::pair<std::string, Given>> entries() const;
  std::vector<Given> items() const;  // Of anything that can be iterated, except text.

  std::string text() const;
  std::filesystem::path path() const;
  double number() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  std::size_t choice(const std::vector<std::string>& names) const;  // Its position among them.
  bool flag() const;

  // These leave `into` as it is for None.
  void read(double& into) const { into = *this ? number() : into; }
  void read(bool& into) const { into = *this ? flag() : into; }

  // A data frame, a mapping of columns, or a file. A column of vectors becomes name[0], name[1],
  // ..., or without `brackets`, for a fleet's formulas, name_0, name_1, ...
  Table table(bool brackets) const;
  // A list of those, or a dict of columns that have a row for each agent.
  std::vector<Table> tables() const;
  // A shape, a file, or an array of edges.
  Network network() const;

  [[noreturn]] void wrong(std::string_view wanted) const;

 private:
  nb::dict mapping() const;

  nb::object value_;
  std::string place_;
};

// A number or an array of them, as doubles in row-major order.
class Numbers {
 public:
  explicit Numbers(const Given& given);
  ~Numbers();
  Numbers(const Numbers&) = delete;
  Numbers& operator=(const Numbers&) = delete;

  std::size_t axes() const { return shape_.size(); }
  // Counted from the last axis. It is 1 beyond the first.
  std::size_t length(std::size_t axis) const { return axis < axes() ? shape_.rbegin()[axis] : 1; }
  std::span<const double> values() const { return values_; }
  std::vector<int> positions(std::size_t count) const;  // Throws unless each is below the count.

  [[noreturn]] void wrong_shape(std::string_view wanted) const;

 private:
  bool view(nb::handle array);

  const Given given_;
  Py_buffer buffer_{};
  std::span<const Py_ssize_t> shape_;
  std::span<const double> values_;
  std::vector<double> converted_;
  double single_ = 0;
};

// Calls a function of the Python package.
nb::object helper(const char* name, const Given& given, const char* module = "covey._arrays");

nb::str to_str(std::string_view text);  // Names from files may not be valid UTF-8.
nb::object to_number(std::optional<double> value);
nb::object to_array(std::vector<double> values);
nb::object to_array(std::span<const double> values, nb::handle owner);  // Read-only, and no copy.

template <class Item>
nb::list to_names(const std::vector<Item>& items) {
  nb::list names;
  for (const Item& item : items) names.append(to_str(item.name));
  return names;
}

}  // namespace covey::python
