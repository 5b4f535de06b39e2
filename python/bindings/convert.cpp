#include "convert.h"

#include <fmt/ranges.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/fail.h"
#include "covey/files.h"

namespace covey::python {
namespace {

nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

template <class Number>
std::vector<double> widened(const Py_buffer& buffer) {
  const auto* const first = static_cast<const Number*>(buffer.buf);
  return {first, first + buffer.len / buffer.itemsize};
}

// Calls add(name, numbers) for each column of numbers, and skip(name, why) for the others.
template <class Add, class Skip>
void for_each_column(const Given& table, Add add, Skip skip) {
  const nb::object pairs = PyDict_CheckExact(table.value().ptr())
                               ? checked(PyDict_Items(table.value().ptr()))
                               : helper("columns", table);
  for (const nb::handle pair : pairs) {
    const std::string name = Given(nb::str(nb::object(pair[0])), table.place()).text();
    const Given column(nb::object(pair[1]), fmt::format("{}.{}", table.place(), name));
    std::optional<Numbers> numbers;
    try {
      numbers.emplace(column);
    } catch (const InputError& error) {
      skip(name, error.what());
    }
    if (numbers) add(name, *numbers);
  }
}

// Adds the column of `rows` values at `first`, or one for each of its `size` components.
void add_columns(Table& table, const std::string& name, const double* first, std::size_t rows,
                 std::optional<std::size_t> size, bool brackets, std::string_view place) {
  const auto other = std::ranges::find(table.columns, "", &Column::fault);
  if (other != table.columns.end() && rows != table.rows) {
    fail(place, "{} has {} rows and {} has {}. Give all columns the same number.", quote(name),
         rows, quote(other->name), table.rows);
  }
  table.rows = rows;
  for (std::size_t k = 0; k < size.value_or(1); ++k) {
    Column& column = table.columns.emplace_back(name, std::vector<double>(rows));
    if (size) column.name += brackets ? fmt::format("[{}]", k) : fmt::format("_{}", k);
    for (std::size_t row = 0; row < rows; ++row)
      column.values[row] = first[row * size.value_or(1) + k];
  }
}

}  // namespace

nb::object helper(const char* name, const Given& given, const char* module) {
  try {
    return nb::module_::import_(module).attr(name)(given.value());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    throw_input_error(given.place(), nb::str(error.value()).c_str());
  }
}

void Given::wrong(std::string_view wanted) const {
  if (!*this) fail("", "`{}` is missing. Give {}.", place_, wanted);
  const bool brief = PyNumber_Check(value_.ptr()) == 1 && !nb::hasattr(value_, "__len__");
  if (brief || nb::isinstance<nb::str>(value_))
    fail("", "`{}` is {:.80}. Give {}.", place_, nb::repr(value_).c_str(), wanted);
  fail("", "`{}` is of type {}. Give {}.", place_, Py_TYPE(value_.ptr())->tp_name, wanted);
}

bool Given::is_path() const {
  return nb::isinstance<nb::str>(value_) || nb::hasattr(value_.type(), "__fspath__");
}

nb::dict Given::mapping() const {
  if (nb::isinstance<nb::dict>(value_)) return nb::borrow<nb::dict>(value_);
  if (!*this) return {};
  if (!nb::hasattr(value_, "keys")) wrong("a dict");
  return nb::borrow<nb::dict>(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(value_));
}

Given Given::operator[](const char* key) const {
  const nb::dict all = mapping();
  PyObject* const found = PyDict_GetItemString(all.ptr(), key);
  return {found ? found : Py_None, place_.empty() ? key : place_ + '.' + key};
}

void Given::allow(std::initializer_list<std::string_view> keys) const {
  for (const auto [key, value] : mapping()) {
    if (nb::isinstance<nb::str>(key) && std::ranges::count(keys, Given(key, "").text()) > 0)
      continue;
    const std::string name = Given(nb::str(key), "").text();
    fail(place_, "unknown key {}. {}", quote(name), suggest(name, {keys.begin(), keys.end()}));
  }
}

std::vector<std::pair<std::string, Given>> Given::entries() const {
  std::vector<std::pair<std::string, Given>> result;
  for (const auto [key, value] : mapping()) {
    if (!nb::isinstance<nb::str>(key) || PyUnicode_GetLength(key.ptr()) == 0)
      fail(place_, "a key is empty or not text. Give each a name.");
    std::string name = Given(key, "").text();
    Given entry(value, place_.empty() ? name : place_ + '.' + name);
    result.emplace_back(std::move(name), std::move(entry));
  }
  return result;
}

std::vector<Given> Given::items() const {
  std::vector<Given> result;
  if (!*this) return result;
  if (nb::isinstance<nb::str>(value_) || !nb::isinstance<nb::iterable>(value_)) wrong("a list");
  for (const nb::handle item : value_)
    result.emplace_back(item, fmt::format("{}[{}]", place_, result.size()));
  return result;
}

std::string Given::text() const {
  if (!nb::isinstance<nb::str>(value_)) wrong("text");
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(value_.ptr(), &size);
  if (data) return {data, data + size};
  PyErr_Clear();
  const nb::bytes raw(checked(PyUnicode_AsEncodedString(value_.ptr(), "utf-8", "surrogateescape")));
  return {raw.c_str(), raw.size()};
}

std::filesystem::path Given::path() const {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(value_.ptr(), static_cast<void*>(&bytes)) == 0) {
    PyErr_Clear();
    wrong("a path");
  }
  return nb::steal<nb::bytes>(bytes).c_str();
}

