#include "formats/lp_sections.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace covey::io {
namespace {

using Kind = Token::Kind;

struct Keyword {
  std::string_view first;
  LpSection section;
  std::string_view second{};
};

// Of two with the same first word, the longer comes first.
constexpr auto kKeywords = std::to_array<Keyword>({
    {"min", LpSection::kMinimize},
    {"minimize", LpSection::kMinimize},
    {"minimise", LpSection::kMinimize},
    {"minimum", LpSection::kMinimize},
    {"max", LpSection::kMaximize},
    {"maximize", LpSection::kMaximize},
    {"maximise", LpSection::kMaximize},
    {"maximum", LpSection::kMaximize},
    {"subject", LpSection::kRows, "to"},
    {"such", LpSection::kRows, "that"},
    {"st", LpSection::kRows},
    {"s.t.", LpSection::kRows},
    {"st.", LpSection::kRows},
    {"lazy", LpSection::kRows, "constraints"},
    {"user", LpSection::kRows, "cuts"},
    {"bounds", LpSection::kBounds},
    {"bound", LpSection::kBounds},
    {"general", LpSection::kNonlinear, "constraints"},
    {"pwlobj", LpSection::kNonlinear},
    {"general", LpSection::kGeneral},
    {"generals", LpSection::kGeneral},
    {"gen", LpSection::kGeneral},
    {"integer", LpSection::kGeneral},
    {"integers", LpSection::kGeneral},
    {"binary", LpSection::kBinary},
    {"binaries", LpSection::kBinary},
    {"bin", LpSection::kBinary},
    {"semi", LpSection::kSemi},
    {"semicontinuous", LpSection::kSemi},
    {"semis", LpSection::kSemi},
    {"sos", LpSection::kSos},
    {"end", LpSection::kEnd},
});

bool ends_line(const Token& next) { return next.starts_line || next.kind == Kind::kEnd; }

bool is_free(const Token& token) {
  return token.kind == Kind::kName && !token.starts_line && is_word(token.text, "free");
}

// word, Word or WORD: a writer spells all its headings in one of these ways.
int capitals(std::string_view word) {
  return static_cast<int>(lower_case(word[0]) != word[0]) +
         static_cast<int>(lower_case(word.back()) != word.back());
}

// Whether the tokens start a row, a bound or a set, and so are no list of variables.
bool starts_statement(LpTokens ahead) {
  if (const Kind first = ahead.next().kind; first != Kind::kName) return first != Kind::kEnd;
  const Token second = ahead.next();
  return second.kind == Kind::kCompare || (second.kind == Kind::kSign && !second.starts_line) ||
         is_free(second);
}

// Takes the "-continuous" of "semi-continuous", and the level of Gurobi's "Lazy Constraints 2".
void finish_heading(const Keyword& keyword, LpTokens& tokens) {
  LpTokens ahead = tokens;
  const Token next = ahead.next();
  if (ends_line(next)) return;
  if (keyword.section == LpSection::kSemi && next.text == "-") {
    ahead.next();
    tokens = ahead;
  } else if (keyword.first == "lazy" && next.kind == Kind::kNumber &&
             ends_line(LpTokens(ahead).next())) {
    tokens = ahead;
  }
}

}  // namespace

LpSection LpHeadings::open(const Token& word, bool names_a_variable, LpTokens& tokens) {
  for (const Keyword& keyword : kKeywords) {
    if (!is_word(word.text, keyword.first)) continue;
    if (!keyword.second.empty()) {
      LpTokens ahead = tokens;
      if (!is_word(ahead.next().text, keyword.second)) continue;
      tokens = ahead;
    } else if (is_variable(keyword.section, word, names_a_variable, tokens)) {
      break;
    }
    if (keyword.section != LpSection::kEnd) finish_heading(keyword, tokens);
    heading_ = word;
    item_indented_ = false;
    return section_ = keyword.section;
  }
  return LpSection::kNone;
}

void LpHeadings::note_item(const Token& first) {
  if (!first.starts_line) return;
  item_indented_ = first.indent > heading_.indent;
  if (section_ == LpSection::kRows) rows_indented_ = item_indented_;
}

bool LpHeadings::passes_for_heading(const Token& word, const LpTokens& tokens) const {
  if (!in_list() || !word.starts_line || word.indent > heading_.indent) return false;
  if (item_indented_) return true;
  // Other solvers' headings, such as int and s.c., and ours misspelt.
  constexpr std::array kOpenings{"gen", "bin", "int", "bou", "free", "s."};
  const std::string text = lower_case(word.text);
  return tokens.at_line_end() && text.find_first_of("0123456789_([") == std::string::npos &&
         std::ranges::any_of(kOpenings, [&](const char* start) { return text.starts_with(start); });
}

bool LpHeadings::is_variable(LpSection section, const Token& word, bool known,
                             const LpTokens& tokens) const {
  if (section_ == LpSection::kNone) return false;
  // No model ends with a variable, and nothing follows its end.
  if (section == LpSection::kEnd && (tokens.at_end() || (!known && tokens.at_line_end())))
    return false;
  const Token next = LpTokens(tokens).next();
  if (next.kind == Kind::kCompare || next.kind == Kind::kTimes || is_free(next)) return true;
  if (!ends_line(next)) {
    if (section == LpSection::kSemi && next.text == "-" && next.glued) return false;
    const bool takes_names = section == LpSection::kGeneral || section == LpSection::kBinary ||
                             section == LpSection::kSemi || section == LpSection::kSos;
    const bool stands_alone = section == LpSection::kEnd || section == LpSection::kMinimize ||
                              section == LpSection::kMaximize;
    return known || ((takes_names || stands_alone) && next.kind == Kind::kSign);
  }
  if (!known) return false;
  if (!in_list()) return word.indent > heading_.indent && next.kind == Kind::kSign;
  return word.indent > heading_.indent || is_listed(section, word, tokens);
}

// A variable's name stands alone on a line of a list of integers, where a heading could. What
// follows it, and the writer's habits, show which it is.
bool LpHeadings::is_listed(LpSection section, const Token& word, LpTokens ahead) const {
  if (section == LpSection::kEnd || section == LpSection::kMinimize ||
      section == LpSection::kMaximize) {
    return true;
  }
  if (starts_statement(ahead)) return false;
  if (section != LpSection::kGeneral && section != LpSection::kBinary &&
      section != LpSection::kSemi) {
    return true;
  }
  if (item_indented_ || ahead.next().indent > word.indent) return false;
  if (section == section_ || capitals(word.text) != capitals(heading_.text)) return true;
  if (ahead.from_pulp() && word.text != "Generals" && word.text != "Binaries") return true;
  if (rows_indented_) return false;
  fail(ahead.place_of(word),
       "{} may be the variable, or the start of a section. Indent the variables of this list, or "
       "rename that one.",
       quote(word.text));
}

}  // namespace covey::io
