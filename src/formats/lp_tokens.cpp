#include "formats/lp_tokens.h"

#include <charconv>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "covey/data.h"

namespace covey::io {
namespace {

bool ends_name(char c) {
  return is_space(c) || c == '+' || c == '-' || c == '*' || c == '^' || c == '<' || c == '>' ||
         c == '=' || c == '\\';
}

// The place of the bracket that closes the one at `open`, or else `open`. Between them only a space
// ends a name, as in x[-1] or x(2025-01-01).
std::size_t closing_bracket(std::string_view text, std::size_t open) {
  constexpr std::size_t kLongestIndex = 1000;
  int depth = 0;
  for (std::size_t at = open; at < std::min(text.size(), open + kLongestIndex); ++at) {
    const char c = text[at];
    if (is_space(c)) break;
    depth += static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
    if (depth == 0) return at;
  }
  return open;
}

// The first place outside brackets whose character passes the test.
template <class Test>
std::size_t find_outside(std::string_view text, Test test) {
  std::size_t at = 0;
  for (bool closes = true; at < text.size() && !test(text[at]); ++at) {
    if (!closes || (text[at] != '[' && text[at] != '(')) continue;
    const std::size_t open = std::exchange(at, closing_bracket(text, at));
    closes = at != open;
  }
  return at;
}

}  // namespace

// PuLP opens with the problem's name in a comment, and the objective's heading on the next line.
// Gurobi has a comment of its own, first or after the model's name.
LpTokens::LpTokens(std::string_view text, const std::string& source)
    : rest_(text), source_(&source) {
  const std::string_view second = text.substr(std::min(text.size() - 1, text.find('\n')) + 1);
  from_pulp_ = text.starts_with("\\* ") &&
               (second.starts_with("Minimize") || second.starts_with("Maximize"));
  constexpr std::string_view kGurobi = "\\ LP format - for model browsing";
  from_gurobi_ = text.starts_with(kGurobi) || second.starts_with(kGurobi);
}

bool LpTokens::at_end() const {
  LpTokens ahead = *this;
  Token ignored;
  ahead.skip_blanks(ignored);
  return ahead.rest_.empty();
}

bool LpTokens::at_line_end() const {
  const std::size_t at = rest_.find_first_not_of(" \t");
  return at == std::string_view::npos || is_space(rest_[at]) || rest_[at] == '\\';
}

std::string LpTokens::place_of(const Token& token) const { return place(*source_, token.line); }

std::string LpTokens::place_of_next() const {
  LpTokens ahead = *this;
  Token ignored;
  ahead.skip_blanks(ignored);
  return place(*source_, ahead.line_);
}

void LpTokens::stop(std::string_view problem) const { fail(place(*source_, line_), "{}", problem); }

void LpTokens::skip_blanks(Token& token) {
  while (!rest_.empty() && (is_space(rest_[0]) || rest_[0] == '\\')) {
    if (rest_[0] == '\\') {
      rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_of("\r\n")));
      continue;
    }
    const bool breaks = rest_[0] == '\n' || (rest_[0] == '\r' && !rest_.starts_with("\r\n"));
    token.indent = breaks ? 0 : token.indent + 1;
    fresh_line_ = fresh_line_ || breaks;
    rest_.remove_prefix(1);
    if (breaks && !rest_.empty()) ++line_;
  }
}

void LpTokens::read_name(Token& token) {
  // Gurobi writes any name as it is, such as flow_a-b, and puts a space after each.
  std::size_t end = find_outside(rest_, [&](char c) {
    return from_gurobi_ ? is_space(c) || c == '\\' : ends_name(c) || (in_brackets_ && c == ']');
  });
  token.kind = Token::Kind::kName;
  token.text = rest_.substr(0, end);
  const std::size_t after = rest_.find_first_not_of(" \t", end);
  if (token.text.ends_with("::")) stop("SOS sets are not supported. Use binary variables.");
  if (token.text.ends_with(':')) {
    token.kind = Token::Kind::kLabel;
    token.text.remove_suffix(1);
  } else if (after != std::string_view::npos && rest_[after] == ':') {
    token.kind = Token::Kind::kLabel;
    end = after + 1;
  } else if (token.text[0] == '(') {
    stop("brackets around terms are not supported. Multiply them out.");
  } else if (is_word(token.text, "inf") || is_word(token.text, "infinity")) {
    token.kind = Token::Kind::kNumber;
    token.value = kInfinity;
  } else if (is_word(token.text, "nan")) {
    stop("a value is not a number (nan). Write one such as 1.5 or 2e-3.");
  }
  rest_.remove_prefix(end);
}

