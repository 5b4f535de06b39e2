// The LP format of CPLEX, as modelling tools, other solvers and people write it.
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "formats/lp_sections.h"
#include "formats/model_file.h"
#include "formats/name_index.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

using Kind = Token::Kind;
using Section = LpSection;

constexpr auto kNotAName = "If inf or infinity is a variable, rename it.";

class LpReader {
 public:
  LpReader(std::string_view text, const std::string& source)
      : text_(text), source_(source), tokens_(text, source) {}

  Model read() {
    advance();
    if (section_ != Section::kMinimize && section_ != Section::kMaximize) {
      stop("this is not an LP model. Start it with a line that says Minimize or Maximize.");
    }
    model_.sense = section_ == Section::kMaximize ? Sense::kMaximize : Sense::kMinimize;
    advance();
    read_objective();
    while (section_ != Section::kEnd) {
      if (token_.kind == Kind::kEnd) stop("the file ends before End. Check that it is complete.");
      const Section section = section_;
      if (section == Section::kMinimize || section == Section::kMaximize) {
        stop("a second objective. Keep one.");
      }
      if (section == Section::kNonlinear) {
        stop("{} starts functions that are not linear, which are not supported. Linearize them.",
             quote(token_.text));
      }
      advance();
      while (inside()) read_item(section);
    }
    if (!tokens_.at_end()) {
      fail(tokens_.place_of_next(), "this follows the End on line {}. Move it up, or remove it.",
           token_.line);
    }
    finish();
    return std::move(model_);
  }

 private:
  struct State {
    int row = -1;  // The last expression that held it, and where.
    std::size_t position = 0;
    bool binary = false;
    bool has_lower = false;
    std::uint32_t bound_line = 0;
  };

  template <class... Args>
  [[noreturn]] void stop(fmt::format_string<Args...> message, Args&&... args) const {
    fail(place(source_, token_.line), message, std::forward<Args>(args)...);
  }

  [[noreturn]] void expected(std::string_view what) const {
    const bool infinite = token_.kind == Kind::kNumber && std::isinf(token_.value);
    stop("found {} where {} should be. {}",
         token_.kind == Kind::kEnd ? "the end of the file" : quote(token_.text), what,
         infinite ? kNotAName : "Correct the line.");
  }

  bool inside() const { return section_ == Section::kNone && token_.kind != Kind::kEnd; }
  bool at(Kind kind) const { return section_ == Section::kNone && token_.kind == kind; }

  void advance() {
    const Kind last = token_.kind;
    const bool may_end = !in_row_ && last != Kind::kSign && last != Kind::kTimes &&
                         last != Kind::kCompare && last != Kind::kOpen;
    token_ = tokens_.next();
    section_ = Section::kNone;
    if (token_.kind == Kind::kName && token_.starts_line && may_end)
      section_ = headings_.open(token_, index_.find(token_.text) >= 0, tokens_);
  }

  // Whether the token is a label, where one may stand.
  bool at_label() {
    if (at(Kind::kName) && index_.find(token_.text) < 0) tokens_.split_label(token_);
    return at(Kind::kLabel);
  }

  // Else "−x" would pass for a variable of its own.
  void check_new_name(std::string_view name) const {
    const auto leads = [&](std::string_view sign) { return name.starts_with(sign); };
    if (std::ranges::any_of(kLookalikes, leads) || name.find("\u2212") < name.size() ||
        name.find("\u00A0") < name.size()) {
      stop("{} holds a typographic sign or space. Type a plain -, * or space.", quote(name));
    }
    if (name.ends_with(',') || name.ends_with(';') || name == "#" || name.starts_with('/'))
      stop("{} is no name. Part names by spaces alone, and start a comment with \\.", quote(name));
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
      stop("{} holds a control character. Remove it.", quote(name));
  }

  int variable() {
    if (!at(Kind::kName)) expected("a variable");
    int index = index_.find(token_.text);
    if (index < 0) {
      check_new_name(token_.text);
      index = static_cast<int>(states_.size());
      model_.variables.push_back({std::string(token_.text)});
      states_.emplace_back();
      index_.add(index);
    }
    advance();
    return index;
  }

  // In the sections after the rows, where b1:x would be a label and not a new variable.
  int declared_variable() {
    if (at_label()) stop("{} labels a bound or a list. Remove the label.", quote(token_.text));
    return variable();
  }

  double signs() {
    double sign = 1;
    for (; at(Kind::kSign); advance()) sign *= token_.value;
    return sign;
  }

  double constant() {
    const double sign = signs();
    if (!at(Kind::kNumber)) expected("a number (variables belong on the left)");
    const double value = widen(sign * token_.value);
    in_row_ = false;
    advance();
    return value;
  }

  double comparison() {
    if (!at(Kind::kCompare)) expected("+, - or a comparison");
    const double direction = token_.value;
    advance();
    return direction;
  }

  bool at_term(bool first) const {
    return at(Kind::kSign) || (first && (at(Kind::kNumber) || at(Kind::kName) || at(Kind::kOpen)));
  }
  bool at_times() const { return at(Kind::kTimes) && token_.text == "*"; }

