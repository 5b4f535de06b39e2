// Tells an LP file's section headings from variables of the same name, such as `gen` or `end`.
#pragma once

#include <string_view>

#include "formats/lp_tokens.h"

namespace covey::io {

enum class LpSection {
  kNone,
  kMinimize,
  kMaximize,
  kRows,
  kBounds,
  kGeneral,
  kBinary,
  kSemi,
  kSos,
  kNonlinear,
  kEnd
};

class LpHeadings {
 public:
  // `word` is a name that starts a line where a heading may stand, and `tokens` holds what follows.
  // Returns the section that it opens, if any, and then takes the rest of the heading from
  // `tokens`. Throws InputError if the file can be read both ways.
  LpSection open(const Token& word, bool names_a_variable, LpTokens& tokens);

  // Whether a word in a list of variables, which names none, is rather a heading that is unknown.
  bool passes_for_heading(const Token& word, const LpTokens& tokens) const;

  // For each row, bound or listed variable: its first token.
  void note_item(const Token& first);

 private:
  bool in_list() const { return section_ == LpSection::kGeneral || section_ == LpSection::kBinary; }
  bool is_variable(LpSection section, const Token& word, bool known, const LpTokens& tokens) const;
  bool is_listed(LpSection section, const Token& word, LpTokens ahead) const;

  LpSection section_ = LpSection::kNone;
  Token heading_;               // Of that section.
  bool item_indented_ = false;  // The last in this section.
  bool rows_indented_ = false;
};

}  // namespace covey::io
