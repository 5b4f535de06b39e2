#include "risk/files/agent_file.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/fail.h"
#include "covey/files.h"
#include "formats/gzip_file.h"
#include "formats/text_file.h"
#include "formats/unicode.h"
#include "risk/files/near_names.h"

namespace covey::io {
namespace {

constexpr std::string_view kMatched = "{}";

// Finds the rows that a pattern matches, among those that start as it does.
class RowFinder {
 public:
  explicit RowFinder(const std::vector<Row>& rows) {
    for (int r = 0; r < std::ssize(rows); ++r) {
      names_.emplace_back(rows[r].name, r);
      if (const auto plain = plain_name(rows[r].name); plain != rows[r].name)
        names_.emplace_back(plain, r);
    }
    std::ranges::sort(names_);
  }

  std::vector<int> find(std::string_view pattern) const {
    const std::string_view start = pattern.substr(0, pattern.find_first_of("*?"));
    std::vector<int> rows;
    for (auto at = std::ranges::lower_bound(names_, std::pair(start, 0));
         at != names_.end() && at->first.starts_with(start); ++at) {
      if (matches(pattern, at->first)) rows.push_back(at->second);
    }
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    return rows;
  }

 private:
  std::vector<std::pair<std::string_view, int>> names_;
};

// −1 if the row is named after none.
int limit_of(const Row& row, const NameIndex<Limit>& limits) {
  const int limit = limits.find(row.name);
  return limit >= 0 ? limit : limits.find(plain_name(row.name));
}

// Moves the rows that are named after limits out of the model, with their uncertain numbers.
void take_shares(const std::string& source, const NameIndex<Limit>& limits, Agent& agent) {
  std::vector<Row> own;
  std::vector<std::pair<bool, int>> places;  // Whether each row is a share, and its new position.
  std::vector<bool> taken(limits.size());
  for (Row& row : agent.model.rows) {
    const int limit = limit_of(row, limits);
    places.emplace_back(limit >= 0, limit >= 0 ? agent.shares.size() : own.size());
    if (limit < 0) {
      own.push_back(std::move(row));
      continue;
    }
    if (taken[limit] || (std::isfinite(row.upper - row.lower) && row.lower != row.upper)) {
      fail(source, "the share {} has two right sides. Write it as one row, such as `... <= 0`.",
           quote(row.name));
    }
    taken[limit] = true;
    const double right = std::isfinite(row.upper) ? row.upper : row.lower;
    agent.shares.push_back(
        {limit, std::move(row.terms), std::isfinite(right) ? -right : 0, row.moved});
  }
  agent.model.rows = std::move(own);
  for (Uncertain number : std::exchange(agent.uncertain, {})) {
    const auto [shared, position] = places[number.row];
    number.row = position;
    (shared ? agent.uncertain_shares : agent.uncertain).push_back(number);
  }
}

[[noreturn]] void fail_to_match(const std::string& source, const Kind& kind, std::size_t k,
                                const Model& model) {
  const auto& [rows, variables] = kind.rules[k];
  std::vector<std::string> row_names;
  std::vector<std::string> variable_names;
  const std::vector<int> found = RowFinder(model.rows).find(rows);
  for (const int r : found) {
    for (const Term term : model.rows[r].terms)
      variable_names.push_back(model.variables[term.index].name);
  }
  if (found.empty()) {
    for (const Row& row : model.rows) row_names.emplace_back(plain_name(row.name));
    fail(kind.formulas[k].origin, "{} matches no row of {}. {}", quote(rows), source,
         suggest(rows, row_names));
  }
  fail(kind.formulas[k].origin, "{} matches no variable in the rows {} of {}. {}", quote(variables),
       quote(rows), source, suggest(variables, variable_names));
}

void mark_uncertain(const std::string& source, const Kind& kind, const NameIndex<Limit>& limits,
                    Agent& agent) {
  const Model& model = agent.model;
  const RowFinder finder(model.rows);
  std::set<std::pair<int, int>> marked;
  for (int k = 0; k < std::ssize(kind.rules); ++k) {
    const auto& [rows, variables] = kind.rules[k];
    const std::size_t before = marked.size();
    int formula = static_cast<int>(agent.formulas.size());
    const bool numbered = kind.formulas[k].text.find(kMatched) != std::string::npos;
    if (!numbered) agent.formulas.push_back(kind.formulas[k]);
    const auto mark = [&](int row, int term) {
      if (!marked.emplace(row, term).second) {
        fail(kind.formulas[k].origin,
             "two patterns set the same number in row {} of {}. Narrow one.",
             quote(model.rows[row].name), source);
      }
      agent.uncertain.push_back({row, term, formula});
    };
    const std::vector<int> found = finder.find(rows);
    for (const int r : found) {
      const Row& row = model.rows[r];
      if (const Row& first = model.rows[found[0]];
          (limit_of(row, limits) < 0) != (limit_of(first, limits) < 0)) {
        fail(kind.formulas[k].origin,
             "{} matches both {} and {} in {}, of which one is a share of a limit. Narrow it.",
             quote(rows), quote(first.name), quote(row.name), source);
      }
      if (numbered) {
        formula = static_cast<int>(agent.formulas.size());
        const bool plain = !matches(rows, row.name);
        agent.formulas.push_back(
            formula_for(kind.formulas[k], rows, plain ? plain_name(row.name) : row.name));
      }
      if (variables.empty()) mark(r, Uncertain::kRightSide);
      for (int t = 0; !variables.empty() && t < std::ssize(row.terms); ++t) {
        if (matches(variables, model.variables[row.terms[t].index].name)) mark(r, t);
      }
    }
    if (marked.size() == before) fail_to_match(source, kind, k, model);
  }
}

}  // namespace

void mark_states(const std::string& source, const Kind& kind, Agent& agent) {
  const std::vector<Variable>& variables = agent.model.variables;
  std::set<int> states;
  for (const Formula& pattern : kind.states) {
    bool any = false;
    for (int k = 0; k < std::ssize(variables); ++k) {
      // A group's name stands for its members, such as temp[3] or temp(3).
      const std::string_view name = variables[k].name;
      if (!matches(pattern.text, name) && pattern.text != name.substr(0, name.find_first_of("[(")))
        continue;
      states.insert(k);
      any = true;
    }
    if (any) continue;
    std::vector<std::string> names(variables.size());
    std::ranges::transform(variables, names.begin(), &Variable::name);
    fail(pattern.origin, "{} matches no variable of {}. {}", quote(pattern.text), source,
         suggest(pattern.text, names));
  }
  agent.states.assign(states.begin(), states.end());
}

bool matches(std::string_view pattern, std::string_view name) {
  std::size_t p = 0;
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  for (std::size_t n = 0; n < name.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = n;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == name[n])) {
      ++p;
      ++n;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      n = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

Formula formula_for(Formula formula, std::string_view pattern, std::string_view name) {
  if (formula.text.find(kMatched) == std::string::npos) return formula;
  if (std::ranges::count(pattern, '*') != 1) {
    fail(formula.origin, "{} stands for what the * in {} matches. Give the pattern exactly one.",
         kMatched, quote(pattern));
  }
  const std::string_view matched = name.substr(pattern.find('*'), name.size() + 1 - pattern.size());
  for (std::size_t at = 0; (at = formula.text.find(kMatched, at)) != std::string::npos;
       at += matched.size())
    formula.text.replace(at, kMatched.size(), matched);
  return formula;
}

Table read_samples(const std::filesystem::path& folder, const std::string& name, bool required) {
  const auto csv = locate(folder, name + ".csv");
  const auto parquet = locate(folder, name + ".parquet");
  std::error_code ignored;
  const bool has_csv = std::filesystem::exists(csv, ignored);
  if (has_csv != std::filesystem::exists(parquet, ignored))
    return read_table(has_csv ? csv : parquet);
  if (!has_csv && !required) return {};
  fail((folder / ".").lexically_normal().string(),
       "agent {} has uncertain rows, and this folder holds {} {} {} {}. Give it exactly one.",
       quote(name), has_csv ? "both" : "neither", quote(name + ".csv"), has_csv ? "and" : "nor",
       quote(name + ".parquet"));
}

Table read_site_samples(const std::filesystem::path& folder, const UncertainSite& site) {
  const std::filesystem::path own = site.samples.source;
  return read_table(folder / (own.empty() ? "site.csv" : own.filename()));
}

std::string agent_name(const std::filesystem::path& model) {
  return composed(without_gz(model).stem().string());
}

Agent read_agent(const std::filesystem::path& file, const Kind& kind,
                 const NameIndex<Limit>& limits) {
  Agent agent{agent_name(file), read_model(file)};
  if (!kind.rules.empty()) mark_uncertain(file.string(), kind, limits, agent);
  mark_states(file.string(), kind, agent);
  take_shares(file.string(), limits, agent);
  return agent;
}

}  // namespace covey::io
