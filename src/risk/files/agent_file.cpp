#include "risk/files/agent_file.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "covey/files.h"
#include "formats/gzip_file.h"
#include "formats/text_file.h"
#include "formats/unicode.h"

namespace covey::io {
namespace {

// Brackets are ordinary characters, as they are in the names of indexed variables.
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

// Pyomo writes the row NAME as c_u_NAME_, c_l_NAME_ or c_e_NAME_, and a range as r_l_ and r_u_.
std::string_view plain_name(std::string_view name) {
  const bool wrapped = name.size() > 5 && (name[0] == 'c' || name[0] == 'r') && name[1] == '_' &&
                       (name[2] == 'u' || name[2] == 'l' || name[2] == 'e') && name[3] == '_' &&
                       name.back() == '_';
  return wrapped ? name.substr(4, name.size() - 5) : name;
}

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

// Moves the rows that are named after limits out of the model.
void take_shares(const std::string& source, const Kind& kind, const NameIndex<Limit>& limits,
                 Agent& agent) {
  std::vector<Row> own;
  std::vector<Row> shared;
  std::vector<bool> taken(limits.size());
  for (Row& row : agent.model.rows) {
    int limit = limits.find(row.name);
    if (limit < 0) limit = limits.find(plain_name(row.name));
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
    agent.shares.push_back({limit, std::move(row.terms), std::isfinite(right) ? -right : 0});
    if (!kind.rules.empty()) shared.push_back({std::move(row.name), {}});
  }
  agent.model.rows = std::move(own);
  const RowFinder finder(shared);
  for (std::size_t k = 0; k < kind.rules.size(); ++k) {
    const std::vector<int> found = finder.find(kind.rules[k].rows);
    if (found.empty()) continue;
    fail(kind.formulas[k].origin,
         "{} matches {} in {}, a share of a limit, and no certificate covers uncertain limits. "
         "Narrow the pattern, or bound a new variable by an uncertain row and share that.",
         quote(kind.rules[k].rows), quote(shared[found[0]].name), source);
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

void mark_uncertain(const std::string& source, const Kind& kind, Agent& agent) {
  const Model& model = agent.model;
  const RowFinder finder(model.rows);
  std::set<std::pair<int, int>> marked;
  for (int k = 0; k < std::ssize(kind.rules); ++k) {
    const auto& [rows, variables] = kind.rules[k];
    const std::size_t before = marked.size();
    const auto mark = [&](int row, int term) {
      if (!marked.emplace(row, term).second) {
        fail(kind.formulas[k].origin,
             "two patterns set the same number in row {} of {}. Narrow one.",
             quote(model.rows[row].name), source);
      }
      agent.uncertain.push_back({row, term, k});
    };
    for (const int r : finder.find(rows)) {
      const Row& row = model.rows[r];
      if (variables.empty()) mark(r, Uncertain::kRightSide);
      for (int t = 0; !variables.empty() && t < std::ssize(row.terms); ++t) {
        if (matches(variables, model.variables[row.terms[t].index].name)) mark(r, t);
      }
    }
    if (marked.size() == before) fail_to_match(source, kind, k, model);
  }
}

}  // namespace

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

std::string agent_name(const std::filesystem::path& model) {
  return composed(without_gz(model).stem().string());
}

Agent read_agent(const std::filesystem::path& file, const Kind& kind,
                 const NameIndex<Limit>& limits) {
  Agent agent{agent_name(file), read_model(file)};
  take_shares(file.string(), kind, limits, agent);
  if (kind.rules.empty()) return agent;
  mark_uncertain(file.string(), kind, agent);
  agent.formulas = kind.formulas;
  return agent;
}

}  // namespace covey::io
