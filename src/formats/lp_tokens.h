#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace covey::io {

struct Token {
  enum class Kind { kName, kLabel, kNumber, kSign, kTimes, kCompare, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;  // A label's is without its colon.
  double value = 0;       // A number; ±1 for a sign; −1, 0 or +1 for ≤, = or ≥.
  std::uint32_t line = 1;
  bool starts_line = false;
  bool indented = false;
};

// Splits an LP file into tokens. A copy reads ahead without disturbing the original.
class LpTokens {
 public:
  LpTokens(std::string_view text, const std::string& source) : rest_(text), source_(&source) {}

  Token next();  // Throws InputError at a feature that is not supported.

 private:
  void skip_blanks(Token& token);
  void read_name(Token& token);
  void read_comparison(Token& token);
  [[noreturn]] void stop(std::string_view problem) const;

  std::string_view rest_;
  const std::string* source_;
  std::uint32_t line_ = 1;
  bool fresh_line_ = true;
};

}  // namespace covey::io
