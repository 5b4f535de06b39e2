#include <array>
#include <cmath>
#include <exception>
#include <map>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "formats/model_file.h"
#include "formats/name_index.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

constexpr int kObjective = -1;
constexpr double kUnset = std::numeric_limits<double>::quiet_NaN();

bool is_gap(char c) { return static_cast<unsigned char>(c) <= ' '; }

class MpsReader {
 public:
  MpsReader(std::istream& stream, const std::string& source, bool fixed)
      : source_(source), lines_(stream, source), fixed_(fixed) {}

  std::size_t line() const { return lines_.number(); }

  Model read() {
    std::string_view line;
    while (section_ != Section::kEnd && lines_.next(line)) {
      if (line.starts_with('*')) {
        read_comment(trim(line));
        continue;
      }
      split_at_spaces(line);
      if (count_ == 0 || (!is_space(line[0]) && start_section())) continue;
      if (fixed_ && section_ > Section::kObjectiveName) split_at_columns(line);
      read_record();
    }
    if (section_ != Section::kEnd) stop("the file ends before ENDATA. Check that it is complete.");
    finish();
    check_rest();
    return std::move(model_);
  }

 private:
  enum class Section {
    kNone,
    kSense,
    kObjectiveName,
    kRows,
    kColumns,
    kRhs,
    kRanges,
    kBounds,
    kTriangle,  // Of the objective's Hessian...
    kHessian,   // ...or all of it.
    kEnd
  };

  struct RowState {
    char type;
    double rhs = kUnset;
    double range = kUnset;
  };
  struct ColumnState {
    bool has_lower = false;
    std::uint32_t bound_line = 0;  // 0 without any bound.
  };

  struct HessianEntry {
    double value = 0;
    std::size_t line = 0;
  };

  template <class... Args>
  [[noreturn]] void stop(fmt::format_string<Args...> message, Args&&... args) const {
    fail(place(source_, std::max<std::size_t>(1, line())), message, std::forward<Args>(args)...);
  }

  void read_comment(std::string_view line) {
    // PuLP states the sense in this comment alone.
    if (is_word(line, "*sense:maximize")) model_.sense = Sense::kMaximize;
    if (line == "* Format:     Free MPS" || line == "* Format:     Fixed MPS") from_glpk_ = true;
  }

  // Some writers put a quadratic objective after the end. MIPLIB has hints for branching there.
  void check_rest() {
    for (std::string_view line; lines_.next(line);) {
      split_at_spaces(line);
      if (count_ == 0 || line.starts_with('*')) continue;
      if (fields_[0] == "IMPORTANCES") return;
      stop("{} follows ENDATA. Move it up, or remove it.", quote(fields_[0]));
    }
  }

  // After a record's first two fields, a $ that starts no name starts a comment.
  bool starts_comment(std::string_view field) const {
    return count_ >= 2 && field.starts_with('$') && field != objective_ &&
           row_index_.find(field) < 0 && column_index_.find(field) < 0;
  }

  void split_at_spaces(std::string_view line) {
    count_ = 0;
    for (const char* at = line.begin(); count_ < fields_.size();) {
      while (at != line.end() && is_gap(*at)) ++at;
      if (at == line.end()) break;
      const char* start = at;
      while (at != line.end() && !is_gap(*at)) ++at;
      if (starts_comment({start, at})) break;
      fields_[count_++] = {start, at};
    }
  }

  // In fixed format a name may hold spaces.
  void split_at_columns(std::string_view line) {
    constexpr std::array<std::size_t, 6> kStarts{1, 4, 14, 24, 39, 49};
    constexpr std::array<std::size_t, 6> kEnds{3, 12, 22, 37, 47, 256};
    count_ = 0;
    std::size_t gap = 0;
    for (std::size_t k = 0; k < kStarts.size() && gap < line.size(); gap = kEnds[k++]) {
      if (!trim(line.substr(gap, kStarts[k] - gap)).empty()) {
        stop("a field is out of its columns. Align it, or take the spaces out of all names.");
      }
      if (kStarts[k] >= line.size()) break;
      fields_[count_] = trim(line.substr(kStarts[k], kEnds[k] - kStarts[k]));
      if (starts_comment(fields_[count_])) break;
      // A blank stands for the column of the line before.
      if (k == 1 && fields_[count_].empty() && section_ == Section::kColumns && !columns_.empty())
        fields_[count_] = model_.variables.back().name;
      if (!fields_[count_].empty()) ++count_;
    }
  }