  void check_size(double coefficient, std::uint32_t line) const {
    if (std::abs(coefficient) < kLargestCoefficient) return;
    fail(place(source_, line), "the coefficient {} is too large. Keep sizes below 1e15.",
         coefficient);
  }

  void require_objective() const {
    if (in_row_) stop("quadratic terms are supported in the objective alone. Linearize this row.");
  }

  // What follows a product's first variable: * y, or ^ 2.
  void read_product(int first, double coefficient) {
    require_objective();
    check_size(coefficient, token_.line);
    if (!at(Kind::kTimes)) expected("^ 2, or * and a variable (linear terms go outside [ ])");
    const bool square = !at_times();
    advance();
    if (square && !(at(Kind::kNumber) && token_.value == 2)) expected("the power 2");
    if (square) advance();
    model_.products.push_back({first, square ? first : variable(), coefficient});
  }

  // [ 4 x ^ 2 + 2 x * y ] / 2. Without its / 2, some solvers halve it all the same.
  void read_brackets(double sign) {
    require_objective();
    advance();
    for (bool first = true; !at(Kind::kClose); first = false) {
      if (!at_term(first)) expected("+, - or ]");
      double value = sign * signs() / 2;
      if (at(Kind::kNumber)) {
        value *= token_.value;
        advance();
        if (at_times()) advance();
      }
      read_product(variable(), value);
    }
    if (token_.text == "]") {
      stop("solvers disagree on [ ] without / 2. Double the coefficients in it, and add / 2.");
    }
    advance();
    if (!at(Kind::kNumber) || token_.value != 2) expected("the 2 of ] / 2");
    advance();
  }

  // Reads a sum into terms_, adding up repeated variables, and returns its constant.
  double expression() {
    terms_.clear();
    ++expressions_;
    double total = 0;
    for (bool first = true; at_term(first); first = false) {
      double value = signs();
      if (at(Kind::kOpen)) {
        read_brackets(value);
        continue;
      }
      if (at(Kind::kNumber)) {
        value *= token_.value;
        advance();
        if (at_times()) {
          advance();
        } else if (!at(Kind::kName)) {
          total += value;
          continue;
        }
      }
      const std::uint32_t line = token_.line;
      const int index = variable();
      at(Kind::kTimes) ? read_product(index, value) : check_size(add_term(index, value), line);
    }
    return total;
  }

  double add_term(int index, double value) {
    State& state = states_[index];
    if (std::exchange(state.row, expressions_) != expressions_) {
      state.position = terms_.size();
      terms_.push_back({index, 0});
    }
    return terms_[state.position].coefficient += value;
  }

  // GLPK states the objective's constant in a comment alone, after its terms.
  double glpk_constant() const {
    constexpr std::string_view kMark = "\\* constant term = ";
    if (!text_.starts_with("\\* Problem: ") || token_.kind == Kind::kEnd) return 0;
    const std::string_view head(text_.begin(), token_.text.begin());
    const std::size_t at = head.rfind(kMark);
    if (at == std::string_view::npos) return 0;
    const std::string_view rest = head.substr(at + kMark.size());
    return parse_number(rest.substr(0, rest.find(' '))).value_or(0);
  }

  void read_objective() {
    if (at(Kind::kName) && is_word(token_.text, "multi") && LpTokens(tokens_).next().text == "-" &&
        text_.find("multi-objectives") < text_.size()) {
      stop("several objectives are not supported. Weigh them into one.");
    }
    if (at_label()) advance();
    line_ = token_.line;
    model_.constant = expression();
    model_.constant += glpk_constant();
    if (!std::isfinite(model_.constant))
      fail(place(source_, line_), "the objective's constant is infinite. Remove it. {}", kNotAName);
    for (const auto [index, cost] : terms_) model_.variables[index].cost = cost;
    if (inside()) expected("+, - or Subject To");
  }

  // A variable that no row holds may be declared, but is more often a slip that changes the model.
  void check_unused_name() const {
    if (headings_.passes_for_heading(token_, tokens_)) {
      stop("{} is no section that covey reads, and no variable of a row. Correct it, or remove it.",
           quote(token_.text));
    }
    if (const std::string small = lower_case(token_.text); index_.find(small) >= 0)
      stop("{} is in no row, but {} is. Spell them alike, or remove it.", quote(token_.text),
           quote(small));
  }

  void read_item(Section section) {
    if (section == Section::kSemi) {
      stop("semi-continuous variables are not supported. Use a binary variable.");
    }
    if (section == Section::kSos) stop("SOS sets are not supported. Use binary variables.");
    if (section != Section::kRows && at(Kind::kName) && index_.find(token_.text) < 0)
      check_unused_name();
    headings_.note_item(token_);
    if (section == Section::kRows) {
      read_row();
    } else if (section == Section::kBounds) {
      read_bound();
    } else {
      const int index = declared_variable();
      model_.variables[index].integer = true;
      states_[index].binary |= section == Section::kBinary;
    }
  }