double Given::number() const {
  const double result = PyFloat_AsDouble(value_.ptr());
  if (!PyErr_Occurred() && !PyBool_Check(value_.ptr())) return result;
  PyErr_Clear();
  wrong("a number");
}

std::int64_t Given::integer(std::int64_t least, std::int64_t most) const {
  const double value = number();
  if (!(value == std::floor(value) && value >= static_cast<double>(least) &&
        value <= static_cast<double>(most))) {
    wrong(fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(value);
}

std::size_t Given::choice(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end())
    fail("", "unknown {} {}. {}", place_, quote(text()), suggest(text(), names));
  return found - names.begin();
}

bool Given::flag() const {
  const Numbers numbers(*this);
  if (numbers.axes() > 0 || (numbers.values()[0] != 0 && numbers.values()[0] != 1))
    wrong("True or False");
  return numbers.values()[0] == 1;
}

Table Given::table(bool brackets) const {
  if (!*this) return {};
  if (!nb::isinstance<nb::dict>(value_) && is_path()) return read_table(path());
  Table table;
  const auto add = [&](const std::string& name, const Numbers& numbers) {
    if (numbers.axes() < 1 || numbers.axes() > 2) numbers.wrong_shape("(rows,) or (rows, size)");
    const bool vector = numbers.axes() == 2;
    add_columns(table, name, numbers.values().data(), numbers.length(vector ? 1 : 0),
                vector ? std::optional(numbers.length(0)) : std::nullopt, brackets, place_);
  };
  for_each_column(*this, add, [&](const std::string& name, const char* why) {
    table.columns.push_back({name, {}, why});
  });
  if (table.rows == 0 && !table.columns.empty())
    table.rows = nb::cast<std::size_t>(helper("length", *this));
  return table;
}

std::vector<Table> Given::tables() const {
  std::vector<Table> result;
  if (!*this) return result;
  if (nb::isinstance<nb::list>(value_) || nb::isinstance<nb::tuple>(value_)) {
    for (const Given& item : items()) result.push_back(item.table(false));
    return result;
  }
  if (!nb::isinstance<nb::dict>(value_)) wrong("a list of tables, or a dict of stacked columns");
  const auto add = [&](const std::string& name, const Numbers& numbers) {
    const bool vector = numbers.axes() == 3;
    const std::size_t agents = numbers.length(vector ? 2 : 1);
    if (numbers.axes() < 2 || numbers.axes() > 3 || (!result.empty() && agents != result.size()))
      numbers.wrong_shape("(agents, samples) or (agents, samples, size), alike for all columns");
    result.resize(agents);
    for (std::size_t i = 0; i < agents; ++i) {
      add_columns(result[i], name, numbers.values().data() + i * (numbers.values().size() / agents),
                  numbers.length(vector ? 1 : 0),
                  vector ? std::optional(numbers.length(0)) : std::nullopt, false, place_);
    }
  };
  for_each_column(*this, add, [](const std::string&, const char* why) { throw InputError(why); });
  return result;
}

Network Given::network() const {
  if (is_path()) return read_network(path());
  const Numbers edges(*this);
  const std::size_t width = edges.length(0);
  if (!edges.values().empty() && (edges.axes() != 2 || width < 2 || width > 3))
    edges.wrong_shape("(edges, 2), or (edges, 3) with weights");
  Network network{.shape = Network::Shape::kEdges, .weighted = width == 3, .origin = place_};
  const auto end = [&](double agent) {
    return static_cast<int>(Given(nb::float_(agent), place_).integer(0, INT32_MAX));
  };
  for (std::size_t at = 0; at < edges.values().size(); at += width) {
    const double* edge = &edges.values()[at];
    network.edges.push_back({end(edge[0]), end(edge[1]), network.weighted ? edge[2] : 0});
  }
  return network;
}

Numbers::Numbers(const Given& given) : given_(given) {
  const nb::handle value = given.value();
  if (!given) given.wrong("numbers");
  if (PyFloat_CheckExact(value.ptr()) || PyBool_Check(value.ptr()) ||
      PyLong_CheckExact(value.ptr())) {
    single_ = PyBool_Check(value.ptr()) ? static_cast<double>(value.is(Py_True)) : given.number();
    values_ = {&single_, 1};
    return;
  }
  // A subclass may mean more than its buffer holds, as a masked array does.
  if (std::string_view(Py_TYPE(value.ptr())->tp_name) == "numpy.ndarray" && view(value)) return;
  if (!view(helper("as_floats", given))) given.wrong("numbers");
}

Numbers::~Numbers() { PyBuffer_Release(&buffer_); }

bool Numbers::view(nb::handle array) {
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  const std::string_view format = buffer_.format;
  if (format == "i") {
    converted_ = widened<int>(buffer_);
  } else if (format == "l") {
    converted_ = widened<long>(buffer_);
  } else if (format == "?") {
    converted_ = widened<std::uint8_t>(buffer_);
  } else if (format != "d") {
    PyBuffer_Release(&buffer_);
    return false;
  }
  shape_ = {buffer_.shape, static_cast<std::size_t>(buffer_.ndim)};
  values_ = converted_;
  if (format == "d")
    values_ = {static_cast<const double*>(buffer_.buf), buffer_.len / sizeof(double)};
  return true;
}

std::vector<int> Numbers::positions(std::size_t count) const {
  std::vector<int> result;
  result.reserve(values_.size());
  for (const double value : values_) {
    if (!(value >= 0 && value < static_cast<double>(count) && static_cast<int>(value) == value)) {
      fail(given_.place(), "it holds the index {}. Give whole numbers from 0 to below {}.", value,
           count);
    }
    result.push_back(static_cast<int>(value));
  }
  return result;
}

void Numbers::wrong_shape(std::string_view wanted) const {
  fail("", "`{}` has the shape ({}{}). Give it {}.", given_.place(), fmt::join(shape_, ", "),
       axes() == 1 ? "," : "", wanted);
}

nb::str to_str(std::string_view text) {
  const nb::bytes raw(text.data(), text.size());
  return nb::borrow<nb::str>(checked(PyUnicode_FromEncodedObject(raw.ptr(), "utf-8", "replace")));
}

nb::object to_number(std::optional<double> value) {
  if (!value) return nb::none();
  return nb::float_(*value);
}

nb::object to_array(std::vector<double> values) {
  using Values = std::vector<double>;
  auto held = std::make_unique<Values>(std::move(values));
  const nb::capsule owner(held.get(), [](void* own) noexcept { delete static_cast<Values*>(own); });
  Values& own = *held.release();
  return nb::ndarray<nb::numpy, double>(own.data(), {own.size()}, owner).cast();
}

nb::object to_array(std::span<const double> values, nb::handle owner) {
  return nb::ndarray<nb::numpy, const double>(values.data(), {values.size()}, owner).cast();
}

}  // namespace covey::python
