#include "tables.h"

#include "base/fail.h"

namespace covey::python {
namespace {

using io::SettingValue;

// More than any file's, so that only a dict that holds itself gets there.
constexpr int kDeepest = 16;

std::vector<double> numbers_of(nb::handle array, const std::string& place) {
  if (array.is_none()) return {};
  const Numbers numbers({array, place});
  return {numbers.values().begin(), numbers.values().end()};
}

SettingValue value_of(const Given& given, int depth) {
  const nb::handle value = given.value();
  if (depth > kDeepest)
    fail("", "`{}` is nested too deep. Check that it does not hold itself.", given.place());
  if (nb::hasattr(value, "tolist"))
    return value_of({value.attr("tolist")(), given.place()}, depth + 1);
  if (nb::isinstance<HeldFrame>(value)) return {nb::cast<const HeldFrame&>(value).frame};
  if (PyBool_Check(value.ptr())) return {given.flag()};
  if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr())) return {given.number()};
  if (nb::isinstance<nb::str>(value)) return {given.text()};
  if (given.is_path()) return {given.path().string()};
  if (nb::hasattr(value, "keys")) {
    SettingValue::Table table;
    for (const auto& [key, entry] : given.entries()) {
      if (entry) table.entries.emplace_back(value_of(entry, depth + 1)).key = key;
    }
    return {std::move(table)};
  }
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()) && !PyRange_Check(value.ptr()))
    given.wrong("numbers, text or a dict");
  SettingValue::List list;
  for (const Given& item : given.items()) list.items.push_back(value_of(item, depth + 1));
  return {std::move(list)};
}

}  // namespace

std::shared_ptr<const Frame> frame_of(const Given& table) {
  auto frame = std::make_shared<Frame>();
  for (const nb::handle given : helper("cells", table, "covey._frames")) {
    Frame::Column& column = frame->columns.emplace_back();
    column.name = Given(given.attr("name"), table.place()).text();
    column.kind = static_cast<Frame::Column::Kind>(
        Given(given.attr("kind"), "").choice({"numbers", "times", "words"}));
    column.values = numbers_of(given.attr("values"), table.place());
    column.ahead = numbers_of(given.attr("ahead"), table.place());
    for (const nb::handle word : nb::object(given.attr("words")))
      column.words.push_back(Given(word, "").text());
  }
  return frame;
}

io::SettingsFile settings_of(const Given& given) {
  return {value_of(given, 0), std::filesystem::current_path()};
}

}  // namespace covey::python
