#include "track/gradient/curvature.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "track/algorithm/sets.h"
#include "track/gradient/response.h"

namespace covey::tracking {
namespace {

constexpr double kProbeReach = 1e-3;  // Of a box: short enough to be local, far above rounding.
// The sway is the part of the coupling that passes this many times the agent's own curvature.
constexpr double kOwnDamping = 1.5;
// A person is taken to curve at least so that a quarter of the box from their best costs one
// rating.
constexpr double kLeastUserCurvature = 32;
// Probing evaluates about kProbeNumbers slopes in all, at no more than kSmoothProbes steps unless a
// series may spike. One probe in kSwayEvery also measures the sway, which costs more.
constexpr std::uint64_t kProbeNumbers = 1'000'000;
constexpr std::uint64_t kSmoothProbes = 20'000;
constexpr int kSwayEvery = 8;
constexpr std::uint32_t kStiffnessProbes = 3;  // The start, and two points drawn near it.

using Array = std::vector<double>;

constexpr int kPowerSteps = 5;

// Measures the agents' response to small moves.
class Probe {
 public:
  Probe(const Costs& costs, Output gradient, const Communicator& communicator)
      : costs_(costs),
        gradient_(gradient),
        communicator_(communicator),
        count_(costs.agents),
        total_(count_) {
    communicator.reduce("agents", total_, [](auto& own, auto other) { own += other; });
  }

  std::uint64_t total() const { return total_; }  // Of the kind's agents, on all ranks.
  Loops& loops() { return loops_; }

  // Goes to the start or to a random point of the boxes, with trackers that agree.
  // Samples are numbered from 0, which is the start.
  // It returns the stiffness and the sway.
  std::pair<double, double> sample(std::uint32_t number, int step, double gain, bool with_sway) {
    const std::size_t size = costs_.n * count_;
    Array x = run(Output::kStart, {}, {}, {}, 0);
    const Array box = run(Output::kSet, {}, {}, {}, step);
    reach_.assign(count_, kInfinity);
    Array move(size);
    for (std::size_t i = 0; i < count_; ++i) {
      Random random(0, Purpose::kCurvature, costs_.roll.numbers[i], number);
      for (std::size_t k = i; k < size; k += count_) {
        const double lower = box[k];
        const double upper = box[size + k];
        const double width = extent(x[k], lower, upper);
        x[k] = number > 0 ? draw_near(x[k], lower, upper, random)
                          : std::min(std::max(x[k], lower), upper);
        reach_[i] = std::min(reach_[i], kProbeReach * width);
        move[k] = random.uniform(-1, 1);
      }
    }
    const Array s = means(run(Output::kShare, x, {}, {}, step).data());
    const Array r = means(run(gradient_, x, s, {}, step).data() + size);
    if (count_ == 0) return {};
    response_.stand_at(costs_, gradient_, {step, {0, count_}, count_, x.data(), s.data(), r.data()},
                       scratch_);
    return {stiffness(move, gain), with_sway ? sway(move) : 0};
  }

 private:
  Array response(const Array& move, double gain) { return response_.to(move, gain, scratch_); }

  // One for each agent.
  Array dots(const Array& a, const Array& b) const {
    Array result(count_);
    for (std::size_t k = 0; k < a.size(); ++k) result[k % count_] += a[k] * b[k];
    return result;
  }

  int power_steps() const { return costs_.n == 1 ? 1 : kPowerSteps; }

  double stiffness(Array move, double gain) {
    double largest = 0;
    for (int iteration = 0; iteration < power_steps(); ++iteration) {
      move = response(normalized(move), gain);
      const Array squares = dots(move, move);
      for (std::size_t i = 0; i < count_; ++i) raise(largest, std::sqrt(squares[i]) / reach_[i]);
    }
    return largest;
  }

  // Power iteration on a shift of −(1.5A + B), which the responses at h = 0 and ±1 give.
  double sway(Array move) {
    double largest = 0;
    for (int iteration = 0; costs_.m > 0 && iteration < 2 * power_steps() - 1; ++iteration) {
      move = normalized(move);
      Array image = response(move, 0);
      const Array with = response(move, 1);
      const Array against = response(move, -1);
      const Array plus = dots(with, move);
      const Array minus = dots(against, move);
      const Array still = dots(image, move);
      for (std::size_t i = 0; i < count_; ++i) {
        const double unit = 1 / (reach_[i] * reach_[i]);
        loops_.add(unit * still[i], unit * (plus[i] - minus[i]) / 2,
                   unit * ((plus[i] + minus[i]) / 2 - still[i]));
        raise(largest, unit * ((minus[i] - plus[i]) / 2 - kOwnDamping * still[i]));
      }
      for (std::size_t k = 0; k < move.size(); ++k) {
        image[k] = (against[k] - with[k]) / 2 - kOwnDamping * image[k];
      }
      image = normalized(image);
      for (std::size_t k = 0; k < move.size(); ++k) move[k] += image[k];
    }
    return largest;
  }

