#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace covey::io {

struct Token {
  enum class Kind { kName, kLabel, kNumber, kSign, kTimes, kCompare, kOpen, kClose, kEnd };

  Kind kind = Kind::kEnd;
  // A label's is without its colon. kTimes is * or ^, and kClose is ] and the / after it.
  std::string_view text;
  double value = 0;  // A number; ±1 for a sign; −1, 0 or +1 for ≤, = or ≥.
  std::uint32_t line = 1;
  bool starts_line = false;
  bool glued = false;        // To the token before.
  std::uint32_t indent = 0;  // If it starts a line.
};

// Splits an LP file into tokens. A copy reads ahead without disturbing the original.
class LpTokens {
 public:
  LpTokens(std::string_view text, const std::string& source);

  Token next();  // Throws InputError at a feature that is not supported.

  // A name may hold a colon, as x_12:00 does. Where a label may stand, this makes the token that
  // was just read into one, if it is such as c1:x.
  void split_label(Token& token);

  // These look past spaces and comments.
  bool at_end() const;
  bool at_line_end() const;

  bool from_pulp() const { return from_pulp_; }
  std::string place_of(const Token& token) const;
  std::string place_of_next() const;

 private:
  void skip_blanks(Token& token);
  void read_name(Token& token);
  void read_number(Token& token);
  void read_comparison(Token& token);
  void read_bracket(Token& token);
  [[noreturn]] void stop(std::string_view problem) const;

  std::string_view rest_;
  const std::string* source_;
  std::uint32_t line_ = 1;
  bool fresh_line_ = true;
  bool from_pulp_ = false;
  bool from_gurobi_ = false;
  bool in_brackets_ = false;  // Of quadratic terms.
};

}  // namespace covey::io
