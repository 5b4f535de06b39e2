#include "formats/summary_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "base/fail.h"
#include "base/table.h"
#include "base/text.h"

namespace covey::io {
namespace {

using CellText = std::function<std::string_view(std::size_t, std::size_t)>;

enum class Statistic { kSum, kMean, kMedian, kMax, kMin, kDeviation, kCount };

constexpr std::size_t kBeyondChance = 8;  // So many numbers do not add up to the next by luck.
constexpr std::size_t kMostSummaries = 12;

std::optional<Statistic> statistic_named(std::string_view word) {
  using enum Statistic;
  static constexpr auto kNames = std::to_array<std::pair<Statistic, std::string_view>>(
      {{kSum, "|total|totals|grand total|subtotal|sum|summe|gesamt|totaal|totale|totalt|somme|"},
       {kSum, "|suma|summa|i alt|"},
       {kMean, "|average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|"},
       {kMean, "|gennemsnit|gjennomsnitt|"},
       {kMedian, "|median|"},
       {kMax, "|max|maximum|highest|"},
       {kMin, "|min|minimum|lowest|"},
       {kDeviation, "|std|stdev|stddev|std dev|standard deviation|"},
       {kCount, "|count|"}});
  if (word.ends_with(':') || word.ends_with('.')) word.remove_suffix(1);
  if (word.size() < 3 || word.size() > 20 || is_digit(word[0]) || is_digit(word.back())) return {};
  const std::string key = '|' + lower_case(word) + '|';
  for (const auto& [statistic, names] : kNames) {
    if (names.find(key) != std::string_view::npos) return statistic;
  }
  return std::nullopt;
}

// Also by its first or last word, as in "Total kWh" or "Weekly average".
std::optional<Statistic> statistic_mentioned(std::string_view label) {
  if (const auto whole = statistic_named(label)) return whole;
  if (const auto first = statistic_named(label.substr(0, label.find(' ')))) return first;
  return statistic_named(label.substr(label.rfind(' ') + 1));
}

// "Max" may be a person, and "Total Energies" a firm. A bare "Total" is no datum.
bool is_beyond_doubt(std::string_view label) {
  const std::optional<Statistic> statistic = statistic_named(label);
  return statistic && statistic != Statistic::kMax && statistic != Statistic::kMin;
}

double compute(Statistic statistic, std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  for (const double value : values) sum += value;
  switch (statistic) {
    case Statistic::kSum:
      return sum;
    case Statistic::kMean:
      return sum / count;
    case Statistic::kMedian:
      std::ranges::sort(values);
      return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
    case Statistic::kMax:
      return std::ranges::max(values);
    case Statistic::kMin:
      return std::ranges::min(values);
    case Statistic::kDeviation: {
      double squares = 0;
      for (const double value : values) squares += (value - sum / count) * (value - sum / count);
      return std::sqrt(squares / std::max(1.0, count - 1));
    }
    case Statistic::kCount:
      break;
  }
  return count;
}

// Half a unit of the last digit that is written, as a spreadsheet saves what it shows.
double rounding_of(std::string_view cell) {
  const std::size_t mark = cell.find_last_of(".,");
  return mark == std::string_view::npos ? 0.5 : 0.5 * std::pow(0.1, cell.size() - mark - 1);
}

class Rows {
 public:
  Rows(const Table& table, const CellText& cell) : table_(table), cell_(cell) {}

  // Its first cell that has text and no number.
  std::string_view label(std::size_t row) const {
    for (const std::size_t c : text_columns_) {
      if (std::isnan(value(row, c)) && !cell_(row, c).empty()) return cell_(row, c);
    }
    return {};
  }

  // Whether an earlier row has the same label, which then names a kind of datum.
  bool repeats_label(std::size_t row) const {
    for (std::size_t other = 0; other < row; ++other) {
      if (label(other) == label(row)) return true;
    }
    return false;
  }

  // Whether the row has a number, and each is that statistic of the first `data` rows. A column
  // that only numbers the rows has no say.
  bool states(std::size_t row, Statistic statistic, std::size_t data, bool rounded) const {
    bool any = false;
    for (std::size_t c = 0; c < table_.columns.size(); ++c) {
      if (std::isnan(value(row, c))) continue;
      std::vector<double> values = numbers_above(data, c);
      if (values.empty()) return false;
      const double wanted = compute(statistic, values);
      constexpr double kSinglePrecision = 1e-6;  // In which some programs add up.
      const double slack =
          kSinglePrecision * std::abs(wanted) + (rounded ? rounding_of(cell_(row, c)) : 0);
      const bool equal = std::abs(wanted - value(row, c)) <= slack;
      if (!equal && !(c == 0 && value(row, c) - value(0, c) == static_cast<double>(row)))
        return false;
      any = any || equal;
    }
    return any;
  }

