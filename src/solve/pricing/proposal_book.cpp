#include "solve/pricing/proposal_book.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace covey::fleet {
namespace {

constexpr std::size_t kMostSplits = 4;
constexpr double kWhole = 1e-10;  // A mixture's integer this near to whole is so.
// Twins whose total is whole can be dealt whole values, so splitting them there gains little.
constexpr double kWholeTotalDiscount = 1e-3;

double fraction(double value) { return std::abs(value - std::nearbyint(value)); }

std::vector<Split> greatest(std::vector<Split> splits) {
  std::ranges::stable_sort(splits, std::greater{}, &Split::impact);
  splits.resize(std::min(splits.size(), kMostSplits));
  return splits;
}

std::vector<Split> by_leaning(std::vector<Split> splits, int twins) {
  for (Split& split : splits) {
    const double total = twins * split.weight;
    split.impact = fraction(total) < 1e-6 ? kWholeTotalDiscount : total - std::floor(total);
    split.heavier = true;
  }
  return greatest(std::move(splits));
}

}  // namespace

std::uint64_t hash_term(std::size_t position, double value) {
  auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  bits = ((bits ^ (bits >> 32)) + (position + 1) * 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 29)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 32);
}

bool ProposalBook::same_integers(std::span<const Term> a, std::span<const Term> b) const {
  const auto integers = std::views::filter([&](Term t) { return program_.integer[t.index] != 0; });
  return std::ranges::equal(a | integers, b | integers);
}

int ProposalBook::add(std::span<const double> x, bool ray, std::vector<Proposal>& fresh) {
  thread_local std::vector<Term> terms;
  terms.resize(std::max(terms.size(), std::max<std::size_t>(x.size(), program_.limits.size()) + 1));
  std::size_t count = 0;
  for (int k = 0; k < std::ssize(x); ++k) {
    terms[count] = {k, x[k]};
    count += x[k] != 0 ? 1 : 0;
  }
  const std::span<const Term> nonzeros(terms.data(), count);
  const int number = size();
  Record record{0, 0, number, ray, false};
  for (const auto [k, value] : nonzeros) {
    // In single precision, so that a vertex is known again through its rounding errors.
    const std::uint64_t hash = hash_term(k, static_cast<float>(value));
    record.hash += hash;
    record.integer_hash += program_.integer[k] * hash;
  }
  const auto close = [](Term a, Term b) {
    return a.index == b.index &&
           std::abs(a.coefficient - b.coefficient) <= 2e-15 * std::abs(a.coefficient);
  };
  for (int other = number - 1; other >= 0; --other) {
    const Record& known = records_[other];
    if (known.integer_hash != record.integer_hash || known.ray != ray) continue;
    if (known.hash == record.hash && std::ranges::equal(vectors_[other], nonzeros, close))
      return other;
    if (!ray && record.pattern == number && same_integers(vectors_[other], nonzeros))
      record.pattern = known.pattern;
  }
  if (ray && same_integers(nonzeros, {})) record.pattern = Proposal::kContinuous;
  records_.push_back(record);
  vectors_.add_row(nonzeros);

  const double cost = (ray ? 0 : program_.constant) + dot(nonzeros, program_.cost) +
                      program_.sum_of_squares(nonzeros);
  count = 0;
  for (int k = 0; k < program_.uses.size(); ++k) {
    terms[count] = {program_.limits[k],
                    (ray ? 0 : program_.use_constants[k]) + dot(program_.uses[k], x)};
    count += terms[count].coefficient != 0 ? 1 : 0;
  }
  fresh.push_back({cost, {terms.data(), terms.data() + count}, ray, record.pattern});
  return number;
}

int ProposalBook::add_offer(Term move, double most, std::span<const Term> uses,
                            std::vector<Proposal>& fresh) {
  const int pattern = program_.integer[move.index] != 0 ? Proposal::kWhole : Proposal::kContinuous;
  records_.push_back({0, 0, pattern, true, true});
  vectors_.add_row({&move, 1});
  Proposal& offer = fresh.emplace_back(
      Proposal{move.coefficient * program_.cost[move.index], {}, true, pattern, most});
  for (const auto [k, a] : uses) offer.use.push_back({program_.limits[k], move.coefficient * a});
  return size() - 1;
}

std::vector<double> ProposalBook::mix(const Mixture& mixture) const {
  std::vector<double> x(program_.variables());
  for (const auto [proposal, weight] : mixture) {
    for (const auto [k, value] : vectors_[proposal]) x[k] += weight * value;
  }
  return x;
}

