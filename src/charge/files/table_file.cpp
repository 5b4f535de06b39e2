#include "charge/files/table_file.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "formats/text_file.h"
#include "formats/times.h"

namespace covey::charging {
namespace {

// "Prices in ct/kWh" or "Energy in Wh" does, and "Total 1.2 MWh" does not.
bool states_a_unit(std::string_view text, Quantity quantity) {
  const bool rate = text.find('/') != std::string_view::npos || Words(text).any_of("per");
  if (quantity == Quantity::kPrice) return rate;
  return !rate && std::ranges::none_of(text, is_digit);
}

bool is_bare_unit(std::string_view cell, Quantity quantity) {
  return states_a_unit(cell, quantity) && std::ranges::none_of(cell, is_digit) &&
         cell.find(' ') == std::string_view::npos;
}

}  // namespace

io::Sheet read_sheet(const std::filesystem::path& file, const Files& files) {
  if (const auto held = files.frames.find(file); held != files.frames.end())
    return {held->second, file.string()};
  if (io::extension(file) == ".parquet")
    fail(file.string(), "names and times cannot be read from Parquet. Save the table as CSV.");
  return io::Sheet(file, io::Sheet::ShortRows::kPad);
}

TableFile::TableFile(io::Sheet sheet, const Files& files)
    : files_(files), sheet_(std::move(sheet)), zones_(files.zone), used_(sheet_.headers().size()) {}

// The files share their options, and need not share their names.
int TableFile::find(const std::string& role) const {
  std::vector<std::string> names;
  if (const auto named = files_.columns.find(role); named != files_.columns.end())
    names = {named->second, named->second.substr(0, named->second.rfind('+'))};
  names.push_back(role);
  if (const std::size_t unit = role.rfind("_kw"); unit != std::string::npos) {
    for (const auto* prefix : {"_w", "_mw"})
      names.push_back(role.substr(0, unit) + prefix + role.substr(unit + 3));
  }
  for (const std::string& name : names) {
    if (const int column = sheet_.find(name); column >= 0) return column;
  }
  if (role == "power_kw" && sheet_.find("power") >= 0) return sheet_.find("power");
  // "Arrival (UTC)", or "Price [ct/kWh]".
  int found = -1;
  for (int column = 0; column < std::ssize(sheet_.headers()); ++column) {
    const std::string& header = sheet_.headers()[column];
    const std::size_t bracket = header.find_first_of("([");
    if (bracket == std::string::npos || !is_word(trim(header.substr(0, bracket)), role)) continue;
    if (found >= 0) return -1;
    found = column;
  }
  return found;
}

int TableFile::require(const std::string& role) const {
  if (const int column = find(role); column >= 0) return column;
  const auto named = files_.columns.find(role);
  const std::string& name = named == files_.columns.end() ? role : named->second;
  fail(sheet_.source(), "the header has no column {}. {} To name another, give --columns {}=NAME.",
       quote(name), suggest(name, sheet_.headers()), role);
}

int TableFile::second_column(const std::string& role) const {
  const auto named = files_.columns.find(role);
  if (named == files_.columns.end() || sheet_.find(named->second) >= 0) return -1;
  const std::size_t plus = named->second.rfind('+');
  if (plus == std::string::npos || sheet_.find(named->second.substr(0, plus)) < 0) return -1;
  return sheet_.require(named->second.substr(plus + 1));
}

std::optional<bool> TableFile::date_order(int column) const {
  return io::find_date_order(sheet_, column, files_.day_first, others_);
}

TableFile::Numbers TableFile::numbers(const std::string& role, int column, Quantity quantity) {
  if (column < 0) return {};
  const std::string& header = sheet_.headers()[column];
  Numbers numbers{column, quantity, unit_in(header, quantity)};
  // Some exports have a row of units below the header.
  if (const std::string_view first = sheet_.rows() > 0 ? sheet_.text(0, column) : "";
      !numbers.unit && std::ranges::none_of(first, is_digit))
    numbers.unit = unit_in(first, quantity);
  if (!numbers.unit && quantity == Quantity::kPower && unit_in(header, Quantity::kEnergy))
    fail(sheet_.source(), "column {} holds energy. Give the mean power, in kW.", quote(header));
  const auto bare_unit = [&](std::string_view cell) { return is_bare_unit(cell, quantity); };
  for (const int other :
       columns_that([&](std::string_view cell) { return unit_in(cell, quantity).has_value(); })) {
    if (Words(sheet_.headers()[other]).any_of("unit units uom currency measure enhet einheit") ||
        (!numbers.unit && numbers.unit_column < 0 && mostly(other, bare_unit))) {
      numbers.unit_column = other;
    }
  }
  const auto unstated = [&] { return !numbers.unit && numbers.unit_column < 0; };
  for (const std::string_view title : sheet_.titles()) {
    if (unstated() && states_a_unit(title, quantity)) numbers.unit = unit_in(title, quantity);
  }
  if (unstated() && quantity == Quantity::kPrice && names_hundredths(header + "/kWh")) {
    fail(sheet_.source(),
         "column {} may be in cents, and does not say for how much energy. Name it 'ct/kWh' or "
         "'price per MWh'.",
         quote(header));
  }
  if (numbers.unit_column < 0) {
    record(role, column, ", " + numbers.unit.value_or(usual_unit(quantity)).name);
  } else {
    use(numbers.unit_column);
    record(role, column, ", in the units of " + quote(sheet_.headers()[numbers.unit_column]));
  }
  return numbers;
}

std::optional<double> TableFile::number(std::size_t row, const Numbers& numbers) const {
  if (numbers.column < 0) return std::nullopt;
  const std::optional<double> value = sheet_.number_if_any(row, numbers.column);
  if (!value) return std::nullopt;
  if (numbers.unit_column < 0) return *value * (numbers.unit ? numbers.unit->scale : 1);
  const std::string_view cell = sheet_.text(row, numbers.unit_column);
  const std::optional<Unit> unit = unit_in(cell, numbers.quantity);
  if (!unit || (numbers.unit && numbers.unit->scale != unit->scale)) {
    fail(sheet_.place(row), "the unit {} does not fit column {}. Correct one of them.", quote(cell),
         quote(sheet_.headers()[numbers.column]));
  }
  return *value * unit->scale;
}

void TableFile::record(const std::string& role, int column, std::string_view how) {
  use(column);
  const std::string& header = sheet_.headers()[column];
  readings_.push_back(header == role ? fmt::format("{}{}", role, how)
                                     : fmt::format("{} from {}{}", role, quote(header), how));
}

std::string TableFile::fault(std::size_t row, int column, std::string_view expected) const {
  const std::string_view cell = sheet_.text(row, column);
  const std::string header = "column " + quote(sheet_.headers()[column]);
  return cell.empty() ? header + " is empty"
                      : fmt::format("{} holds {}, which is not {}", header, quote(cell), expected);
}

void TableFile::skip(std::size_t row, std::string reason) {
  skipped_.emplace_back(row, std::move(reason));
}

void TableFile::close(Problem& problem) {
  const auto row_of = [](const auto& entry) { return entry.first; };
  std::ranges::stable_sort(skipped_, {}, row_of);
  skipped_.erase(std::ranges::unique(skipped_, {}, row_of).begin(), skipped_.end());
  if (2 * skipped_.size() > sheet_.rows()) {
    fail(sheet_.place(skipped_[0].first),
         "{}, and in all {} of the {} rows cannot be used. Write times as 2019-12-31T23:00, and "
         "numbers with their unit in the header, as in 'Energy (Wh)'; or pick other columns with "
         "--columns.",
         skipped_[0].second, skipped_.size(), sheet_.rows());
  }
  for (auto& [row, reason] : skipped_)
    problem.notes.skipped.push_back({sheet_.place(row), std::move(reason)});
  std::vector<std::string> unused;
  for (std::size_t c = 0; c < used_.size(); ++c) {
    if (!used_[c] && !sheet_.headers()[c].empty()) unused.push_back(quote(sheet_.headers()[c]));
  }
  problem.notes.readings.push_back(
      fmt::format("{}: {}.{}", sheet_.source(), fmt::join(readings_, "; "),
                  unused.empty() ? "" : " Not used: " + listed(unused) + '.'));
}

}  // namespace covey::charging
