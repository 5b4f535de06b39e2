#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "track/algorithm/sets.h"
#include "track/algorithm/settings.h"
#include "track/learn/belief.h"

namespace covey::tracking {

struct Workspace;

// What the learner takes, for a message. Empty if it takes this value.
std::string_view wanted_rating(Learner learner, double value);

// The users of some agents of one kind: what to ask them, and what has been learned of each.
// Nothing passes from one person's learner to another's. An agent is a lane of the roll.
class People {
 public:
  // `start` is at step 0, with s = φ(x). Throws InputError for a bad history.
  People(const Costs& costs, Sets& sets, const Asking& asking, std::uint64_t seed,
         const Lanes& start);

  // Draws the questions of the agents at `now` into the workspace, whose shapes must be theirs.
  // `absent` is empty, or marks those of the roll who are not to be asked.
  void ask(const Lanes& now, std::span<const std::uint8_t> absent, Workspace& work);

  // `question` is −1 for the decision itself.
  void rate(std::size_t agent, int step, int question, std::span<const double> point, double value,
            CostScratch& scratch, std::optional<double> felt = {});

  // For demand curves: what has been learned, near the point (x, s).
  void describe(std::size_t agent, std::span<const double> point, learn::Shape& shape);
  // Whether nothing is known yet of what the person likes.
  bool is_unknown(std::size_t agent) const;
  bool is_broken(std::size_t agent) const { return people_[agent].broken; }

  // Adds weight × ∇Û to each lane's gradient, laid out as Output::kKnownGradient.
  void add_gradients(const Lanes& now, std::span<double> gradients, Workspace& work);

  // How strongly the learned part of the agent's direction reacts to its own move.
  double stiffness(std::size_t agent, double feedback) const;

  double radius(std::size_t agent, std::size_t k) const { return people_[agent].radii[k]; }
  std::int64_t ratings(std::size_t agent) const { return people_[agent].ratings; }
  std::int64_t questions() const;
  std::int64_t ratings() const;

  void keep(Archive& archive, int format);

 private:
  struct Person {
    std::unique_ptr<learn::Preference> preference;
    std::unique_ptr<learn::Belief> stars;  // Beside a fit, for as long as all ratings are stars.
    learn::Preference& leader() const { return stars && stars->informed() ? *stars : *preference; }
    std::vector<double> radii;
    std::int64_t questions = 0;
    std::int64_t ratings = 0;
    double last_value = 0;
    int alike = 0;        // Rises when a rating repeats the last, and falls when it differs.
    bool broken = false;  // A rating was not a finite number.
  };

  // What is felt at the start, and at the two ends of the box.
  struct Feelings {
    double start, lower, upper;
  };

  void add_learners(std::size_t agent, Feelings feelings);
  std::unique_ptr<learn::Belief> make_belief(learn::Belief::Scale scale, Feelings feelings) const;
  void recall(const Lanes& start);
  void draw(const Lanes& now, std::size_t lane, std::size_t count, Workspace& work);

  const Costs& costs_;
  Sets& sets_;
  const Asking& asking_;
  std::uint64_t seed_;
  std::vector<Person> people_;
};

}  // namespace covey::tracking
