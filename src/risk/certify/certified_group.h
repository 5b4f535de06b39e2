#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "risk/certify/bounds.h"

namespace covey::certify {

// An integer may always be counted as continuous, which pays if it has many values. These are the
// counts when none with finite bounds is, when the wide ones are, and when all are.
using Readings = std::array<Complexity, 3>;

// All that a certificate learns of an agent.
struct Facts {
  std::string agent{};
  std::int64_t copies = 1;  // Of identical agents.
  std::int64_t samples = 0;

  // From the model alone.
  Complexity paper{};       // Every variable.
  Readings uncertain{};     // The variables of uncertain rows.
  Readings coefficients{};  // The same for the rows with uncertain coefficients, if there are any.
  bool has_coefficients = false;
  std::int64_t right_sides =
      0;  // Of the other uncertain rows, counting once those that fail as one.

  std::int64_t observed = 0;  // For kPosterior and kHoldout.
};

struct Risk {
  double epsilon = 1;
  Bound bound = Bound::kAuto;
  int reading = -1;  // Of the counts that were used, if any.
};

// One or more agents that are certified as one, on one dataset.
class CertifiedGroup {
 public:
  explicit CertifiedGroup(const Facts& agent);             // One copy.
  explicit CertifiedGroup(std::span<const Facts> agents);  // All copies.

  // The bound must apply. Discards need kRhs.
  Risk risk(Bound bound, double samples, double beta, double discards = 0) const;
  bool applies(Bound bound) const;

  double right_sides() const { return right_sides_; }

 private:
  using Pool = std::array<std::vector<Multiple>, 3>;

  void add(const Facts& agent, std::int64_t copies);
  static Risk best_reading(const Pool& pool, Bound bound, double samples, double beta);
  Risk by_right_sides(double samples, double beta, double discards) const;
  Risk by_paper(double samples, double beta) const;

  Complexity paper_;
  Pool uncertain_, coefficients_;
  double right_sides_ = 0;
  double observed_ = 0;
};

}  // namespace covey::certify