void LpTokens::split_label(Token& token) {
  if (token.kind != Token::Kind::kName) return;
  const std::size_t colon = find_outside(token.text, [](char c) { return c == ':'; });
  if (colon == token.text.size()) return;
  rest_ = {token.text.begin() + colon + 1, rest_.end()};
  token.kind = Token::Kind::kLabel;
  token.text = token.text.substr(0, colon);
}

void LpTokens::read_number(Token& token) {
  const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), token.value);
  if (error != std::errc()) stop("not a number in range. Write one such as 1.5 or 2e-3.");
  token.kind = Token::Kind::kNumber;
  token.text = {rest_.begin(), end};
  if (end != rest_.end() && !ends_name(*end) && *end != ',' && *end != ']') {
    const std::string_view word = rest_.substr(0, find_outside(rest_, ends_name));
    if (token.starts_line && word.ends_with(':')) {
      read_name(token);
      return;
    }
    // By hand, 3x is 3 times x. But PuLP and Gurobi always write a space there.
    if (*end == '_' || from_pulp_ || from_gurobi_) {
      stop(fmt::format(
          "{} may be a name, or a number and a name. Start no name with a digit, and put a space "
          "after each coefficient.",
          quote(word)));
    }
  }
  rest_.remove_prefix(token.text.size());
}

void LpTokens::read_comparison(Token& token) {
  token.kind = Token::Kind::kCompare;
  token.text = rest_.substr(0, rest_.find_first_not_of("<=>"));
  rest_.remove_prefix(token.text.size());
  const bool less = token.text.find('<') != std::string_view::npos;
  const bool more = token.text.find('>') != std::string_view::npos;
  if (token.text.size() > 2 || (less && more)) {
    stop(fmt::format("{} is not a comparison. Use <=, >= or =.", quote(token.text)));
  }
  token.value = static_cast<int>(more) - static_cast<int>(less);
}

void LpTokens::read_bracket(Token& token) {
  in_brackets_ = rest_[0] == '[';
  token.kind = in_brackets_ ? Token::Kind::kOpen : Token::Kind::kClose;
  token.text = rest_.substr(0, 1);
  rest_.remove_prefix(1);
  if (in_brackets_) return;
  LpTokens ahead = *this;
  Token ignored;
  ahead.skip_blanks(ignored);
  if (!ahead.rest_.starts_with('/')) return;
  ahead.rest_.remove_prefix(1);
  token.text = {token.text.begin(), ahead.rest_.begin()};
  *this = ahead;
}

Token LpTokens::next() {
  Token token;
  const std::size_t left = rest_.size();
  skip_blanks(token);
  token.glued = rest_.size() == left;
  token.line = line_;
  token.starts_line = std::exchange(fresh_line_, false);
  if (rest_.empty()) return token;
  const char c = rest_[0];
  if (rest_.starts_with("->") || rest_.starts_with("<->")) {
    stop("indicator rows are not supported. Write them as big-M rows.");
  }
  if (c == ',' || c == ':') {
    stop(fmt::format("unexpected '{}'. Write numbers with a point, and labels as name:.", c));
  }
  if (c == '<' || c == '>' || c == '=') {
    read_comparison(token);
  } else if (c == '[' || (c == ']' && in_brackets_)) {
    read_bracket(token);
  } else if (c == '+' || c == '-' || c == '*' || c == '^') {
    token.kind = c == '*' || c == '^' ? Token::Kind::kTimes : Token::Kind::kSign;
    token.value = c == '-' ? -1 : 1;
    token.text = rest_.substr(0, 1);
    rest_.remove_prefix(1);
  } else if (is_digit(c) || c == '.') {
    read_number(token);
  } else {
    read_name(token);
  }
  return token;
}

}  // namespace covey::io
