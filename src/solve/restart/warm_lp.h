#pragma once

#include <optional>
#include <vector>

#include "solve/pricing/pricer.h"
#include "solve/restart/keys.h"
#include "solve/simplex/simplex.h"

namespace covey::fleet {

// A basis that fits any like program. Its keys are the rows' and then the variables'.
struct KeptBasis {
  std::vector<Key> keys;
  std::vector<Simplex::Standing> standings;
  std::int64_t first = 0;  // Of the horizon.
};

// A program's linear relaxation, solved from the basis of an earlier one. Presolve leaves rows no
// names, so a row is known by its variables.
class WarmLp {
 public:
  // There is a key for each variable. The program and the options must outlive it.
  WarmLp(const Program& program, std::vector<Key> keys, const PricerOptions& options);

  // False if there is no optimum. Otherwise `basis` becomes its basis.
  bool solve(KeptBasis& basis, const Horizon& horizon);
  double bound() const;  // After that.

  // After solve(): fixes one integer after another. Empty at a dead end.
  std::optional<std::vector<double>> dive();
  double work() const { return work_; }

 private:
  std::vector<Key> all_keys(Key offset) const;
  bool optimize();
  int round_within_rows(std::vector<double>& x) const;

  const Program& program_;
  std::vector<Key> keys_;
  const PricerOptions& options_;
  Simplex simplex_;
  double unit_;
  double tolerance_;
  double work_;
};

}  // namespace covey::fleet
