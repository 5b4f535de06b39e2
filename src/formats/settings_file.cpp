#include "formats/settings_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/text_file.h"

namespace covey::io {
namespace {

constexpr std::size_t kLongestKey = 1000;

bool is_control(unsigned char c) { return c < ' '; }

}  // namespace

// `step` leads from this value to that one, for a place that has no line.
Setting Setting::part(const SettingValue& value, const std::string& key,
                      std::string_view step) const {
  if (place_.empty() && step.starts_with('.')) step.remove_prefix(1);
  std::string where =
      file_->name().empty() ? place_ + std::string(step) : covey::place(file_->name(), value.line);
  if (key.size() > kLongestKey || std::ranges::any_of(key, is_control)) {
    fail(file_->name().empty() ? place_ : where,
         "the key {} has over {} bytes, or a control character. Correct it.", quote(key),
         kLongestKey);
  }
  return {*file_, &value, key, std::move(where)};
}

std::shared_ptr<const Frame> Setting::frame() const {
  const auto* const frame = as<std::shared_ptr<const Frame>>();
  return frame ? *frame : nullptr;
}

void Setting::wrong(std::string_view wanted) const {
  if (!node_) fail(place_, "`{}` is missing. Add it, as {}.", key_, wanted);
  fail(place_, "`{}` has the wrong kind of value. Write {}.", key_, wanted);
}

Setting Setting::operator[](std::string_view key) const {
  if (const auto* table = as<SettingValue::Table>()) {
    const auto found = std::ranges::find(table->entries, key, &SettingValue::key);
    if (found != table->entries.end()) return part(*found, found->key, '.' + found->key);
  } else if (node_) {
    wrong("a table of keys and values");
  }
  return {*file_, nullptr, std::string(key), place_};
}

void Setting::allow(std::initializer_list<std::string_view> keys) const {
  for (const Setting& entry : entries()) {
    if (std::ranges::find(keys, entry.key()) != keys.end()) continue;
    fail(entry.place(), "unknown key {} in {}. {}", quote(entry.key()), key_,
         suggest(entry.key(), {keys.begin(), keys.end()}));
  }
}

std::vector<Setting> Setting::entries() const {
  std::vector<Setting> result;
  if (!node_) return result;
  if (!is_table()) wrong("a table of keys and values");
  for (const SettingValue& entry : as<SettingValue::Table>()->entries)
    result.push_back(part(entry, entry.key, '.' + entry.key));
  return result;
}

std::vector<Setting> Setting::items() const {
  if (!is_list()) return node_ ? std::vector{*this} : std::vector<Setting>{};
  std::vector<Setting> result;
  for (const SettingValue& item : as<SettingValue::List>()->items)
    result.push_back(part(item, key_, fmt::format("[{}]", result.size())));
  return result;
}

std::string Setting::text() const {
  if (!is_text()) wrong("text in quotes");
  return *as<std::string>();
}

double Setting::number() const {
  if (!as<double>()) wrong("a number, without quotes");
  return *as<double>();
}

std::int64_t Setting::integer(std::int64_t least, std::int64_t most) const {
  const double value = number();
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    fail(place_, "`{}` is {}. Choose a whole number from {} to {}.", key_, value, least, most);
  }
  return static_cast<std::int64_t>(value);
}

void Setting::read(int& value, int least) const {
  if (node_) value = static_cast<int>(integer(least, std::numeric_limits<int>::max()));
}

bool Setting::flag() const {
  if (!as<bool>()) wrong("true or false");
  return *as<bool>();
}

Formula Setting::formula() const {
  if (is_text()) return {text(), place_};
  if (is_list()) {
    std::vector<std::string> parts;
    for (const Setting& item : items()) parts.push_back(item.formula().text);
    return {fmt::format("[{}]", fmt::join(parts, ", ")), place_};
  }
  if (!as<double>() || std::isnan(number())) {
    wrong("a number, or a formula in quotes");
  }
  if (std::isinf(number())) return {number() > 0 ? "1 / 0" : "-1 / 0", place_};
  return {fmt::format("{}", number()), place_};
}

std::size_t Setting::choice(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end())
    fail(place_, "unknown {} {}. {}", key_, quote(text()), suggest(text(), names));
  return found - names.begin();
}

std::string Setting::relative_path() const {
  std::string name = text();
  if (std::ranges::any_of(name, is_control)) {
    fail(place_, "in {}, TOML took a \\ for an escape. Write the path with / in place of \\.",
         quote(name));
  }
  std::ranges::replace(name, '\\', '/');
  return name;
}

std::filesystem::path Setting::path() const { return locate(file_->folder(), relative_path()); }

Setting SettingsFile::root() const {
  if (name_.empty()) return {*this, &root_, "the settings", ""};
  return {*this, &root_, "the file", place(name_, 1)};
}

}  // namespace covey::io
