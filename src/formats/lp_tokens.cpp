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
         c == '=' || c == ':' || c == '\\';
}

}  // namespace

void LpTokens::stop(std::string_view problem) const { fail(place(*source_, line_), "{}", problem); }

void LpTokens::skip_blanks(Token& token) {
  while (!rest_.empty() && (is_space(rest_[0]) || rest_[0] == '\\')) {
    if (rest_[0] == '\\') {
      rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_of("\r\n")));
      continue;
    }
    const bool breaks = rest_[0] == '\n' || (rest_[0] == '\r' && !rest_.starts_with("\r\n"));
    token.indented = !breaks;
    fresh_line_ = fresh_line_ || breaks;
    rest_.remove_prefix(1);
    if (breaks && !rest_.empty()) ++line_;
  }
}

void LpTokens::read_name(Token& token) {
  std::size_t end = 0;
  // Inside brackets, as in x[-1], only a space ends a name.
  for (int depth = 0; end < rest_.size(); ++end) {
    const char c = rest_[end];
    if (depth > 0 ? is_space(c) : ends_name(c)) break;
    depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
  }
  token.kind = Token::Kind::kName;
  token.text = rest_.substr(0, end);
  const std::size_t after = rest_.find_first_not_of(" \t", end);
  if (after != std::string_view::npos && rest_[after] == ':') {
    token.kind = Token::Kind::kLabel;
    end = after + 1;
    if (rest_.substr(end).starts_with(':'))
      stop("SOS sets are not supported. Use binary variables.");
  } else if (is_word(token.text, "inf") || is_word(token.text, "infinity")) {
    token.kind = Token::Kind::kNumber;
    token.value = kInfinity;
  } else if (is_word(token.text, "nan")) {
    stop("a value is not a number (nan). Write one such as 1.5 or 2e-3.");
  }
  rest_.remove_prefix(end);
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

Token LpTokens::next() {
  Token token;
  skip_blanks(token);
  token.line = line_;
  token.starts_line = std::exchange(fresh_line_, false);
  if (rest_.empty()) return token;
  const char c = rest_[0];
  if (rest_.starts_with("->") || rest_.starts_with("<->")) {
    stop("indicator rows are not supported. Write them as big-M rows.");
  }
  if (c == '[' || c == '^') stop("quadratic terms are not supported. Linearize them.");
  if (c == ',' || c == ':') {
    stop(fmt::format("unexpected '{}'. Write numbers with a point, and labels as name:.", c));
  }
  if (c == '<' || c == '>' || c == '=') {
    read_comparison(token);
  } else if (c == '+' || c == '-' || c == '*') {
    token.kind = c == '*' ? Token::Kind::kTimes : Token::Kind::kSign;
    token.value = c == '-' ? -1 : 1;
    token.text = rest_.substr(0, 1);
    rest_.remove_prefix(1);
  } else if (is_digit(c) || c == '.') {
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), token.value);
    if (error != std::errc()) stop("not a number in range. Write one such as 1.5 or 2e-3.");
    token.kind = Token::Kind::kNumber;
    token.text = {rest_.begin(), end};
    rest_.remove_prefix(token.text.size());
  } else {
    read_name(token);
  }
  return token;
}

}  // namespace covey::io
