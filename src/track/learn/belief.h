#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "track/learn/preference.h"

namespace covey::learn {

// What a person's votes or stars on a value x say of the value c that they prefer. Their answers
// are an ordered logit in x − c, with a tolerance w and a blur b of their own; the posterior of all
// these is kept on a grid.
//
//   Votes:  P(more) = σ((c − w − x)/b),  P(less) = σ((x − c − w)/b),  dissatisfaction ½ (x − c)².
//   Stars:  the mean is top − ((x − c)/w)², blurred by b stars, rounded, and clipped to 1 and 5.
class Belief final : public Preference {
 public:
  enum class Scale {
    kVotes,
    kStars,
    kFixedBlurVotes,  // With a narrower range of tolerances. Runs that set their own step use it.
  };
  struct Prior {
    double centre, spread, tolerance, blur;  // For stars, the blur is not used.
  };

  // Knowing only the range in which the value is set.
  static Prior prior_for(Scale scale, double lower, double upper);
  static bool is_stars(double value);  // From 1 to 5, in whole or half stars.

  Belief(Scale scale, std::size_t coordinate, const Prior& prior);

  void add(const Observation& observation) override;  // Stars come negated, as higher is worse.
  void gradient(std::span<const double> point, std::span<double> slopes,
                MlpScratch& scratch) override;
  double curvature(std::size_t coordinate) const override {
    return coordinate == coordinate_ ? firmness_ : 0;
  }
  void describe(std::span<const double> point, Shape& shape) override;
  bool informed() const override { return !answers_.empty(); }

  void keep(Archive& archive) override;
  void keep_format_1(Archive& archive) override;

  double predict(double x, double value) const;  // The chance of that answer.
  const Prior& prior() const { return prior_; }

 private:
  struct Answer {
    double x;
    int choice;  // Votes: 0 less, 1 fine, 2 more. Stars: twice their number.
    void keep(Archive& archive) { archive("x", x)("choice", choice); }
  };
  struct Temper {
    double tolerance, blur, top, log_weight;
  };

  std::vector<Temper> tempers() const;
  int choice_of(double value) const;
  // Calls visit(cell, c, temper).
  template <class Visit>
  void for_each_cell(Visit visit) const;
  double chance(const Answer& answer, double centre, const Temper& temper) const;
  void weigh(const Answer& answer, double sign);
  std::vector<double> posterior() const;
  void update();

  Scale scale_;
  std::size_t coordinate_;
  Prior prior_;
  std::map<std::pair<int, int>, Answer> answers_;  // The latest, by step and question.
  std::vector<double> log_likelihoods_;            // Of each cell. Empty until there is an answer.
  double wish_, firmness_;                         // The expected cost is ½ firmness (x − wish)².
  bool changed_ = false;
};

}  // namespace covey::learn
