// Sorts a model's rows into groups that were probably written by one line of the modeller's code.
#pragma once

#include <span>
#include <vector>

#include "covey/model.h"

namespace covey::blocks {

// Rows of one shape, of about one length and, where names tell, of one name.
struct RowGroup {
  std::vector<int> rows;
  // Whether they choose among variables, as x + y + z = 1 does. Prices deal well with those.
  bool is_choice = false;
};

struct RowGroups {
  std::vector<RowGroup> groups;  // From the shortest rows to the longest.
  // Sets of groups that are alike, the broadest likeness first: candidates to be shared together.
  std::vector<std::vector<int>> families;
  // For each row, from 0 to 1: how much of what makes integers hard is lost if prices replace it.
  std::vector<float> hardness;
  int hard_rows = 0;  // Those with any.
};

// Rows with fewer than two terms are in no group. Given the number of rows that hold each variable,
// it also parts rows of one shape whose rarest variables differ in that.
RowGroups group_rows(const Model& model, std::span<const int> degrees = {});

}  // namespace covey::blocks
