#include "describe.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"

namespace covey::python {
namespace {

constexpr std::int64_t kMost = 100'000'000;  // Of agents, variables or rows.

// Sorts the last row by variable, adds up repeated ones and drops zeros.
void end_row(Matrix& matrix) {
  std::vector<Term>& terms = matrix.terms;
  const auto first = terms.begin() + static_cast<std::ptrdiff_t>(matrix.starts.back());
  if (!std::ranges::is_sorted(first, terms.end(), {}, &Term::index))
    std::ranges::stable_sort(first, terms.end(), {}, &Term::index);
  auto kept = first;
  for (auto term = first; term != terms.end();) {
    Term sum{term->index, 0};
    for (; term != terms.end() && term->index == sum.index; ++term)
      sum.coefficient += term->coefficient;
    if (sum.coefficient != 0) *kept++ = sum;
  }
  terms.erase(kept, terms.end());
  matrix.starts.push_back(terms.size());
}

// Entries in any order, as the rows that they fall in.
struct Buckets {
  Buckets(const std::vector<int>& rows, std::size_t count) : ends(count + 1), order(rows.size()) {
    for (const int row : rows) ++ends[row + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (std::size_t k = 0; k < rows.size(); ++k) order[ends[rows[k]]++] = k;
    ends.pop_back();
  }

  void append(const std::vector<int>& columns, const double* values, Matrix& matrix) const {
    for (std::size_t at = 0; const std::size_t end : ends) {
      for (; at < end; ++at) matrix.terms.push_back({columns[order[at]], values[order[at]]});
      end_row(matrix);
    }
  }

  std::vector<std::size_t> ends, order;
};

// A name or a pattern, or a list of those.
std::vector<Formula> describe_states(const Given& states) {
  std::vector<Formula> patterns;
  if (!states) return patterns;
  for (const Given& name :
       nb::isinstance<nb::str>(states.value()) ? std::vector{states} : states.items())
    patterns.push_back({name.text(), "states"});
  return patterns;
}

class Reader {
 public:
  explicit Reader(bool single) : single_(single) {
    if (single) count_ = 1;
  }

  Agents read(const Given& arguments) {
    if (const Given count = arguments["count"]) agree(count.integer(1, kMost), count);
    read_names(arguments[single_ ? "name" : "names"]);
    read_rules(arguments["rhs"], arguments["coefficients"]);
    agents_.uncertain.states = describe_states(arguments["states"]);
    if (const Given samples = arguments["samples"]) {
      agents_.samples = single_ ? std::vector<Table>(1) : samples.tables();
      if (single_) agents_.samples[0] = samples.table(false);
      agree(agents_.samples.size(), samples);
      if (agents_.uncertain.rules.empty())
        fail("", "there are samples, but nothing is uncertain. Add `rhs` or `coefficients`.");
    }
    if (const Given models = arguments[single_ ? "model" : "models"]) {
      read_models(models, arguments);
    } else {
      read_arrays(arguments);
    }
    if (!count_ && !stacked_) fail("", "nothing says how many agents there are. Give `count`.");
    agents_.count = count_.value_or(1);
    return std::move(agents_);
  }

  Stacked stack(const Given& given, std::size_t size, double absent) {
    if (!given) return {1, 1, {absent}};
    const Numbers numbers(given);
    const bool each = !single_ && size == 1 && numbers.axes() == 1;
    Stacked result{numbers.length(each ? 0 : 1), each ? 1 : numbers.length(0), {}};
    if (numbers.axes() > (single_ ? 1 : 2) || (result.size != size && result.size != 1)) {
      numbers.wrong_shape(
          single_
              ? fmt::format("one number, or the shape ({},)", size)
              : fmt::format("one number, or the shape ({0},), (agents, {0}) or (agents, 1)", size));
    }
    if (each || numbers.axes() == 2) broadcast(result.agents, given);
    result.values.assign(numbers.values().begin(), numbers.values().end());
    return result;
  }