  bool start_section() {
    const std::string word = lower_case(fields_[0]);
    constexpr std::array<std::pair<std::string_view, Section>, 12> kSections{
        {{"objsense", Section::kSense},
         {"objname", Section::kObjectiveName},
         {"rows", Section::kRows},
         {"lazycons", Section::kRows},
         {"usercuts", Section::kRows},
         {"columns", Section::kColumns},
         {"rhs", Section::kRhs},
         {"ranges", Section::kRanges},
         {"bounds", Section::kBounds},
         {"quadobj", Section::kTriangle},
         {"qmatrix", Section::kHessian},
         {"endata", Section::kEnd}}};
    if (word == "name" && section_ < Section::kRows) return true;
    for (const auto& [name, section] : kSections) {
      // A record need not be indented, and its first name may look like a section's.
      if (word != name || (count_ > 1 && section > Section::kObjectiveName)) continue;
      lazy_ = word == "lazycons";
      section_ = section;
      set_.clear();
      if (count_ > 1) read_setting(fields_[1]);
      return true;
    }
    if (word == "qsection" && count_ == 2 && fields_[1] == objective_) {
      section_ = Section::kTriangle;
      return true;
    }
    if (word == "qsection" || word == "qcmatrix" || word == "csection") {
      stop("quadratic terms are supported in the objective alone. Linearize this {}.", fields_[0]);
    }
    if (word == "sos" || word == "sets") stop("SOS sets are not supported. Use binary variables.");
    if (word == "gencons" || word == "pwlobj")
      stop("functions that are not linear ({}) are not supported. Linearize them.", fields_[0]);
    if (word == "indicators") stop("indicator rows are not supported. Write them as big-M rows.");
    if (count_ == 1 && section_ >= Section::kRows) {
      stop("unknown section {}. Use ROWS, COLUMNS, RHS, RANGES, BOUNDS or QUADOBJ.",
           quote(fields_[0]));
    }
    return false;
  }

  void read_setting(std::string_view value) {
    const std::string word = lower_case(value);
    if (section_ == Section::kObjectiveName) {
      objective_ = value;
    } else if (word == "max" || word == "maximize" || word == "maximise") {
      model_.sense = Sense::kMaximize;
    } else if (word == "min" || word == "minimize" || word == "minimise") {
      model_.sense = Sense::kMinimize;
    } else {
      stop("unknown objective sense {}. Write MIN or MAX.", quote(value));
    }
  }

  void read_record() {
    if (section_ == Section::kColumns) {
      read_column();
    } else if (section_ == Section::kBounds) {
      read_bound();
    } else if (section_ == Section::kRows) {
      read_row();
    } else if (section_ == Section::kRhs || section_ == Section::kRanges) {
      read_sides();
    } else if (section_ == Section::kTriangle || section_ == Section::kHessian) {
      read_products();
    } else if (section_ != Section::kNone) {
      read_setting(fields_[0]);
    } else {
      stop("{} is not part of an MPS file. Start with NAME or ROWS.", quote(fields_[0]));
    }
  }

  double number(std::string_view text) const {
    const std::optional<double> value = parse_number(text);
    if (!value) stop("{} is not a number. Write one such as 1.5 or 2e-3.", quote(text));
    return *value;
  }

  double coefficient(std::string_view text) const {
    const double value = number(text);
    if (std::abs(value) >= kLargestCoefficient) {
      stop("the coefficient {} is too large. Keep sizes below 1e15.", value);
    }
    return value;
  }

  int find_row(std::string_view name) const {
    if (name == objective_ && objective_declared_) return kObjective;
    const int row = row_index_.find(name);
    if (row < 0) stop("unknown row {}. Declare it under ROWS.", quote(name));
    return row;
  }

  RowState& state_of(int row) { return row == kObjective ? objective_state_ : rows_[row]; }

  void read_row() {
    const char type = lower_case(fields_[0][0]);
    if (type == 'n' && count_ == 6)
      stop("several objectives are not supported. Weigh them into one.");
    // Gurobi adds how lazy a row is.
    if (lazy_ && count_ == 3 && parse_number(fields_[2])) count_ = 2;
    if (count_ != 2 || fields_[0].size() != 1 || std::string_view("nlge").find(type) > 3) {
      stop("a row is declared badly. Write N, L, G or E, then its name.");
    }
    const std::string_view name = fields_[1];
    if (type == 'n' && objective_.empty()) objective_ = name;
    const bool objective = type == 'n' && name == objective_;
    bool repeated = name == objective_ && objective_declared_;
    if (objective) {
      repeated = repeated || row_index_.find(name) >= 0;
      objective_declared_ = true;
    } else {
      rows_.push_back({type});
      model_.rows.push_back({std::string(name), {}});
      repeated = repeated || !row_index_.add(static_cast<int>(rows_.size()) - 1);
    }
    if (repeated) stop("the row {} is declared twice. Rename one.", quote(name));
  }

