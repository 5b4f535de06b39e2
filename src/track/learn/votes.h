#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <vector>

#include "track/learn/preference.h"

namespace covey::learn {

// An ordered logit for one person's votes on a value x. With c the value that they prefer and w
// their tolerance, P(more) = σ((c − w − x)/blur) and P(less) = σ((x − c − w)/blur). The posterior
// of (c, w) is kept on a grid, and the dissatisfaction is taken to be ½ (x − E[c])².
class Votes final : public Preference {
 public:
  struct Prior {
    double centre, spread, tolerance, blur;
  };

  // Knowing only the range in which the value is set.
  static Prior prior_for(double lower, double upper);

  Votes(std::size_t coordinate, const Prior& prior);

  void add(const Observation& observation) override;
  void gradient(std::span<const double> point, std::span<double> slopes,
                MlpScratch& scratch) override;
  double curvature(std::size_t coordinate) const override {
    return coordinate == coordinate_ ? 1 : 0;
  }

  void keep(Archive& archive) override;

  std::array<double, 3> predict(double x) const;  // The chances of less, fine and more.

 private:
  struct Vote {
    double x;
    int choice;  // 0 less, 1 fine, 2 more.
    void keep(Archive& archive) { archive("x", x)("choice", choice); }
  };

  double centre_of(std::size_t cell) const;
  std::array<double, 3> chances(std::size_t cell, double x) const;
  void weigh(const Vote& vote, double sign);
  std::vector<double> posterior() const;

  std::size_t coordinate_;
  Prior prior_;
  std::map<std::pair<int, int>, Vote> votes_;  // The latest, by step and question.
  std::vector<double> log_weights_;
  double preferred_;
  bool changed_ = false;
};

}  // namespace covey::learn
