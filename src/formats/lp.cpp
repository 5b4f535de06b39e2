// The LP format of CPLEX, as Pyomo, JuMP, PuLP and linopy write it.
#include <array>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "formats/lp_tokens.h"
#include "formats/model_file.h"
#include "formats/name_index.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

using Kind = Token::Kind;

enum class Section {
  kNone,
  kMinimize,
  kMaximize,
  kRows,
  kBounds,
  kGeneral,
  kBinary,
  kSemi,
  kSos,
  kEnd
};

struct Keyword {
  std::string_view first;
  Section section;
  std::string_view second{};
};

constexpr auto kKeywords = std::to_array<Keyword>({
    {"min", Section::kMinimize},
    {"minimize", Section::kMinimize},
    {"minimise", Section::kMinimize},
    {"minimum", Section::kMinimize},
    {"max", Section::kMaximize},
    {"maximize", Section::kMaximize},
    {"maximise", Section::kMaximize},
    {"maximum", Section::kMaximize},
    {"subject", Section::kRows, "to"},
    {"such", Section::kRows, "that"},
    {"st", Section::kRows},
    {"s.t.", Section::kRows},
    {"st.", Section::kRows},
    {"lazy", Section::kRows, "constraints"},
    {"bounds", Section::kBounds},
    {"bound", Section::kBounds},
    {"general", Section::kGeneral},
    {"generals", Section::kGeneral},
    {"gen", Section::kGeneral},
    {"integer", Section::kGeneral},
    {"integers", Section::kGeneral},
    {"binary", Section::kBinary},
    {"binaries", Section::kBinary},
    {"bin", Section::kBinary},
    {"semi", Section::kSemi},
    {"semis", Section::kSemi},
    {"sos", Section::kSos},
    {"end", Section::kEnd},
});

