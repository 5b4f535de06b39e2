// Reads results back in.
#include "solve/files/result_files.h"

#include <charconv>
#include <cmath>
#include <unordered_map>

#include "base/fail.h"
#include "base/text.h"
#include "covey/files.h"
#include "formats/name_index.h"
#include "formats/unicode.h"

namespace covey {
namespace {

// Undoes what results do to a name: an apostrophe guards it from spreadsheets, and a byte that is
// not UTF-8 is written as \xe9.
std::string_view unguarded(std::string_view name) {
  return name.substr(name.starts_with('\'') ? 1 : 0);
}

std::string plain_form(std::string_view name) {
  std::string plain;
  for (name = trim(name); !name.empty();) {
    unsigned char byte = 0;
    const bool escaped = name.size() >= 4 && name.starts_with("\\x") &&
                         std::from_chars(&name[2], &name[2] + 2, byte, 16).ptr == &name[2] + 2;
    plain += escaped ? static_cast<char>(byte) : name[0];
    name.remove_prefix(escaped ? 4 : 1);
  }
  return io::composed(std::move(plain));
}

// Finds agents, variables or limits by the names in a table.
template <class Item>
class Names {
 public:
  explicit Names(const std::vector<Item>& items) : items_(items), exact_(items) {
    for (int k = 0; k < std::ssize(items); ++k) exact_.add(k);
  }

  int find(std::string_view cell) {
    if (const int found = exact_.find(unguarded(cell)); found >= 0) return found;
    for (int k = plain_.empty() ? 0 : std::ssize(items_); k < std::ssize(items_); ++k)
      plain_.emplace(plain_form(items_[k].name), k);
    const auto found = plain_.find(plain_form(unguarded(cell)));
    return found == plain_.end() ? -1 : found->second;
  }

  int require(const io::Sheet& sheet, std::size_t row, int column, std::string_view what) {
    const std::string_view cell = sheet.text(row, column);
    if (const int found = find(cell); found >= 0) return found;
    std::vector<std::string> names;
    names.reserve(items_.size());
    for (const Item& item : items_) names.push_back(item.name);
    fail(sheet.place(row), "unknown {} {}. {}", what, quote(cell), suggest(cell, names));
  }

 private:
  const std::vector<Item>& items_;
  io::NameIndex<Item> exact_;
  std::unordered_map<std::string, int> plain_;
};

}  // namespace

Plan read_plan(const std::filesystem::path& file, const Fleet& fleet) {
  return io::read_plan(io::Sheet(file), fleet);
}

Plan io::read_plan(const Sheet& sheet, const Fleet& fleet) {
  const int agent_column = sheet.require("agent");
  const int variable_column = sheet.require("variable");
  const int value_column = sheet.require("value");
  Names agents(fleet.agents);
  std::vector<Names<Variable>> variables;
  Plan plan;
  for (const Agent& agent : fleet.agents) {
    variables.emplace_back(agent.model.variables);
    plan.emplace_back(agent.model.variables.size(), std::nan(""));
  }
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const int i = agents.require(sheet, row, agent_column, "agent");
    double& value = plan[i][variables[i].require(sheet, row, variable_column, "variable")];
    if (!std::isnan(value))
      fail(sheet.place(row), "this variable has a value already. Keep one line.");
    value = sheet.finite_number(row, value_column);
  }
  for (std::size_t i = 0; i < plan.size(); ++i) {
    for (std::size_t k = 0; k < plan[i].size(); ++k) {
      if (!std::isnan(plan[i][k])) continue;
      fail(sheet.source(), "variable {} of agent {} has no value. List every variable, zeros too.",
           quote(fleet.agents[i].model.variables[k].name), quote(fleet.agents[i].name));
    }
  }
  return plan;
}

std::vector<double> read_prices(const std::filesystem::path& file, const Fleet& fleet) {
  const io::Sheet sheet(file);
  const int name = sheet.require("row");
  const int price = sheet.require("price");
  Names limits(fleet.limits);
  std::vector<double> prices(fleet.limits.size());
  bool any = prices.empty();
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const int limit = limits.find(sheet.text(row, name));
    if (limit >= 0) prices[limit] = sheet.finite_number(row, price);
    any = any || limit >= 0;
  }
  if (!any)
    fail(sheet.source(), "it names none of this fleet's limits. Give a like fleet's prices.");
  return prices;
}

}  // namespace covey