  // Whether the last row, which no label marks, is too like a summary to be chance.
  bool looks_computed(std::size_t last) const {
    if (last >= 2 && stands_out(last, 0, last - 1)) {
      return std::ranges::any_of(
          std::array{Statistic::kSum, Statistic::kMean, Statistic::kMax},
          [&](Statistic kind) { return states(last, kind, last, /*rounded=*/true); });
    }
    if (!states(last, Statistic::kSum, last, /*rounded=*/false)) return false;
    for (std::size_t c = 0; c < table_.columns.size(); ++c) {
      std::vector<double> terms = numbers_above(last, c);
      std::erase(terms, 0.0);
      double size = 0;
      for (const double term : terms) size += std::abs(term);
      // Numbers of both signs do add up to one of their own size.
      constexpr double kMostlyOneSign = 0.9;
      if (terms.size() >= kBeyondChance && std::abs(value(last, c)) > kMostlyOneSign * size)
        return true;
    }
    return false;
  }

  // Whether the first row is a total that no known word marks.
  bool heads_the_rest() const {
    if (table_.rows < 3 || !stands_out(0, 1, table_.rows - 1)) return false;
    for (std::size_t c = 0; c < table_.columns.size(); ++c) {
      std::vector<double> all = numbers_above(table_.rows, c);
      const double rest = compute(Statistic::kSum, all) - value(0, c);
      if (rest != 0 && std::abs(rest - value(0, c)) <= rounding_of(cell_(0, c))) return true;
    }
    return false;
  }

 private:
  // Whether it lacks the label that two others have, or has a word where they have dates.
  bool stands_out(std::size_t row, std::size_t one, std::size_t another) const {
    if (label(one).empty() || label(another).empty() || !std::isnan(value(one, 0))) return false;
    const auto dated = [&](std::size_t other) {
      return std::ranges::any_of(label(other), is_digit);
    };
    return label(row).empty() || (!dated(row) && dated(one) && dated(another));
  }

  double value(std::size_t row, std::size_t c) const { return table_.columns[c].values[row]; }

  std::vector<double> numbers_above(std::size_t row, std::size_t c) const {
    std::vector<double> values;
    std::ranges::copy_if(std::span(table_.columns[c].values).first(row), std::back_inserter(values),
                         [](double v) { return !std::isnan(v); });
    return values;
  }

  std::vector<std::size_t> find_text_columns() const {
    std::vector<std::size_t> columns;
    for (std::size_t c = 0; c < table_.columns.size(); ++c) {
      if (!table_.columns[c].fault.empty()) columns.push_back(c);
    }
    return columns;
  }

  const Table& table_;
  const CellText& cell_;
  std::vector<std::size_t> text_columns_ = find_text_columns();
};

}  // namespace

bool names_a_summary(std::string_view label) { return statistic_named(label).has_value(); }

std::size_t count_data_rows(const Table& table, const CellText& cell) {
  if (table.rows < 2) return table.rows;
  const Rows rows(table, cell);
  const auto refuse = [&](std::size_t row) {
    fail(place(table, row),
         "this line looks like a total, mean or maximum of the others. Remove it; if it is data, "
         "give it another label or move it up.");
  };
  std::size_t first = table.rows;  // Of the labelled rows at the end.
  while (first > 0 && table.rows - first <= kMostSummaries &&
         statistic_mentioned(rows.label(first - 1)))
    --first;
  if (first == 0 || table.rows - first > kMostSummaries) return table.rows;  // A column of kinds.

  const auto adds_up = [&](std::size_t row, std::size_t data) {
    const std::optional<Statistic> statistic = statistic_mentioned(rows.label(row));
    return statistic && rows.states(row, *statistic, data, /*rounded=*/true);
  };
  std::size_t data = first;
  while (data < table.rows && !adds_up(data, data)) ++data;
  for (std::size_t row = data; row < table.rows; ++row) {
    if (rows.repeats_label(row)) data = table.rows;
  }
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (row < data ? is_beyond_doubt(rows.label(row)) : !adds_up(row, data)) refuse(row);
  }
  // Alone, the greatest or least value may well be a datum that is repeated.
  if (data + 1 == table.rows) {
    const std::string_view label = rows.label(data);
    const std::optional<Statistic> statistic = statistic_mentioned(label);
    const bool extreme = statistic == Statistic::kMax || statistic == Statistic::kMin;
    if (extreme && !is_word(label, "maximum") && !is_word(label, "minimum")) refuse(data);
  }
  if (data == table.rows && rows.looks_computed(data - 1)) refuse(data - 1);
  if (data == table.rows && rows.heads_the_rest()) refuse(0);
  return data;
}

}  // namespace covey::io
