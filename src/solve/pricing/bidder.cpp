#include "solve/pricing/bidder.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/fail.h"
#include "solve/pricing/highs.h"

namespace covey::fleet {
namespace {

// A sum, so that its terms do not wait for each other.
std::uint64_t hash_term(std::size_t position, double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return (bits ^ (bits >> 31)) *
         ((2 * position + 1) * 0x9E3779B97F4A7C15 + position * position * 2);
}

std::uint64_t hash(std::span<const double> x) {
  std::uint64_t result = 0;
  for (std::size_t k = 0; k < x.size(); ++k) result += hash_term(k, x[k]);
  return result;
}

void accumulate(std::vector<Term>& terms, int index, double value) {
  if (terms.empty() || terms.back().index != index) terms.push_back({index, 0});
  terms.back().coefficient += value;
}

}  // namespace

Bidder::Bidder(const scenario::SampledRows& sampled, const PricerOptions& options)
    : sampled_(sampled),
      options_(options),
      sign_(sampled.agent().model.sense == Sense::kMaximize ? -1 : 1) {
  const Agent& agent = sampled.agent();
  if (!sampled_.rows().empty()) {
    reduction_ = std::make_unique<scenario::Reduction>(sampled_);
  }
  pricer_ = make_pricer(model(), options);
  costs_.reserve(agent.model.variables.size());
  for (const Variable& variable : agent.model.variables) {
    const int k = static_cast<int>(costs_.size());
    if (variable.integer) integers_.push_back(k);
    if (!std::isfinite(variable.upper - variable.lower)) unbounded_.push_back(k);
    costs_.push_back(sign_ * variable.cost);
  }
  entries_.reserve(agent.shares.size());
  for (const Share& share : agent.shares) {
    if (share.constant != 0) entries_.push_back({share.limit, -1, share.constant});
    for (const auto [index, value] : share.terms) entries_.push_back({share.limit, index, value});
  }
  if (!std::ranges::is_sorted(entries_, {}, &Entry::limit)) {
    std::ranges::stable_sort(entries_, {}, &Entry::limit);
  }
}

Profile Bidder::profile() const {
  const auto whole = [](double value) { return value == std::round(value); };
  Profile profile{.uses = {}, .whole_cost = whole(model().constant)};
  for (std::size_t k = 0; k < costs_.size(); ++k) {
    profile.cost_size += std::abs(costs_[k]);
    if (costs_[k] != 0 && !(model().variables[k].integer && whole(costs_[k]))) {
      profile.whole_cost = false;
    }
  }
  profile.uses.reserve(sampled_.agent().shares.size());
  for (const auto [limit, variable, coefficient] : entries_) {
    if (variable < 0) continue;
    if (profile.uses.empty() || profile.uses.back().limit != limit) profile.uses.push_back({limit});
    Profile::Use& use = profile.uses.back();
    use.smooth =
        use.smooth || !(model().variables[variable].integer || pricer_->determines(variable));
    use.size += std::abs(coefficient);
    use.unit = std::max(use.unit, std::abs(coefficient));
  }
  return profile;
}

void Bidder::priced_costs(std::span<const double> prices, bool with_cost,
                          std::vector<double>& cost) const {
  cost = costs_;
  if (!with_cost) std::ranges::fill(cost, 0);
  for (const auto [limit, variable, coefficient] : entries_) {
    if (variable >= 0) cost[variable] += prices[limit] * coefficient;
  }
  if (unbounded_.empty()) return;
  // At the best prices an unbounded variable's terms cancel, but for the master's rounding.
  std::vector<double> size(cost.size());
  for (const auto [limit, variable, coefficient] : entries_) {
    if (variable >= 0) size[variable] += std::abs(prices[limit] * coefficient);
  }
  for (const int k : unbounded_) {
    if (std::abs(cost[k]) <= 1e-10 * size[k]) cost[k] = 0;
  }
}

Bid Bidder::bid(std::span<const double> prices, bool with_cost, std::span<const BranchBound> cuts) {
  thread_local std::vector<double> cost;
  thread_local std::vector<double> x;
  priced_costs(prices, with_cost, cost);
  x.resize(cost.size());
  std::vector<BranchBound> fixed;
  if (!cuts.empty() && cuts[0].variable < 0) {
    cuts = fixed = fix_integers(model(), values(static_cast<std::size_t>(cuts[0].floor)));
  }
  Answer answer = minimize(cost, cuts, x);
  Bid bid{.bound = answer.bound + (with_cost ? sign_ * model().constant : 0),
          .work = answer.work,
          .fresh = {}};
  for (const auto [limit, variable, coefficient] : entries_) {
    if (variable < 0) bid.bound += prices[limit] * coefficient;
  }
  if (answer.bound == -kInfinity && !unbounded_.empty()) {
    std::vector<double> ray(x.size());
    if (find_ray(cost, cuts, ray)) bid.ray = propose(ray, true, bid);
    if (!answer.found) {
      answer = minimize(std::vector<double>(x.size()), cuts, x);
      if (answer.bound == kInfinity) bid.bound = kInfinity;
    }
  }
  if (answer.found) bid.point = propose(x, false, bid);
  return bid;
}

Answer Bidder::minimize(std::span<const double> cost, std::span<const BranchBound> cuts,
                        std::span<double> x) {
  while (true) {
    const Answer answer = pricer_->minimize(cost, cuts, x);
    const bool exact = !reduction_ || reduction_->exact();
    if (!answer.found || exact || find(x, false) >= 0 || !add_broken_samples(x)) {
      return answer;
    }
  }
}

bool Bidder::add_broken_samples(std::span<const double> x, bool direction) {
  const double tolerance = direction ? 1e-9 : 0.9 * options_.tolerance;
  if (!reduction_ || !reduction_->add_broken_samples(x, tolerance, direction)) return false;
  pricer_ = make_pricer(model(), options_);
  return true;
}

std::string Bidder::describe(std::size_t row) const {
  return reduction_ ? reduction_->describe(row) : quote(model().rows[row].name);
}

// The model with one more variable, ρ ≥ 0, and the rows sign × use ≤ allocation + ρ.
Model Bidder::model_with_excess(std::span<const Side> sides,
                                std::span<const double> allocation) const {
  Model result = model();
  result.variables.push_back({"excess"});
  for (std::size_t s = 0; s < sides.size(); ++s) {
    Row row{"", {{static_cast<int>(costs_.size()), -1}}, -kInfinity, allocation[s]};
    for (const Entry& entry :
         std::ranges::equal_range(entries_, sides[s].limit, {}, &Entry::limit)) {
      if (entry.variable < 0) row.upper -= sides[s].sign * entry.coefficient;
      if (entry.variable >= 0)
        row.terms.push_back({entry.variable, sides[s].sign * entry.coefficient});
    }
    result.rows.push_back(std::move(row));
  }
  return result;
}

Bid Bidder::fit(std::span<const Side> sides, std::span<const double> allocation) {
  std::vector<double> x(costs_.size() + 1);
  const std::span<const double> point(x.data(), costs_.size());
  do {
    Model excess = model_with_excess(sides, allocation);
    std::vector<double> cost(x.size());
    cost.back() = 1;
    if (!make_pricer(excess, options_)->minimize(cost, {}, x).found) return {};
    excess.variables.back().lower = excess.variables.back().upper = x.back();
    std::ranges::copy(costs_, cost.begin());
    if (!make_pricer(excess, options_)->minimize(cost, {}, x).found) return {};
  } while (add_broken_samples(point));
  Bid bid;
  bid.point = propose(point, false, bid);
  return bid;
}

// The steepest direction, in the unit box, along which the relaxation never ends.
bool Bidder::find_ray(std::span<const double> cost, std::span<const BranchBound> cuts,
                      std::span<double> ray) {
  while (true) {
    Model cone = model();
    for (int k = 0; k < std::ssize(cone.variables); ++k) {
      Variable& variable = cone.variables[k];
      narrow(k, cuts, variable.lower, variable.upper);
      variable = {"", std::isfinite(variable.lower) ? 0.0 : -1.0,
                  std::isfinite(variable.upper) ? 0.0 : 1.0};
    }
    for (Row& row : cone.rows) {
      for (double* side : {&row.lower, &row.upper}) *side = std::isfinite(*side) ? 0 : *side;
    }
    std::vector<std::uint8_t> basis;
    const Answer answer = solve_relaxation(cone, cost, {}, options_, basis, ray);
    if (!answer.found || answer.bound >= 0) return false;
    if (!add_broken_samples(ray, true)) return true;
  }
}

std::span<const double> Bidder::values(std::size_t proposal) const {
  return std::span(points_).subspan(proposal * costs_.size(), costs_.size());
}

int Bidder::find(std::span<const double> x, bool ray) const {
  const std::uint64_t key = hash(x);
  for (std::size_t k = records_.size(); k-- > 0;) {
    if (records_[k].hash == key && records_[k].ray == ray && std::ranges::equal(values(k), x)) {
      return static_cast<int>(k);
    }
  }
  return -1;
}

int Bidder::propose(std::span<const double> x, bool ray, Bid& bid) {
  if (const int known = find(x, ray); known >= 0) return known;
  const int number = static_cast<int>(records_.size());
  Record record{hash(x), 0, number, ray};
  for (const int k : integers_) record.integer_hash += hash_term(k, x[k]);
  if (ray && std::ranges::all_of(integers_, [&](int k) { return x[k] == 0; })) {
    record.pattern = Proposal::kContinuous;
  }
  for (int other = 0; !ray && other < number && record.pattern == number; ++other) {
    if (!records_[other].ray && records_[other].integer_hash == record.integer_hash &&
        std::ranges::all_of(integers_, [&](int k) { return x[k] == values(other)[k]; })) {
      record.pattern = records_[other].pattern;
    }
  }
  records_.push_back(record);
  points_.insert(points_.end(), x.begin(), x.end());

  thread_local std::vector<Term> use;
  use.clear();
  for (const auto [limit, variable, coefficient] : entries_) {
    const double amount = variable < 0 ? static_cast<double>(!ray) : x[variable];
    if (amount != 0) accumulate(use, limit, coefficient * amount);
  }
  Proposal proposal{ray ? 0 : sign_ * model().constant, use, ray, record.pattern};
  for (std::size_t k = 0; k < x.size(); ++k) proposal.cost += costs_[k] * x[k];
  bid.fresh.push_back(std::move(proposal));
  return number;
}

std::vector<bool> Bidder::admitted(std::span<const BranchBound> cuts) const {
  std::vector<bool> result(records_.size());
  for (std::size_t k = 0; k < result.size(); ++k) {
    result[k] = std::ranges::all_of(cuts, [&](const BranchBound& cut) {
      const double value = values(k)[cut.variable];
      if (records_[k].ray) return cut.up ? value >= 0 : value <= 0;
      return cut.up == (value > cut.floor);
    });
  }
  return result;
}

std::vector<double> Bidder::mix(const Mixture& mixture) const {
  std::vector<double> x(costs_.size());
  for (const auto [proposal, weight] : mixture) {
    for (std::size_t k = 0; k < x.size(); ++k) x[k] += weight * values(proposal)[k];
  }
  return x;
}

std::optional<Split> Bidder::split(const Mixture& mixture, bool even) const {
  const std::vector<double> x = mix(mixture);
  std::optional<Split> best;
  for (const int k : integers_) {
    const Split split{{k, std::floor(x[k]), true}, x[k] - std::floor(x[k])};
    if (std::min(split.weight, 1 - split.weight) > 1e-10 * std::max(1.0, std::abs(x[k])) &&
        (!best || split.appeal(even) > best->appeal(even))) {
      best = split;
    }
  }
  return best;
}

std::vector<double> Bidder::point(const Mixture& mixture) const {
  std::vector<double> x = mix(mixture);
  for (const int k : integers_) x[k] = std::round(x[k]);
  // A mixture's rounding errors would make 4 into 3.999999999999999.
  for (double& value : x) {
    const double tidy = std::round(value * 1e6) / 1e6;
    value = (std::abs(tidy - value) <= 4e-15 * std::abs(value) ? tidy : value) + 0.0;  // Never −0.
  }
  return x;
}

}  // namespace covey::fleet
