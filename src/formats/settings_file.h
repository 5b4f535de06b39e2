#pragma once

// Some of toml++'s assertions fail on bad input, which it goes on to report properly.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/option.h"
#include "covey/data.h"

namespace covey::io {

// A value in a TOML file, which may be absent. Asking for the wrong type throws, with the line.
class Setting {
 public:
  Setting(const toml::node* node, std::string key, std::string place)
      : node_(node), key_(std::move(key)), place_(std::move(place)) {}

  explicit operator bool() const { return node_ != nullptr; }
  const std::string& key() const { return key_; }
  const std::string& place() const { return place_; }  // If it is absent, its table's.
  bool is_table() const { return node_ != nullptr && node_->is_table(); }
  bool is_list() const { return node_ != nullptr && node_->is_array(); }
  bool is_text() const { return node_ != nullptr && node_->is_string(); }

  Setting operator[](std::string_view key) const;
  // Throws if the table has any other key.
  void allow(std::initializer_list<std::string_view> keys) const;
  // A table's entries in the file's order; a list's items; nothing if absent.
  std::vector<Setting> entries() const;
  std::vector<Setting> items() const;  // A single value counts as a list of one.

  // These throw if the value is absent.
  std::string text() const;
  double number() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  bool flag() const;
  Formula formula() const;             // Text, a number or a list of those.
  std::string relative_path() const;   // With / between its parts.
  std::filesystem::path path() const;  // From the TOML file's folder.

  std::size_t choice(const std::vector<std::string>& names) const;  // Its position among them.

  // Runs a check, and gives an OptionError the line of this table's key that it names.
  template <class Check>
  void locating(Check check) const {
    try {
      check();
    } catch (const OptionError& error) {
      throw_input_error((*this)[error.option()].place(), error.what());
    }
  }

  // These leave `value` as it is if the setting is absent.
  void read(double& value) const { value = node_ ? number() : value; }
  void read(int& value, int least = 1) const;
  void read(bool& value) const { value = node_ ? flag() : value; }
  template <class Value>
  void read(std::optional<Value>& value) const {
    if (node_) read(value.emplace());
  }

 private:
  [[noreturn]] void wrong(std::string_view wanted) const;

  const toml::node* node_;
  std::string key_;
  std::string place_;
};

class SettingsFile {
 public:
  explicit SettingsFile(const std::filesystem::path& file);
  SettingsFile(std::string_view text, std::string name);

  Setting root() const { return {&table_, "the file", covey::place(name_, 1)}; }

 private:
  std::string name_;
  toml::table table_;
};

}  // namespace covey::io