  // The `min` and `max` of rows or limits.
  void read_sides(const Given& group, std::size_t size, Stacked& min, Stacked& max) {
    const Given lower = group["min"];
    const Given upper = group["max"];
    if (!lower && !upper)
      fail(group.place(), "it has neither a min nor a max. Give one; inf means no limit.");
    min = stack(lower, size, -kInfinity);
    max = stack(upper, size, kInfinity);
  }

  // The longest last axis among some of a group's values.
  static std::size_t longest(const Given& group, std::initializer_list<const char*> keys) {
    std::size_t size = 1;
    for (const char* key : keys) {
      if (const Given part = group[key]) size = std::max(size, Numbers(part).length(0));
    }
    return size;
  }

 private:
  void agree(std::size_t count, const Given& given) {
    if (count == 0) fail("", "`{}` is for no agents. Give at least one.", given.place());
    if (count_ && count != *count_) {
      fail("", "`{}` is for {} agents, but {} for {}. Make them agree.", given.place(), count,
           single_ ? "an Agent is" : fmt::format("`{}` is", counted_by_), *count_);
    }
    if (!count_) counted_by_ = given.place();
    count_ = count;
  }

  void broadcast(std::size_t count, const Given& given) {
    stacked_ = true;
    if (count != 1) agree(count, given);
  }

  void read_names(const Given& names) {
    if (!names) return;
    for (const Given& name : single_ ? std::vector{names} : names.items())
      agents_.names.push_back(Given(nb::str(name.value()), "").text());
    agree(agents_.names.size(), names);
  }

  // A list gives each row of a group its own formula.
  void add_rule(const std::string& rows, const std::string& variables, const Given& formula) {
    if (nb::isinstance<nb::list>(formula.value()) || nb::isinstance<nb::tuple>(formula.value())) {
      const std::vector<Given> each = formula.items();
      lists_.emplace_back(rows, formula);
      for (std::size_t k = 0; k < each.size(); ++k) {
        agents_.uncertain.rules.push_back({member_name(rows, k, each.size()), variables});
        agents_.uncertain.formulas.push_back({each[k].text(), each[k].place()});
      }
      if (!each.empty()) return;
    }
    agents_.uncertain.rules.push_back({rows, variables});
    agents_.uncertain.formulas.push_back({formula.text(), formula.place()});
  }

  void read_rules(const Given& rhs, const Given& coefficients) {
    for (const auto& [rows, formula] : rhs.entries()) add_rule(rows, "", formula);
    for (const auto& [rows, row] : coefficients.entries()) {
      const auto formulas = row.entries();
      if (formulas.empty()) row.wrong(R"(some variables' formulas, as in {"x": "2 * nominal"})");
      for (const auto& [variables, formula] : formulas) add_rule(rows, variables, formula);
    }
  }

  void read_models(const Given& models, const Given& arguments) {
    for (const char* key : {"variables", "rows", "shares", "quadratic", "constant", "sense"}) {
      if (arguments[key]) fail("", "a model file has its own `{}`. Leave one of them out.", key);
    }
    if (!lists_.empty()) lists_[0].second.wrong("one formula, as a model file has no groups");
    for (const Given& model : single_ ? std::vector{models} : models.items())
      agents_.models.push_back(std::filesystem::current_path() / model.path());
    agree(agents_.models.size(), models);
  }

