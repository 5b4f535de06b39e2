// The questions that a Bidder answers with a program made for the occasion, and not with its
// pricer.
#include <algorithm>
#include <cmath>

#include "solve/pricing/bidder.h"
#include "solve/pricing/quadratic_pricer.h"

namespace covey::fleet {

// With one more variable, ρ ≥ 0, and the rows sign × use ≤ allocation + ρ: first the least ρ, and
// then the least cost.
Bid Bidder::fit(std::span<const Side> sides, std::span<const double> allocation) {
  const int excess = program_.variables();
  std::vector<double> x(excess + 1);
  const std::span<const double> point(x.data(), excess);
  do {
    Program program = program_;
    program.implied_lower.clear();
    program.implied_upper.clear();
    program.add_variable(0, 0, kInfinity, false);
    for (std::size_t s = 0; s < sides.size(); ++s) {
      std::vector<Term> terms{{excess, -1}};
      double most = allocation[s];
      const auto share = std::ranges::find(program_.limits, sides[s].limit);
      if (const auto j = static_cast<int>(share - program_.limits.begin());
          j < program_.uses.size()) {
        most -= sides[s].sign * program_.use_constants[j];
        for (const auto [k, a] : program_.uses[j]) terms.push_back({k, sides[s].sign * a});
      }
      program.add_row(terms, -kInfinity, most);
    }
    const auto solve = [&](std::span<const double> cost, auto make) {
      const Question question{cost, program.lower, program.upper};
      return make(program, options_.pricing)->minimize(question, x).found;
    };
    std::vector<double> least_excess(x.size());
    least_excess[excess] = 1;
    if (!solve(least_excess, make_pricer)) return {};
    program.lower[excess] = program.upper[excess] = x[excess];
    if (!solve(program.cost, program.is_curved() ? make_quadratic_pricer : make_pricer)) return {};
  } while (add_broken_samples(point));
  Bid bid;
  bid.point = book_.add(point, false, bid.fresh);
  return bid;
}

// The rooms become rows of a program of its own, most of which presolve turns into bounds.
Learned Bidder::bid_within(std::span<const Room> rooms, std::span<const BranchBound> bounds) {
  constexpr double kSetUpWork = 5e4;
  constexpr double kSetUpWorkPerEntry = 400;
  for (double work = 0;;) {
    Program program = program_;
    const auto size = static_cast<double>(program.rows.terms.size() + program.uses.terms.size());
    work += kSetUpWork + kSetUpWorkPerEntry * size;
    if (!narrow(bounds, program.lower, program.upper)) return {.work = work};
    for (const auto& [limit, price, range] : rooms) {
      const auto j = static_cast<int>(std::ranges::lower_bound(program_.limits, limit) -
                                      program_.limits.begin());
      for (const auto [k, a] : program_.uses[j]) program.cost[k] += price * a;
      const double constant = program_.use_constants[j];
      if (range != Interval{})
        program.add_row(program_.uses[j], range.lower - constant, range.upper - constant);
    }
    program.drop_shares();
    const Postsolve postsolve = presolve(program, {.may_grow = fingerprint_ == 0});
    if (!std::ranges::equal(program.lower, program.upper, std::less_equal())) return {.work = work};
    std::vector<double> x(program.variables());
    const Answer answer =
        (program.is_curved() ? make_quadratic_pricer : make_pricer)(program, options_.pricing)
            ->minimize({program.cost, program.lower, program.upper, {.thorough = false}}, x);
    work += answer.work;
    if (!answer.found) return {.work = work};
    Learned learned = learn(postsolve.restore(x));
    learned.work = work;
    if (!learned.grew) return learned;
  }
}

// The steepest direction, in the unit box, along which the relaxation never ends. It moves no
// variable with a square, whose cost would not be linear along it.
bool Bidder::find_ray(const Question& question, std::vector<double>& ray) {
  ray.resize(question.cost.size());
  while (true) {
    Program cone = program_;
    cone.implied_lower.clear();
    cone.implied_upper.clear();
    std::ranges::fill(cone.integer, 0);
    for (int k = 0; k < cone.variables(); ++k) {
      const bool held = cone.square(k) > 0;
      cone.lower[k] = held || std::isfinite(question.lower[k]) ? 0 : -1;
      cone.upper[k] = held || std::isfinite(question.upper[k]) ? 0 : 1;
    }
    for (auto* sides : {&cone.row_lower, &cone.row_upper}) {
      for (double& side : *sides) side = std::isfinite(side) ? 0 : side;
    }
    const Answer answer = make_simplex_pricer(cone, options_.pricing)
                              ->minimize({question.cost, cone.lower, cone.upper}, ray);
    if (!answer.found || answer.bound >= 0) return false;
    if (!add_broken_samples(ray, true)) return true;
  }
}

}  // namespace covey::fleet
