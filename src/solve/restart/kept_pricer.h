#pragma once

#include <memory>

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// A pricer that outlives its run, with its diagram, basis and cuts. It serves the next run too if
// the agent's program then differs in nothing but its costs.
class KeptPricer {
 public:
  // Both arguments, and this, must outlive the result.
  std::unique_ptr<Pricer> lend(const Program& program, const PricerOptions& options);

 private:
  class Loan;

  Pricer& renew(const Program& program, const PricerOptions& options);

  Program program_;
  PricerOptions options_;
  std::unique_ptr<Pricer> pricer_;
};

}  // namespace covey::fleet
