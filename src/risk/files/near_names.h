#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "covey/fleet.h"

namespace covey::io {

// Pyomo writes the row NAME as c_u_NAME_, c_l_NAME_ or c_e_NAME_, and a range as r_l_ and r_u_.
std::string_view plain_name(std::string_view name);

// A share whose name is misspelt would be one of the agent's own rows, and use none of its limit.
class NearNames {
 public:
  explicit NearNames(const std::vector<Limit>& limits);  // Which must outlive it.

  // Throws InputError if one of the agent's own rows looks meant for a share.
  void check(const Agent& agent, const std::string& source) const;

 private:
  const std::vector<Limit>& limits_;
  std::vector<std::string> letters_;                              // Of each limit's name.
  std::unordered_map<std::string, std::vector<int>> by_numbers_;  // The limits, by theirs.
};

}  // namespace covey::io