class LpReader {
 public:
  LpReader(std::string_view text, const std::string& source)
      : source_(source), tokens_(text, source) {}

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
      advance();
      while (inside()) read_item(section);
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
    stop("found {} where {} should be. Correct the line.",
         token_.kind == Kind::kEnd ? "the end of the file" : quote(token_.text), what);
  }

  bool inside() const { return section_ == Section::kNone && token_.kind != Kind::kEnd; }
  bool at(Kind kind) const { return section_ == Section::kNone && token_.kind == kind; }

  void advance() {
    const bool after_operand = token_.kind != Kind::kSign && token_.kind != Kind::kTimes;
    token_ = tokens_.next();
    section_ = Section::kNone;
    if (token_.kind == Kind::kName && token_.starts_line && after_operand) find_keyword();
  }

  void find_keyword() {
    for (const auto& [first, section, second] : kKeywords) {
      if (!is_word(token_.text, first)) continue;
      LpTokens ahead = tokens_;
      const Token following = section == Section::kEnd ? Token{} : ahead.next();
      if (!second.empty() && !is_word(following.text, second)) continue;
      // A variable may be called gen or bin.
      const bool alone = following.starts_line || following.kind == Kind::kEnd;
      if (second.empty() && index_.find(token_.text) >= 0 && (token_.indented || !alone)) return;
      const bool lists = section == Section::kGeneral || section == Section::kBinary;
      if (lists && !alone && following.kind != Kind::kName) return;
      if (!second.empty()) tokens_ = ahead;
      if (section == Section::kSemi && !alone && following.text == "-") {
        ahead.next();  // "semi-continuous"
        tokens_ = ahead;
      }
      section_ = section;
      return;
    }
  }

  // Else "−x" would pass for a variable of its own.
  void check_new_name(std::string_view name) const {
    const auto leads = [&](std::string_view sign) { return name.starts_with(sign); };
    if (std::ranges::any_of(kLookalikes, leads) || name.find("\u2212") < name.size() ||
        name.find("\u00A0") < name.size()) {
      stop("{} holds a typographic sign or space. Type a plain -, * or space.", quote(name));
    }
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

  double signs() {
    double sign = 1;
    for (; at(Kind::kSign); advance()) sign *= token_.value;
    return sign;
  }

  double constant() {
    const double sign = signs();
    if (!at(Kind::kNumber)) expected("a number (variables belong on the left)");
    const double value = widen(sign * token_.value);
    advance();
    return value;
  }

  double comparison() {
    if (!at(Kind::kCompare)) expected("+, - or a comparison");
    const double direction = token_.value;
    advance();
    return direction;
  }

  // Reads a sum into terms_, adding up repeated variables, and returns its constant.
  double expression() {
    terms_.clear();
    ++expressions_;
    double total = 0;
    for (bool first = true; at(Kind::kSign) || (first && (at(Kind::kNumber) || at(Kind::kName)));
         first = false) {
      double value = signs();
      if (at(Kind::kNumber)) {
        value *= token_.value;
        advance();
        if (at(Kind::kTimes)) {
          advance();
        } else if (!at(Kind::kName)) {
          total += value;
          continue;
        }
      }
      const std::uint32_t line = token_.line;
      if (const double sum = add_term(variable(), value); std::abs(sum) >= kLargestCoefficient)
        fail(place(source_, line), "the coefficient {} is too large. Keep sizes below 1e15.", sum);
      if (at(Kind::kTimes)) stop("quadratic terms are not supported. Linearize them.");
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

  void read_objective() {
    if (at(Kind::kLabel)) advance();
    model_.constant = expression();
    if (!std::isfinite(model_.constant)) stop("the objective's constant is infinite. Remove it.");
    for (const auto [index, cost] : terms_) model_.variables[index].cost = cost;
    if (inside()) expected("+, - or Subject To");
  }

  void read_item(Section section) {
    if (section == Section::kSemi) {
      stop("semi-continuous variables are not supported. Use a binary variable.");
    }
    if (section == Section::kSos) stop("SOS sets are not supported. Use binary variables.");
    if (section == Section::kRows) {
      read_row();
    } else if (section == Section::kBounds) {
      read_bound();
    } else {
      const int index = variable();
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
    const bool labelled = at(Kind::kLabel);
    Row& row = model_.rows.emplace_back();
    if (labelled) row.name = token_.text;
    if (labelled && !labels_.add(static_cast<int>(model_.rows.size()) - 1)) {
      stop("the row {} is declared twice. Rename one.", quote(token_.text));
    }
    if (labelled) advance();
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
      fail(place(source_, line_), "a constant beside the variables is infinite. Remove it.");
    confine(direction, constant() - left, row.lower, row.upper);
    if (inside() && !token_.starts_line && !at(Kind::kLabel)) {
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
    const int index = variable();
    Variable& x = model_.variables[index];
    const auto apply = [&](double direction, double value) {
      confine(direction, value, x.lower, x.upper);
      states_[index].has_lower |= direction >= 0;
      states_[index].bound_line = line_;
    };
    if (leading) apply(leading->first, leading->second);
    if (!leading && at(Kind::kName) && is_word(token_.text, "free")) {
      apply(1, -kInfinity);
      apply(-1, kInfinity);
      advance();
    } else if (!leading || at(Kind::kCompare)) {
      if (!at(Kind::kCompare)) expected("a comparison or the word free");
      const double direction = comparison();
      apply(direction, constant());
    }
  }

  // Last, as any label may already have the name.
  void name_unlabelled_rows() {
    for (std::size_t number = 1; Row& row : model_.rows) {
      if (row.name.empty()) {
        std::string name = fmt::format("R{}", number);
        while (labels_.find(name) >= 0) name += '_';
        row.name = std::move(name);
      }
      ++number;
    }
  }

  void finish() {
    name_unlabelled_rows();
    for (std::size_t k = 0; k < states_.size(); ++k) {
      Variable& x = model_.variables[k];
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

  const std::string& source_;
  LpTokens tokens_;
  Token token_;
  Section section_ = Section::kNone;  // Unless the token is a keyword.
  std::uint32_t line_ = 0;            // Where the row or bound began.

  Model model_;
  NameIndex<Variable> index_{model_.variables};
  NameIndex<Row> labels_{model_.rows};
  std::vector<State> states_;
  std::vector<Term> terms_;
  int expressions_ = 0;
};

}  // namespace

Model parse_lp(std::string_view text, const std::string& source) {
  return LpReader(text, source).read();
}

}  // namespace covey::io
