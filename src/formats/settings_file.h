#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/fail.h"
#include "base/option.h"
#include "covey/data.h"
#include "covey/frame.h"

namespace covey::io {

// A value as it was given, in a TOML file or in a dict.
struct SettingValue {
  struct List {
    std::vector<SettingValue> items;
  };
  struct Table {
    std::vector<SettingValue> entries;  // In the order given.
  };

  std::variant<std::monostate, bool, double, std::string, List, Table, std::shared_ptr<const Frame>>
      content{};
  std::uint32_t line = 0;
  std::string key{};  // In its table.
};

class SettingsFile;

// A value that may be absent. Asking for the wrong type throws, with its place: a file's line, or a
// dict's keys.
class Setting {
 public:
  Setting(const SettingsFile& file, const SettingValue* node, std::string key, std::string place)
      : file_(&file), node_(node), key_(std::move(key)), place_(std::move(place)) {}

  explicit operator bool() const { return node_ != nullptr; }
  const std::string& key() const { return key_; }
  const std::string& place() const { return place_; }  // If it is absent, its table's.
  bool is_table() const { return as<SettingValue::Table>() != nullptr; }
  bool is_list() const { return as<SettingValue::List>() != nullptr; }
  bool is_text() const { return as<std::string>() != nullptr; }
  std::shared_ptr<const Frame> frame() const;  // Null unless it is a table of rows in memory.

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

  Setting part(const SettingValue& value, const std::string& key, std::string_view step) const;
  template <class Content>
  const Content* as() const {
    return node_ ? std::get_if<Content>(&node_->content) : nullptr;
  }

  const SettingsFile* file_;
  const SettingValue* node_;
  std::string key_;
  std::string place_;
};

class SettingsFile {
 public:
  explicit SettingsFile(const std::filesystem::path& file);
  SettingsFile(std::string_view text, std::string name);
  // In place of a file. Its paths start from the folder.
  SettingsFile(SettingValue root, std::filesystem::path folder)
      : folder_(std::move(folder)), root_(std::move(root)) {}

  Setting root() const;
  const std::string& name() const { return name_; }  // Empty without a file.
  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::string name_;
  std::filesystem::path folder_;
  SettingValue root_;
};

}  // namespace covey::io
