// A basis that is taken from one simplex and given to another.
#include "solve/simplex/simplex.h"

namespace covey::fleet {

std::vector<Simplex::Standing> Simplex::basis() const {
  std::vector<Standing> standings(variables(), Standing::kBasic);
  for (int j = 0; j < variables(); ++j) {
    if (places_[j] >= 0) continue;
    const bool at_upper = moves_[j] == 0 ? reduced_[j] < 0 : moves_[j] < 0;
    standings[j] = at_upper ? Standing::kAtUpper : Standing::kAtLower;
  }
  return standings;
}

void Simplex::set_basis(std::span<const Standing> standings) {
  basic_.clear();
  for (int j = 0; j < variables(); ++j) {
    places_[j] = -1;
    rest(j, standings[j] == Standing::kAtUpper);
    if (standings[j] == Standing::kBasic && std::ssize(basic_) < rows_) basic_.push_back(j);
  }
  // Factoring replaces a repeat by the variable of a row that nothing else covers.
  basic_.resize(rows_, basic_.empty() ? 0 : basic_.front());
  factored_ = values_known_ = reduced_known_ = cold_ = false;
}

}  // namespace covey::fleet
