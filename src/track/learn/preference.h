#pragma once

#include <memory>
#include <span>
#include <vector>

#include "track/learn/mlp.h"

namespace covey::learn {

struct Observation {
  int step = 0;  // With `question`, what was rated. A second observation of it replaces the first.
  int question = 0;
  std::span<const double> point;
  double value = 0;      // Higher is worse. For a vote: +1 more, 0 fine, −1 less.
  bool rounded = false;  // It was given in whole or half points.
};

// A convex quadratic that stands in for a person's dissatisfaction near a point.
struct Shape {
  // Of a fitted one; else empty. The Hessian is its lower triangle, or past kMostCoupled its
  // diagonal.
  std::vector<double> slopes, bends;
  std::vector<double> least, most;  // Between these it may be believed.
  // Of one that is ½ firmness (felt − wish)².
  double wish = 0, firmness = 0;
};

// Above this many coordinates a fit has no cross terms, whose number grows as the square.
inline constexpr std::size_t kMostCoupled = 8;

// What one person's feedback says of their dissatisfaction.
class Preference {
 public:
  virtual ~Preference() = default;

  virtual void add(const Observation& observation) = 0;
  // Learns from what was added since the last call.
  virtual void gradient(std::span<const double> point, std::span<double> slopes,
                        MlpScratch& scratch) = 0;
  // The size of the second derivative along a coordinate.
  virtual double curvature(std::size_t /*coordinate*/) const { return 0; }

  // Learns as gradient() does, and sets its own part of the shape.
  virtual void describe(std::span<const double> /*point*/, Shape& /*shape*/) {}
  virtual bool informed() const { return true; }  // Whether the feedback has said anything yet.

  virtual void keep(Archive& archive) = 0;
  virtual void keep_format_1(Archive& archive) { keep(archive); }
};

// The paper's: `steps` of Adam on each step's ratings.
std::unique_ptr<Preference> make_network(Mlp network, int steps, double rate);

// A quadratic, by weighted least squares on recent ratings. `scale` is each coordinate's typical
// spread, which frees the fit from the problem's units. If it is local, it trusts distant ratings
// only as far as they have been predictable.
std::unique_ptr<Preference> make_quadratic(std::vector<double> scale, bool local);

// The share of a local quadratic's radius within which every other query should lie.
inline constexpr double kNear = 0.25;

}  // namespace covey::learn
