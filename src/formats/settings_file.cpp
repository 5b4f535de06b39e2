#include "formats/settings_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/text_file.h"
#include "formats/toml_text.h"

namespace covey::io {
namespace {

constexpr std::size_t kLargestSettings = 64'000'000;
constexpr std::size_t kLongestKey = 1000;

bool is_control(unsigned char c) { return c < ' '; }

Setting wrap(const toml::node& node, std::string_view key) {
  std::string where = place(*node.source().path, node.source().begin.line);
  if (key.size() > kLongestKey || std::ranges::any_of(key, is_control)) {
    fail(where, "the key {} has over {} bytes, or a control character. Correct it.", quote(key),
         kLongestKey);
  }
  return {&node, std::string(key), std::move(where)};
}

}  // namespace

void Setting::wrong(std::string_view wanted) const {
  if (!node_) fail(place_, "`{}` is missing. Add it, as {}.", key_, wanted);
  fail(place_, "`{}` has the wrong kind of value. Write {}.", key_, wanted);
}

Setting Setting::operator[](std::string_view key) const {
  if (node_ && !is_table()) wrong("a table of keys and values");
  const toml::node* child = node_ ? node_->as_table()->get(key) : nullptr;
  return child ? wrap(*child, key) : Setting(nullptr, std::string(key), place_);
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
  for (const auto& [key, node] : *node_->as_table()) result.push_back(wrap(node, key.str()));
  std::ranges::sort(result, {}, [](const Setting& entry) {
    return std::pair(entry.node_->source().begin.line, entry.node_->source().begin.column);
  });
  return result;
}

std::vector<Setting> Setting::items() const {
  if (!is_list()) return node_ ? std::vector{*this} : std::vector<Setting>{};
  std::vector<Setting> result;
  for (const toml::node& node : *node_->as_array()) result.push_back(wrap(node, key_));
  return result;
}

std::string Setting::text() const {
  if (!is_text()) wrong("text in quotes");
  return node_->as_string()->get();
}

double Setting::number() const {
  if (!node_ || !node_->is_number()) wrong("a number, without quotes");
  return node_->is_integer() ? static_cast<double>(node_->as_integer()->get())
                             : node_->as_floating_point()->get();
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
  if (!node_ || !node_->is_boolean()) wrong("true or false");
  return node_->as_boolean()->get();
}

Formula Setting::formula() const {
  if (is_text()) return {text(), place_};
  if (is_list()) {
    std::vector<std::string> parts;
    for (const Setting& item : items()) parts.push_back(item.formula().text);
    return {fmt::format("[{}]", fmt::join(parts, ", ")), place_};
  }
  if (!node_ || !node_->is_number() || std::isnan(number())) {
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

std::filesystem::path Setting::path() const {
  const std::string name = relative_path();
  return locate(std::filesystem::path(*node_->source().path).parent_path(), name);
}

SettingsFile::SettingsFile(const std::filesystem::path& file)
    : SettingsFile(read_text(file, kLargestSettings), file.string()) {}

SettingsFile::SettingsFile(std::string_view text, std::string name) : name_(std::move(name)) {
  screen_toml(text, name_);
  try {
    table_ = toml::parse(text, name_);
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    const std::string_view cure = cure_for(text, line);
    std::string problem(error.description());
    std::erase_if(problem, is_control);
    fail(place(name_, line), "{}. Correct the TOML at column {}.{}", problem, column,
         cure.empty() ? "" : fmt::format(" {}.", cure));
  }
}

}  // namespace covey::io
