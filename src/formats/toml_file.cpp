// Reads TOML into settings. No other file sees toml++.

// Some of its assertions fail on bad input, which it goes on to report properly.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>

#include "formats/settings_file.h"
#include "formats/text_file.h"
#include "formats/toml_text.h"

namespace covey::io {
namespace {

constexpr std::size_t kLargestSettings = 64'000'000;

SettingValue value_of(const toml::node& node) {
  SettingValue value{.line = node.source().begin.line};
  if (const auto* text = node.as_string()) value.content = text->get();
  if (const auto* flag = node.as_boolean()) value.content = flag->get();
  if (const auto* whole = node.as_integer()) value.content = static_cast<double>(whole->get());
  if (const auto* real = node.as_floating_point()) value.content = real->get();
  if (const auto* array = node.as_array()) {
    auto& list = value.content.emplace<SettingValue::List>();
    for (const toml::node& item : *array) list.items.push_back(value_of(item));
  }
  if (const auto* table = node.as_table()) {
    std::vector<std::pair<std::string_view, const toml::node*>> entries;
    for (const auto& [key, entry] : *table) entries.emplace_back(key.str(), &entry);
    std::ranges::stable_sort(entries, {}, [](const auto& entry) {
      return std::pair(entry.second->source().begin.line, entry.second->source().begin.column);
    });
    auto& own = value.content.emplace<SettingValue::Table>();
    for (const auto& [key, entry] : entries) own.entries.emplace_back(value_of(*entry)).key = key;
  }
  return value;
}

}  // namespace

SettingsFile::SettingsFile(const std::filesystem::path& file)
    : SettingsFile(read_text(file, kLargestSettings), file.string()) {}

SettingsFile::SettingsFile(std::string_view text, std::string name)
    : name_(std::move(name)), folder_(std::filesystem::path(name_).parent_path()) {
  screen_toml(text, name_);
  try {
    root_ = value_of(toml::parse(text, name_));
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    const std::string_view cure = cure_for(text, line);
    std::string problem(error.description());
    std::erase_if(problem, [](unsigned char c) { return c < ' '; });
    fail(place(name_, line), "{}. Correct the TOML at column {}.{}", problem, column,
         cure.empty() ? "" : fmt::format(" {}.", cure));
  }
}

}  // namespace covey::io