  void read_column() {
    if (count_ == 3 && fields_[1] == "'MARKER'") {
      integer_ = fields_[2] == "'INTORG'";
      if (integer_ || fields_[2] == "'INTEND'") return;
      stop("the marker {} is not supported. Use binary variables for SOS sets.", quote(fields_[2]));
    }
    if (count_ != 3 && count_ != 5) {
      stop("this line has {} fields. Write a column, then one or two rows with a value each.",
           count_);
    }
    if (columns_.empty() || model_.variables.back().name != fields_[0]) {
      columns_.emplace_back();
      model_.variables.push_back({.name = std::string(fields_[0]), .integer = integer_});
      if (!column_index_.add(static_cast<int>(columns_.size()) - 1)) {
        stop("the column {} comes back after others. Keep its lines together.", quote(fields_[0]));
      }
    }
    const int column = static_cast<int>(columns_.size()) - 1;
    for (std::size_t k = 1; k < count_; k += 2) {
      const int row = find_row(fields_[k]);
      const double value = coefficient(fields_[k + 1]);
      const std::vector<Term>* terms = row == kObjective ? nullptr : &model_.rows[row].terms;
      if (terms ? !terms->empty() && terms->back().index == column : costed_ == column) {
        stop("{} has two entries in row {}. Keep one.", quote(fields_[0]), quote(fields_[k]));
      }
      add_entry(row, column, value);
    }
  }

  void add_entry(int row, int column, double value) {
    if (row == kObjective) {
      model_.variables[column].cost = value;
      costed_ = column;
      return;
    }
    std::vector<Term>& terms = model_.rows[row].terms;
    if (terms.empty()) terms.reserve(3);  // Most rows are this short.
    terms.push_back({column, value});
  }

  void check_set(std::string_view name) {
    if (name == set_) return;
    if (!set_.empty()) {
      stop("a second set, {}, follows {}. Keep one set in each section.", quote(name), quote(set_));
    }
    set_ = name;
  }

  void read_sides() {
    if (count_ < 2 || count_ > 5)
      stop("this line has {} fields. Write a set, a row and a value.", count_);
    if (count_ % 2 == 1) check_set(fields_[0]);
    for (std::size_t k = count_ % 2; k < count_; k += 2) {
      const int row = find_row(fields_[k]);
      RowState& state = state_of(row);
      double& side = section_ == Section::kRhs ? state.rhs : state.range;
      if (!std::isnan(side))
        stop("the row {} is given a second value. Keep one.", quote(fields_[k]));
      side = widen(number(fields_[k + 1]));
      const bool harmless = row != kObjective && state.type != (side > 0 ? 'g' : 'l');
      if (section_ == Section::kRhs && std::isinf(side) && (state.type == 'e' || !harmless)) {
        stop("the row {} cannot meet an infinite value. Make it finite.", quote(fields_[k]));
      }
    }
  }

  int find_column(std::string_view name) {
    // Bounds mostly come in the columns' order.
    for (int k = recent_; k < std::min<int>(recent_ + 2, std::ssize(columns_)); ++k) {
      if (model_.variables[k].name == name) return recent_ = k;
    }
    recent_ = column_index_.find(name);
    if (recent_ < 0) {
      stop("{} the unknown column {}. Correct the name, or list it under COLUMNS.",
           section_ == Section::kBounds ? "a bound on" : "a product with", quote(name));
    }
    return recent_;
  }

  void read_bound() {
    const std::array letters{lower_case(fields_[0][0]), lower_case(fields_[0].back())};
    const std::string_view type(letters.data(), fields_[0].size() == 2 ? 2 : 0);
    if (type == "sc") stop("semi-continuous variables are not supported. Use a binary variable.");
    const bool valued =
        type == "up" || type == "lo" || type == "fx" || type == "li" || type == "ui";
    const bool plain = type == "fr" || type == "mi" || type == "pl" || type == "bv";
    const std::size_t least = valued ? 3 : 2;
    if (!(valued || plain) || count_ < least || count_ > 4) {
      stop("a bad bound. Write UP, LO, FX, LI, UI, FR, MI, PL or BV, a set, a column and a value.");
    }
    const bool has_set = count_ > least;
    if (has_set) check_set(fields_[1]);
    const int column = find_column(fields_[has_set ? 2 : 1]);
    const double value = valued || count_ == 4 ? widen(number(fields_[count_ - 1])) : 0;
    Variable& x = model_.variables[column];
    if (type == "up" || type == "ui" || type == "fx") x.upper = value;
    if (type == "lo" || type == "li" || type == "fx") x.lower = value;
    if (type == "fr" || type == "mi") x.lower = -kInfinity;
    if (type == "fr" || type == "pl") x.upper = kInfinity;
    if (type == "bv") std::tie(x.lower, x.upper) = std::pair(0, 1);
    x.integer = x.integer || type == "bv" || type == "li" || type == "ui";
    if (x.lower == kInfinity || x.upper == -kInfinity) {
      stop("{} cannot meet an infinite bound. Make it finite.", quote(x.name));
    }
    columns_[column].has_lower |= type != "up" && type != "ui" && type != "pl";
    columns_[column].bound_line = static_cast<std::uint32_t>(line());
  }