  void read_arrays(const Given& arguments) {
    for (const auto& [name, group] : arguments["variables"].entries()) add_variables(name, group);
    if (columns_ == 0) fail("", "there are no variables. Give `variables`, or a model file.");
    for (const auto& [name, group] : arguments["rows"].entries()) {
      group.allow({"matrix", "min", "max"});
      RowGroup& rows = agents_.rows.emplace_back(name, matrix(group["matrix"]));
      read_sides(group, rows.matrix.rows, rows.min, rows.max);
    }
    for (const auto& [name, share] : arguments["shares"].entries())
      agents_.shares.push_back({name, matrix(share)});
    if (const Given quadratic = arguments["quadratic"]) {
      agents_.quadratic = matrix(quadratic);
      if (agents_.quadratic.rows > columns_ ||
          (agents_.quadratic.rows < columns_ && !nb::isinstance<nb::dict>(quadratic.value())))
        quadratic.wrong(fmt::format("a row and a column for each of the {} variables", columns_));
    }
    agents_.constant = stack(arguments["constant"], 1, 0);
    if (const Given sense = arguments["sense"])
      agents_.sense = static_cast<Sense>(sense.choice({"minimize", "maximize"}));
    for (const auto& [name, list] : lists_) {
      const auto& groups = std::ranges::count(agents_.rows, name, &RowGroup::name) > 0
                               ? agents_.rows
                               : agents_.shares;
      const auto rows = std::ranges::find(groups, name, &RowGroup::name);
      if (rows != groups.end() && rows->matrix.rows != nb::len(list.value())) {
        fail(list.place(), "there are {} formulas for {} rows. Give one, or one for each.",
             nb::len(list.value()), rows->matrix.rows);
      }
    }
    find_marks(agents_);
  }

  void add_variables(const std::string& name, const Given& group) {
    group.allow({"size", "cost", "min", "max", "integer", "square"});
    const Given given = group["size"];
    const std::size_t size = given ? given.integer(1, kMost)
                                   : longest(group, {"cost", "min", "max", "integer", "square"});
    const VariableGroup& added = agents_.variables.emplace_back(
        name, size, stack(group["cost"], size, 0), stack(group["min"], size, 0),
        stack(group["max"], size, kInfinity), stack(group["integer"], size, 0),
        stack(group["square"], size, 0));
    if (!std::ranges::all_of(added.integer.values, [](double v) { return v == 0 || v == 1; }))
      group["integer"].wrong("True or False, or an array of those");
    columns_ += size;
    if (columns_ > kMost) fail(group.place(), "there are over {} variables. Give fewer.", kMost);
  }

  Matrix matrix(const Given& given) {
    const nb::handle value = given.value();
    const auto is_sparse = [](nb::handle item) { return nb::hasattr(item, "tocoo"); };
    const bool listed =
        (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) && nb::len(value) > 0;
    Matrix result;
    if (is_sparse(value)) {
      result.agents = append_sparse(given, result);
    } else if (listed && is_sparse(nb::object(value[0]))) {
      result.agents = 0;
      for (const Given& item : given.items()) {
        if (!is_sparse(item.value())) item.wrong("a sparse matrix, like the first");
        result.agents += append_sparse(item, result);
      }
    } else if (nb::isinstance<nb::dict>(value)) {
      read_entries(given, result);
    } else {
      read_dense(given, result);
    }
    if (result.rows == 0) fail(given.place(), "the matrix has no rows. Leave it out.");
    if (result.agents != 1) agree(result.agents, given);
    return result;
  }

  void read_dense(const Given& given, Matrix& matrix) {
    const Numbers numbers(given);
    if (numbers.axes() > 3 || numbers.length(0) != columns_) {
      numbers.wrong_shape(fmt::format(
          "a column for each variable: ({0},), (rows, {0}) or (agents, rows, {0})", columns_));
    }
    stacked_ = stacked_ || numbers.axes() == 3;
    matrix.agents = numbers.length(2);
    matrix.rows = numbers.length(1);
    matrix.starts.reserve(matrix.agents * matrix.rows + 1);
    for (std::size_t first = 0; first < numbers.values().size(); first += columns_) {
      const double* row = &numbers.values()[first];
      for (std::size_t k = 0; k < columns_; ++k) {
        if (row[k] != 0) matrix.terms.push_back({static_cast<int>(k), row[k]});
      }
      matrix.starts.push_back(matrix.terms.size());
    }
  }