  static void raise(double& largest, double value) {
    if (std::isfinite(value)) largest = std::max(largest, value);
  }

  Array normalized(Array move) const {
    const Array squares = dots(move, move);
    for (std::size_t k = 0; k < move.size(); ++k) {
      const double length = std::sqrt(squares[k % count_]);
      move[k] = length > 0 && std::isfinite(length) ? move[k] * reach_[k % count_] / length : 0;
    }
    return move;
  }

  Array run(Output output, const Array& x, const Array& s, const Array& r, int step) {
    Array results;
    costs_.run(output, {step, {0, count_}, count_, x.data(), s.data(), r.data()}, results,
               scratch_);
    return results;
  }

  // Each component's mean, repeated for every agent.
  Array means(const double* values) const {
    std::vector<ExactSum> sums(costs_.m);
    for (ExactSum& sum : sums) {
      for (std::size_t i = 0; i < count_; ++i) sum.add(*values++);
    }
    communicator_.add("sums for the step size", sums);
    Array result;
    for (const ExactSum& sum : sums)
      result.insert(result.end(), count_, sum.value() / static_cast<double>(total_));
    return result;
  }

  const Costs& costs_;
  Output gradient_;
  const Communicator& communicator_;
  std::size_t count_;
  std::uint64_t total_;
  Array reach_;
  Loops loops_;
  Response response_;
  CostScratch scratch_;
};

}  // namespace

double least_user_stiffness(const Costs& costs, const User& user) {
  if (user.learner == Learner::kVotes) return user.weight.value_or(1);
  CostScratch scratch;
  Array start;
  Array box;
  costs.run(Output::kStart, {0, {0, costs.agents}}, start, scratch);
  costs.run(Output::kSet, {0, {0, costs.agents}}, box, scratch);
  double narrowest = kInfinity;
  for (std::size_t k = 0; k < start.size(); ++k) {
    narrowest = std::min(narrowest, extent(start[k], box[k], box[start.size() + k]));
  }
  return kLeastUserCurvature * user.weight.value_or(1) / (narrowest * narrowest);
}

Curvature measure_curvature(const Costs& costs, Output gradient, double feedback, int steps,
                            const Communicator& communicator) {
  Probe probe(costs, gradient, communicator);
  if (probe.total() == 0) return {};
  // Every step of a small problem, as a series can spike; an even spread for a large one.
  const auto is_series = [](const Parameter& p) { return p.by_step && p.values.size() > 1; };
  const std::uint64_t most =
      std::ranges::any_of(costs.parameters(), is_series) ? kProbeNumbers : kSmoothProbes;
  const auto affordable = static_cast<std::int64_t>(
      std::min<std::uint64_t>(most, kProbeNumbers / (probe.total() * costs.n)));
  const std::int64_t probes = std::max<std::int64_t>(2, std::min<std::int64_t>(affordable, steps));
  Array found{0};  // The sway, and then each sample's stiffness.
  for (std::int64_t k = 0; k <= probes; ++k) {
    const auto [stiffness, sway] =
        probe.sample(static_cast<std::uint32_t>(k), static_cast<int>(k * steps / probes), feedback,
                     k % kSwayEvery == 0);
    found[0] = std::max(found[0], sway);
    found.push_back(stiffness);
  }
  communicator.take_largest("curvatures", found);
  communicator.reduce("loops", probe.loops(), std::mem_fn(&Loops::merge));
  const auto [usual, stiffness] = std::ranges::minmax(std::span(found).subspan(1));
  return {stiffness, usual, found[0], probe.loops()};
}

double measure_stiffness(const Costs& costs, const Communicator& communicator) {
  Probe probe(costs, Output::kTrueGradient, communicator);
  Array largest{0};
  for (std::uint32_t k = 0; k < kStiffnessProbes; ++k)
    largest[0] = std::max(largest[0], probe.sample(k, 0, 1, false).first);
  communicator.take_largest("curvatures", largest);
  return largest[0];
}

}  // namespace covey::tracking