  void read_products() {
    if (count_ != 3 && count_ != 5)
      stop("this line has {} fields. Write two columns and a value.", count_);
    const int first = find_column(fields_[0]);
    for (std::size_t k = 1; k < count_; k += 2) {
      const int second = find_column(fields_[k]);
      const HessianEntry entry{coefficient(fields_[k + 1]), line()};
      if (!hessian_.try_emplace({first, second}, entry).second ||
          (section_ == Section::kTriangle && first != second &&
           !hessian_.try_emplace({second, first}, entry).second)) {
        stop(
            "{} and {} have a second entry. List each pair once under QUADOBJ, or once each way "
            "under QMATRIX.",
            quote(fields_[0]), quote(fields_[k]));
      }
    }
  }

  // The objective has ½ xᵀ Q x.
  void add_products() {
    for (const auto& [pair, entry] : hessian_) {
      const auto [first, second] = pair;
      if (entry.value == 0) continue;
      const auto mirror = hessian_.find({second, first});
      if (mirror == hessian_.end()) {
        fail(place(source_, entry.line),
             "QMATRIX has {} and {} one way only. List both ways, or name the section QUADOBJ.",
             quote(model_.variables[first].name), quote(model_.variables[second].name));
      }
      model_.products.push_back({first, second, entry.value / 2});
    }
  }

  static void set_sides(const RowState& state, Row& row) {
    const double rhs = std::isnan(state.rhs) ? 0 : state.rhs;
    if (state.type == 'l' || state.type == 'e') row.upper = rhs;
    if (state.type == 'g' || state.type == 'e') row.lower = rhs;
    if (std::isnan(state.range) || state.type == 'n' || std::isinf(rhs)) return;
    if (state.type == 'l' || (state.type == 'e' && state.range < 0)) {
      row.lower = rhs - std::abs(state.range);
    } else {
      row.upper = rhs + std::abs(state.range);
    }
  }

  void finish() {
    if (!objective_.empty() && !objective_declared_) {
      stop("the objective {} is not an N row. Declare it as one.", quote(objective_));
    }
    // GLPK alone writes the constant as it is, and all others negate it.
    if (const double rhs = objective_state_.rhs; !std::isnan(rhs))
      model_.constant = from_glpk_ ? rhs : 0 - rhs;
    add_products();
    for (std::size_t r = 0; r < rows_.size(); ++r) set_sides(rows_[r], model_.rows[r]);
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      Variable& x = model_.variables[k];
      if (x.integer && columns_[k].bound_line == 0) x.upper = 1;
      if (x.upper < 0 && !columns_[k].has_lower) {
        fail(place(source_, columns_[k].bound_line),
             "{} has a negative upper bound and no lower one, which solvers read in different "
             "ways. Add an LO or MI bound.",
             quote(x.name));
      }
    }
  }

  const std::string& source_;
  Lines lines_;
  bool fixed_;
  std::array<std::string_view, 7> fields_;
  std::size_t count_ = 0;
  Section section_ = Section::kNone;
  std::string set_, objective_;
  bool objective_declared_ = false;
  bool integer_ = false;
  bool lazy_ = false;
  bool from_glpk_ = false;
  int recent_ = 0;
  int costed_ = -1;  // The last column with an entry in the objective.

  Model model_;
  NameIndex<Row> row_index_{model_.rows};
  NameIndex<Variable> column_index_{model_.variables};
  std::vector<RowState> rows_;
  RowState objective_state_{'n'};
  std::vector<ColumnState> columns_;
  std::map<std::pair<int, int>, HessianEntry> hessian_;  // Both triangles.
};

}  // namespace

// The two formats agree unless a name holds a space, which free format cannot read. If both fail,
// the one that got further knows best what is wrong.
Model parse_mps(std::istream& stream, const std::string& source) {
  std::exception_ptr error;
  std::size_t furthest = 0;
  for (const bool fixed : {false, true}) {
    stream.clear();
    stream.seekg(0);
    MpsReader reader(stream, source, fixed);
    try {
      return reader.read();
    } catch (const InputError&) {
      if (!error || reader.line() > furthest) error = std::current_exception();
      furthest = reader.line();
    }
  }
  std::rethrow_exception(error);
}

}  // namespace covey::io