  // One pattern for all the agents, with values that may be each one's own.
  void read_entries(const Given& given, Matrix& matrix) {
    given.allow({"row", "column", "value"});
    const std::vector<int> rows = Numbers(given["row"]).positions(kMost);
    const std::vector<int> columns = Numbers(given["column"]).positions(columns_);
    const Numbers values(given["value"]);
    if (columns.size() != rows.size()) given["column"].wrong("as many columns as rows");
    if (values.axes() > 2 || values.length(0) != rows.size())
      values.wrong_shape(fmt::format("the shape ({0},) or (agents, {0})", rows.size()));
    stacked_ = stacked_ || values.axes() == 2;
    matrix.agents = values.length(1);
    matrix.rows = rows.empty() ? 0 : std::ranges::max(rows) + 1;
    matrix.terms.reserve(values.values().size());
    const Buckets buckets(rows, matrix.rows);
    for (std::size_t i = 0; i < matrix.agents; ++i)
      buckets.append(columns, values.values().data() + i * rows.size(), matrix);
  }

  // Returns for how many agents it was.
  std::size_t append_sparse(const Given& given, Matrix& matrix) const {
    const auto part = [&](nb::handle sparse, const char* name) {
      return Given(nb::getattr(sparse, name), given.place());
    };
    std::vector<std::size_t> shape;
    const nb::object lengths = nb::getattr(given.value(), "shape");
    for (const nb::handle length : lengths)
      shape.push_back(Given(length, given.place()).integer(0, kMost));
    const std::size_t axes = shape.size();
    const std::size_t rows = axes > 1 ? shape[axes - 2] : 1;
    const std::size_t agents = axes > 2 ? shape[0] : 1;
    if (axes < 1 || axes > 3 || shape.back() != columns_ || agents * rows > kMost ||
        (matrix.starts.size() > 1 && rows != matrix.rows)) {
      fail(given.place(),
           "this sparse matrix has the wrong shape. Give it a column for each of the {} variables, "
           "and every agent the same number of rows.",
           columns_);
    }
    matrix.rows = rows;
    const bool compressed = part(given.value(), "format").text() == "csr";
    const nb::object sparse = compressed ? nb::borrow(given.value()) : helper("entries", given);
    const Numbers values(part(sparse, "data"));
    const std::vector<int> columns = Numbers(part(sparse, "indices")).positions(columns_);
    const std::vector<int> index = Numbers(part(sparse, compressed ? "indptr" : "rows"))
                                       .positions(compressed ? columns.size() + 1 : agents * rows);
    if (values.values().size() != columns.size() ||
        index.size() != (compressed ? rows + 1 : columns.size()) ||
        (compressed && !std::ranges::is_sorted(index))) {
      fail(given.place(), "the parts of this sparse matrix do not agree. Build it again.");
    }
    if (!compressed) Buckets(index, agents * rows).append(columns, values.values().data(), matrix);
    if (matrix.terms.empty()) matrix.terms.reserve(columns.size());
    for (std::size_t r = 0; compressed && r < rows; ++r) {
      for (int at = index[r]; at < index[r + 1]; ++at)
        matrix.terms.push_back({columns[at], values.values()[at]});
      end_row(matrix);
    }
    return agents;
  }

  bool single_;
  Agents agents_;
  std::optional<std::size_t> count_;
  std::string counted_by_;
  bool stacked_ = false;  // Whether something had an axis for the agents, if only of length 1.
  std::size_t columns_ = 0;
  std::vector<std::pair<std::string, Given>> lists_;  // Of formulas, with their rows' name.
};

}  // namespace

Agents describe_agents(const Given& arguments, bool single) {
  return Reader(single).read(arguments);
}

std::vector<LimitGroup> describe_limits(const Given& coupling) {
  std::vector<LimitGroup> groups;
  for (const auto& [name, group] : coupling.entries()) {
    group.allow({"min", "max"});
    LimitGroup& added = groups.emplace_back(name, Stacked{}, Stacked{});
    Reader(true).read_sides(group, Reader::longest(group, {"min", "max"}), added.min, added.max);
  }
  return groups;
}

}  // namespace covey::python
