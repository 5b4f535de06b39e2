// What a column's name states: its unit, and which end of an interval it holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace covey::charging {

// The runs of letters, in lower case. "SpotPriceEUR (ct/kWh)" has spot, price, eur, ct and kwh.
class Words {
 public:
  explicit Words(std::string_view text);

  // Whether any is in the list, which has spaces between its words.
  bool any_of(std::string_view list) const;
  bool contains(std::string_view part) const;  // Within a word.
  // Whether one of the list stands just before `next`, or before "per" and that.
  bool before(std::string_view list, std::string_view next) const;

 private:
  std::vector<std::string> words_;
};

enum class Side { kNeither, kStart, kEnd };
Side side_of(std::string_view header);

enum class Quantity { kEnergy, kPower, kPrice };

struct Unit {
  std::string name;
  double scale = 1;  // To kWh, kW, or whole currency per MWh.
};

Unit usual_unit(Quantity quantity);
std::optional<Unit> unit_in(std::string_view text, Quantity quantity);

bool names_hundredths(std::string_view text);  // Such as cents or pence.

}  // namespace covey::charging