  // Applies "… direction value" to the two sides.
  void confine(double direction, double value, double& lower, double& upper) const {
    if (direction <= 0) upper = value;
    if (direction >= 0) lower = value;
    if (!(lower < kInfinity && upper > -kInfinity)) {
      fail(place(source_, line_), "nothing can meet an infinite bound. Make it finite.");
    }
  }

  void read_row() {
    line_ = token_.line;
    in_row_ = true;
    Row& row = model_.rows.emplace_back();
    if (at_label()) {
      row.name = token_.text;
      advance();
    }
    double left = expression();
    double direction = comparison();
    if (terms_.empty() && !ends_in_constant()) {  // 1 <= x + y <= 4
      const double outer = widen(left);
      left = expression();
      confine(-direction, outer - left, row.lower, row.upper);
      if (direction == 0 || !at(Kind::kCompare) || token_.value != direction) {
        expected("the same comparison again (variables belong on the left)");
      }
      direction = comparison();
    }
    if (!std::isfinite(left))
      fail(place(source_, line_), "a constant beside the variables is infinite. Remove it. {}",
           kNotAName);
    confine(direction, constant() - left, row.lower, row.upper);
    if (inside() && !token_.starts_line && !at_label()) {
      expected("the end of the row (variables belong on the left)");
    }
    row.terms = terms_;
    row.moved = left;
  }

  // Whether only a number is left on the line.
  bool ends_in_constant() const {
    LpTokens ahead = tokens_;
    Token token = token_;
    while (token.kind == Kind::kSign) token = ahead.next();
    return token.kind == Kind::kNumber && ahead.next().starts_line;
  }

  void read_bound() {
    line_ = token_.line;
    std::optional<std::pair<double, double>> leading;
    if (!at(Kind::kName)) {
      const double value = constant();
      leading = {-comparison(), value};
    }
    const int index = declared_variable();
    Variable& x = model_.variables[index];
    const auto apply = [&](double direction, double value) {
      confine(direction, value, x.lower, x.upper);
      states_[index].has_lower |= direction >= 0;
      states_[index].bound_line = line_;
    };
    if (leading) apply(leading->first, leading->second);
    if (!leading && at(Kind::kName) && is_word(token_.text, "free")) {
      // Cbc writes x <= 3, and then x free to lift the lower bound alone.
      if (states_[index].has_lower && x.lower > -kInfinity)
        stop("{} has a lower bound, and is also free. Keep one of the two.", quote(x.name));
      apply(1, -kInfinity);
      advance();
    } else if (!leading || at(Kind::kCompare)) {
      if (!at(Kind::kCompare)) expected("a comparison or the word free");
      const double direction = comparison();
      apply(direction, constant());
    }
  }

  // Last, as any label may already have the name.
  void name_unlabelled_rows() {
    if (std::ranges::count(model_.rows, "", &Row::name) == 0) return;
    NameIndex<Row> labels(model_.rows);
    for (int r = 0; r < std::ssize(model_.rows); ++r) labels.add(r);
    for (std::size_t number = 1; Row& row : model_.rows) {
      if (row.name.empty()) {
        std::string name = fmt::format("R{}", number);
        while (labels.find(name) >= 0) name += '_';
        row.name = std::move(name);
      }
      ++number;
    }
  }

  // A name may hold a slash, and in Gurobi's files a sign. One that was typed may mean a term.
  void check_no_term(const std::string& name) const {
    const std::size_t sign = name.find_first_of("+-*/^<>=[(");
    if (sign == std::string::npos || name[sign] == '[' || name[sign] == '(') return;
    if (name[sign] == '/' && !parse_number(std::string_view(name).substr(sign + 1))) return;
    if (index_.find(std::string_view(name).substr(0, sign)) < 0) return;
    fail(source_, "{} may be a name, or a term with {}. Rename it, or write terms as 0.5 x + y.",
         quote(name), quote(name.substr(0, sign)));
  }

  void finish() {
    name_unlabelled_rows();
    for (std::size_t k = 0; k < states_.size(); ++k) {
      Variable& x = model_.variables[k];
      check_no_term(x.name);
      if (x.upper < 0 && !states_[k].has_lower) {
        fail(place(source_, states_[k].bound_line),
             "{} has a negative upper bound, below its default lower bound of 0. Add a lower "
             "bound, such as -inf.",
             quote(x.name));
      }
      if (!states_[k].binary) continue;
      x.lower = std::max(x.lower, 0.0);
      x.upper = std::min(x.upper, 1.0);
    }
  }

  std::string_view text_;
  const std::string& source_;
  LpTokens tokens_;
  LpHeadings headings_;
  Token token_;
  Section section_ = Section::kNone;  // Unless the token is a keyword.
  std::uint32_t line_ = 0;            // Where the row or bound began.
  bool in_row_ = false;               // Then no word is a heading.

  Model model_;
  NameIndex<Variable> index_{model_.variables};
  std::vector<State> states_;
  std::vector<Term> terms_;
  int expressions_ = 0;
};

}  // namespace

Model parse_lp(std::string_view text, const std::string& source) {
  return LpReader(text, source).read();
}

}  // namespace covey::io