std::vector<Interval> ProposalBook::admit(std::span<const double> lower,
                                          std::span<const double> upper) const {
  std::vector<Interval> weights(size(), {0, kInfinity});
  if (has_offers()) {
    const std::vector<double> base = mix({{0, 1}});
    for (int proposal = 1; proposal < size(); ++proposal) {
      const auto [k, sign] = vectors_[proposal][0];
      const auto [from, to] =
          std::minmax({sign * (lower[k] - base[k]), sign * (upper[k] - base[k])});
      weights[proposal] = {std::max(from, 0.0), std::max(to, 0.0)};
    }
    return weights;
  }
  constexpr double kDust = 1e-12;
  const auto needed = [&](int k) { return lower[k] > kDust || upper[k] < -kDust; };
  const auto needs = std::ranges::count_if(std::views::iota(0, program_.variables()), needed);
  for (int proposal = 0; proposal < size(); ++proposal) {
    std::ptrdiff_t met = 0;
    const bool ray = is_ray(proposal);
    const bool within = std::ranges::all_of(vectors_[proposal], [&](Term term) {
      const auto [k, value] = term;
      met += needed(k) ? 1 : 0;
      if (ray) return std::isinf(value > 0 ? upper[k] : lower[k]);
      return value >= lower[k] - kDust && value <= upper[k] + kDust;
    });
    if (!within || (!ray && met < needs)) weights[proposal].upper = 0;
  }
  return weights;
}

// An offer is no point, and so has no impact below. One that counts, as a peak does, is worth a
// step on all its limits.
double ProposalBook::step_worth(int variable, std::span<const double> weights) const {
  if (!has_offers() || program_.upper[variable] - program_.lower[variable] <= 1) return 0;
  double worth = 0;
  for (int j = 0; j < program_.uses.size(); ++j) {
    for (const auto [k, a] : program_.uses[j])
      worth += k == variable ? std::abs(weights[program_.limits[j]] * a) : 0;
  }
  return worth;
}

// A split's impact is Σ_j weight_j |Σ_p λ_p (use_pj − mean use_j)|, over its upper side's
// proposals.
std::vector<Split> ProposalBook::split(const SplitRequest& request,
                                       std::span<const double> weights) const {
  const Mixture& mixture = request.mixture;
  const std::vector<double> mean = mix(mixture);
  std::vector<Split> splits;
  for (int k = 0; k < program_.variables(); ++k) {
    if (program_.integer[k] == 0 || fraction(mean[k]) <= kWhole * std::max(1.0, std::abs(mean[k])))
      continue;
    splits.push_back({{k, std::floor(mean[k]), true}, mean[k] - std::floor(mean[k])});
  }
  if (request.leaning) {
    return by_leaning(std::move(splits), request.twins);
  }
  if (splits.empty()) return splits;

  // The weighted uses of each point, and which points are on each split's upper side.
  const auto worth = [&](std::span<const double> x) {
    std::vector<double> values(program_.uses.size());
    for (int k = 0; k < program_.uses.size(); ++k)
      values[k] = weights[program_.limits[k]] * dot(program_.uses[k], x);
    return values;
  };
  const std::vector<double> centre = worth(mean);
  std::vector<std::vector<double>> worths;
  std::vector<double> shares;
  std::vector<std::uint64_t> sides(splits.size());
  for (const auto [proposal, share] : mixture) {
    if (is_ray(proposal) || worths.size() == 64) continue;
    const std::vector<double> x = mix({{proposal, 1}});
    for (std::size_t s = 0; s < splits.size(); ++s) {
      if (x[splits[s].bound.variable] > splits[s].bound.floor)
        sides[s] |= std::uint64_t{1} << worths.size();
    }
    worths.push_back(worth(x));
    shares.push_back(share);
  }
  std::vector<Split> distinct;
  std::vector<double> shift(centre.size());
  for (std::size_t s = 0; s < splits.size(); ++s) {
    if (sides[s] != 0 && std::ranges::count(std::span(sides).first(s), sides[s]) > 0) continue;
    std::ranges::fill(shift, 0);
    double growth = 0;
    for (std::size_t p = 0; p < worths.size(); ++p) {
      for (std::size_t j = 0; (sides[s] >> p & 1) != 0 && j < shift.size(); ++j) {
        shift[j] += shares[p] * (worths[p][j] - centre[j]);
        growth += shares[p] * (std::abs(worths[p][j]) - std::abs(centre[j]));
      }
    }
    Split& split = distinct.emplace_back(splits[s]);
    for (const double amount : shift) split.impact += std::abs(amount);
    split.impact += step_worth(split.bound.variable, weights);
    if (request.twins > 1 && fraction(request.twins * split.weight) < 1e-6)
      split.impact *= kWholeTotalDiscount;
    split.heavier = growth == 0 ? split.weight > 0.5 : growth > 0;
  }
  return greatest(std::move(distinct));
}

}  // namespace covey::fleet
