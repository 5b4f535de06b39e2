#include "track/files/history_file.h"

#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "formats/text_file.h"
#include "track/algorithm/people.h"

namespace covey::io {
namespace {

// The columns of the decisions, and of the aggregates if they are there.
std::vector<int> find_point(const Sheet& sheet, const AgentKind& kind) {
  std::vector<int> columns;
  for (const std::string& name : component_names(kind)) columns.push_back(sheet.require(name));
  const std::size_t decisions = columns.size();
  for (const Definition& aggregate : kind.aggregates) {
    const std::size_t before = columns.size();
    const auto add = [&](const std::string& name) {
      if (sheet.find(name) >= 0) columns.push_back(sheet.find(name));
      return sheet.find(name) >= 0;
    };
    if (!add(aggregate.name)) {
      while (add(fmt::format("{}[{}]", aggregate.name, columns.size() - before))) {
      }
    }
    if (columns.size() == before && before > decisions) sheet.require(aggregate.name);
  }
  return columns;
}

}  // namespace

std::optional<double> parse_vote(std::string_view word) {
  if (is_word(word, "more")) return 1;
  if (is_word(word, "less")) return -1;
  return is_word(word, "fine") ? std::optional(0.0) : std::nullopt;
}

std::vector<PastRating> read_history(const Sheet& sheet, const AgentKind& kind) {
  const bool votes = kind.user && kind.user->learner == Learner::kVotes;
  const int agent = sheet.require("agent");
  const int rating = sheet.require(votes ? "vote" : "rating");
  const std::vector<std::string> names = component_names(kind);
  const int felt = sheet.find("felt");
  const std::vector<int> columns = felt >= 0 && (names.empty() || sheet.find(names[0]) < 0)
                                       ? std::vector<int>()
                                       : find_point(sheet, kind);
  std::vector<PastRating> history;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    if (sheet.text(row, rating).empty()) continue;  // Silence is missing data.
    const double number = sheet.number(row, agent);
    if (number != std::floor(number) || number < 0 ||
        number >= static_cast<double>(kind.agents.rows)) {
      fail(sheet.place(row), "{} is not an agent. Number them from 0 to {}.", number,
           kind.agents.rows - 1);
    }
    PastRating& past = history.emplace_back(static_cast<int>(number));
    for (const int column : columns) past.point.push_back(sheet.finite_number(row, column));
    const std::optional<double> vote = votes ? parse_vote(sheet.text(row, rating)) : std::nullopt;
    if (votes && !vote) {
      // Whether "warmer" asks for more depends on whether the decision is a set-point or cooling.
      const double given = parse_number(sheet.text(row, rating)).value_or(kInfinity);
      if (given != 0 && std::abs(given) != 1) {
        fail(sheet.place(row),
             "{} is not a vote. Write more (or 1) to ask for a higher value, fine (0), or less "
             "(-1).",
             quote(sheet.text(row, rating)));
      }
    }
    past.value = vote ? *vote : sheet.finite_number(row, rating);
    const auto wanted =
        tracking::wanted_rating(kind.user ? kind.user->learner : Learner::kAuto, past.value);
    if (!wanted.empty()) fail(sheet.place(row), "the rating is {}. Give {}.", past.value, wanted);
    if (felt >= 0 && (columns.empty() || !sheet.text(row, felt).empty()))
      past.felt = sheet.finite_number(row, felt);
  }
  return history;
}

}  // namespace covey::io
