#include "solve/pricing/bidder.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/range.h"
#include "risk/scenario/recheck.h"
#include "solve/presolve/scaling.h"
#include "solve/pricing/mend.h"
#include "solve/pricing/quadratic_pricer.h"

namespace covey::fleet {
namespace {

// A rigid agent this small goes straight to its diagram, which takes less time than presolve.
constexpr int kSmall = 100;

std::uint64_t fingerprint_of(const Program& program) {
  std::uint64_t hash = 0;
  std::size_t position = 0;
  const auto add = [&](const auto& values) {
    hash += hash_term(position++, static_cast<double>(values.size()));
    for (const auto value : values) hash += hash_term(position++, value);
  };
  for (const auto* values : {&program.cost, &program.lower, &program.upper, &program.row_lower,
                             &program.row_upper, &program.use_constants, &program.squares})
    add(*values);
  add(program.integer);
  add(program.limits);
  for (const SparseRows* matrix : {&program.rows, &program.uses}) {
    add(matrix->starts);
    for (const auto [k, a] : matrix->terms) hash += hash_term((position++ << 32) + k, a);
  }
  return (hash + hash_term(position, program.constant)) | 1;
}

// Of a variable's cost. In (x − a)², the linear term and the square's slope nearly cancel.
double slope_size(const Program& program, int k) {
  constexpr double kWidest = 4;  // Of a range whose middle says where the variable will be.
  const double square = program.square(k);
  if (square == 0) return std::abs(program.cost[k]);
  const double width = program.most(k) - program.least(k);
  if (!(width > 0 && width < kWidest)) return std::abs(program.cost[k]) + square;
  return std::abs(program.cost[k] + square * (program.least(k) + program.most(k))) +
         square * width / 4;
}

bool all_set(const std::vector<std::uint8_t>& flags) { return std::ranges::count(flags, 0) == 0; }

}  // namespace

Bidder::Bidder(const scenario::SampledRows& sampled, const BidderOptions& options)
    : sampled_(sampled), options_(options) {
  if (!sampled_.rows().empty()) reduction_ = std::make_unique<scenario::Reduction>(sampled_);
  Program program = to_program(model(), sampled.agent().shares, options.tolerance);
  if (!reduction_ || reduction_->exact()) fingerprint_ = fingerprint_of(program);
  for (auto row = static_cast<int>(model().rows.size()); row < program.rows.size(); ++row)
    sums_.add_row(program.rows[row].first(program.rows[row].size() - 1));
  prepare(std::move(program));
}

void Bidder::prepare(Program program) {
  program_ = std::move(program);
  postsolve_ = {};
  const bool small = program_.variables() <= kSmall;
  if (small) determined_ = find_determined(program_);
  // Presolve would also hide a network.
  const bool plain =
      is_well_scaled(program_) && (small ? all_set(determined_) && program_.rows.size() > 0
                                         : make_path_pricer(program_, options_.pricing) != nullptr);
  if (!plain) postsolve_ = presolve(program_, {options_.limits, fingerprint_ == 0});
  if (!plain || !small) determined_ = find_determined(program_);
  rigid_ = all_set(determined_);
  bounded_ = true;
  for (int k = 0; k < program_.variables(); ++k) {
    bounded_ = bounded_ && std::isfinite(program_.most(k) - program_.least(k));
    crossed_ = crossed_ || program_.lower[k] > program_.upper[k];
  }
}

void Bidder::confine(std::span<const int> limits, std::span<const Interval> ranges) {
  Program program = to_program(model(), sampled_.agent().shares, options_.tolerance);
  for (std::size_t j = 0; j < limits.size(); ++j) {
    const auto k = static_cast<int>(std::ranges::lower_bound(program.limits, limits[j]) -
                                    program.limits.begin());
    const double constant = program.use_constants[k];
    program.add_row(program.uses[k], ranges[j].lower - constant, ranges[j].upper - constant);
  }
  prepare(std::move(program));
}

// A variable that is paid for only to make room, as a peak is, goes no further than the others
// need. If they need whole steps, it is an integer in those, which the search can then prove.
void Bidder::make_offers(std::span<const double> steps) {
  offers_ = program_.rows.size() == 0 && !program_.is_curved();
  if (!offers_ || steps.empty()) return;
  const SparseRows columns = program_.uses.transposed(program_.variables());
  for (int k = 0; k < program_.variables(); ++k) {
    if (program_.integer[k] != 0 || program_.cost[k] < 0 || columns[k].size() < 2 ||
        !std::isfinite(program_.lower[k]))
      continue;
    double step = program_.lower[k];
    for (const auto [j, a] : columns[k]) {
      const bool alone = program_.uses[j].size() == 1 && program_.use_constants[j] == 0;
      step = alone && a < 0 && steps[j] > 0 ? common_step(step, steps[j] / a) : std::nan("");
    }
    if (step > 0) postsolve_.count_in_steps(k, step, program_);
  }
  determined_ = find_determined(program_);
  rigid_ = all_set(determined_);
}

Profile Bidder::profile() const {
  Profile profile{.cost_offset = program_.constant,
                  .variables = program_.variables(),
                  .entries = static_cast<int>(program_.rows.terms.size()),
                  .rigid = rigid_,
                  .curved = program_.is_curved(),
                  .fingerprint = fingerprint_};
  // It has rows if one is empty, and so cannot hold, or if samples may yet add some. Nor can it
  // make offers if its cost is curved.
  if (program_.rows.size() > 0 || fingerprint_ == 0 || profile.curved)
    profile.entries = std::max(profile.entries, 1);
  const auto step_of = [&](double step, int k, double coefficient) {
    return program_.integer[k] != 0 ? common_step(step, coefficient) : std::nan("");
  };
  thread_local std::vector<std::uint8_t> unshared;
  unshared = program_.integer;
  for (const Term term : program_.uses.terms) unshared[term.index] = 0;
  for (int k = 0; k < program_.variables(); ++k) {
    profile.integers += program_.integer[k];
    profile.switches += program_.cost[k] == 0 ? unshared[k] : 0;
    if (program_.cost[k] == 0 && program_.square(k) == 0) continue;
    ++profile.costs;
    profile.cost_size += slope_size(program_, k);
    profile.cost_step = step_of(profile.cost_step, k, program_.cost[k]);
    if (profile.curved) profile.cost_step = step_of(profile.cost_step, k, program_.square(k));
  }
  profile.uses.reserve(program_.limits.size());
  for (int j = 0; j < program_.uses.size(); ++j) {
    Profile::Use& use = profile.uses.emplace_back(program_.limits[j]);
    use.range = activity_range(program_, program_.uses[j]);
    use.range.lower += program_.use_constants[j];
    use.range.upper += program_.use_constants[j];
    for (const auto [k, a] : program_.uses[j]) {
      use.smooth = use.smooth || determined_[k] == 0;
      use.size += std::abs(a);
      use.unit = std::max(use.unit, std::abs(a));
      use.step = step_of(use.step, k, a);
    }
    if (std::isnan(use.step) || !std::isfinite(use.range.lower)) use.step = 0;
  }
  return profile;
}

// False if they cross.
bool Bidder::narrow(std::span<const BranchBound> bounds, std::vector<double>& lower,
                    std::vector<double>& upper) const {
  lower = program_.lower;
  upper = program_.upper;
  bool open = !crossed_;
  const auto meet = [&](int k, Interval range) {
    lower[k] = std::max(lower[k], range.lower);
    upper[k] = std::min(upper[k], range.upper);
    open = open && lower[k] <= upper[k];
  };
  for (const auto [variable, floor, up] : bounds) {
    if (variable == BranchBound::kHeld) {
      for (const auto& [k, range] : holds_.at(static_cast<int>(floor))) meet(k, range);
    } else if (variable != BranchBound::kPattern) {
      meet(variable, up ? Interval{floor + 1, kInfinity} : Interval{-kInfinity, floor});
    } else if (!offers_) {
      std::span<const Term> point = book_.vector(static_cast<int>(floor));
      for (int k = 0; k < program_.variables(); ++k) {
        const bool listed = !point.empty() && point[0].index == k;
        const double value = listed ? point[0].coefficient : 0;
        if (listed) point = point.subspan(1);
        if (program_.integer[k] != 0) meet(k, {value, value});
      }
    }
  }
  return open;
}

void Bidder::hold(int handle, const Hold& hold) {
  std::vector<Held>& held = holds_[handle];
  held.clear();
  if (!hold.plan.empty() && !offers_) {
    constexpr double kAgree = 1e-4;
    const std::vector<double> plan = book_.mix(hold.plan);
    const std::vector<double> relaxed = book_.mix(hold.relaxed);
    for (int k = 0; k < program_.variables(); ++k) {
      if (program_.integer[k] == 0) continue;
      const auto [from, to] = std::minmax(plan[k], relaxed[k]);
      const Interval range{std::floor(from + kAgree), std::ceil(to - kAgree)};
      if (range.lower > program_.lower[k] || range.upper < program_.upper[k])
        held.push_back({k, range});
    }
  }
  for (const auto [limit, sign] : hold.closed) {
    const auto share = std::ranges::lower_bound(program_.limits, limit) - program_.limits.begin();
    for (const auto [k, a] : program_.uses[static_cast<int>(share)]) {
      held.push_back({k, sign * a > 0 ? Interval{-kInfinity, program_.least(k)}
                                      : Interval{program_.most(k), kInfinity}});
    }
  }
}

std::vector<Interval> Bidder::admit(std::span<const BranchBound> bounds) const {
  thread_local std::vector<double> lower;
  thread_local std::vector<double> upper;
  if (!narrow(bounds, lower, upper)) return std::vector<Interval>(book_.size(), {0, 0});
  return book_.admit(lower, upper);
}

Program Bidder::narrowed(std::span<const BranchBound> bounds) const {
  Program program = program_;
  narrow(bounds, program.lower, program.upper);
  return program;
}

// Returns the part that no variable changes.
double Bidder::price(const Ask& ask, std::vector<double>& cost) const {
  thread_local std::vector<double> size;
  cost = program_.cost;
  if (!ask.with_cost) std::ranges::fill(cost, 0);
  if (!bounded_) size.assign(cost.size(), 0);
  double constant = ask.with_cost ? program_.constant : 0;
  std::span<const Term> tolls = ask.tolls;
  for (int j = 0; j < program_.uses.size(); ++j) {
    const int limit = program_.limits[j];
    double price = ask.prices[limit];
    for (; !tolls.empty() && tolls[0].index <= limit; tolls = tolls.subspan(1))
      price += tolls[0].index == limit ? tolls[0].coefficient : 0;
    constant += price * program_.use_constants[j];
    for (const auto [k, a] : program_.uses[j]) {
      cost[k] += price * a;
      if (!bounded_) size[k] += std::abs(price * a);
    }
  }
  // At the best prices an unbounded variable's terms cancel, but for the master's rounding.
  for (int k = 0; !bounded_ && k < program_.variables(); ++k) {
    if (std::abs(cost[k]) <= 1e-9 * size[k] && std::isinf(program_.most(k) - program_.least(k)))
      cost[k] = 0;
  }
  return constant;
}

Bid Bidder::bid(const Ask& ask) {
  thread_local std::vector<double> cost;
  thread_local std::vector<double> lower;
  thread_local std::vector<double> upper;
  thread_local std::vector<double> x;
  fetch(program_.cost, program_.limits, program_.use_constants, program_.uses.starts,
        program_.uses.terms, program_.lower, program_.upper, program_.integer);
  book_.fetch();
  __builtin_prefetch(pricer_.get());
  const double constant = price(ask, cost);
  const bool curved = ask.with_cost && program_.is_curved();
  x.resize(cost.size());
  Bid bid{.work = 200 + 3.0 * static_cast<double>(cost.size() + program_.uses.terms.size())};
  Question question{cost, program_.lower, program_.upper, ask.effort};
  if (!ask.bounds.empty() || crossed_) {
    if (!narrow(ask.bounds, lower, upper)) return {.bound = kInfinity, .work = bid.work};
    question = {cost, lower, upper, ask.effort};
  }
  if (rigid_ && !offers_ && ask.bounds.size() == 1 &&
      ask.bounds[0].variable == BranchBound::kPattern) {
    bid.point = static_cast<int>(ask.bounds[0].floor);
    bid.bound = bid.value = constant + value(bid.point, question, curved);
    return bid;
  }
  Answer answer = minimize(question, curved, x);
  bid.bound = answer.bound + constant;
  bid.work += answer.work;
  bid.pricer = answer.pricer;
  if (offers_) {
    open_offers(bid.fresh);
    bid.point = 0;
    bid.value = bid.bound;
    return bid;
  }
  if (answer.bound == -kInfinity && !bounded_) {
    if (std::vector<double> ray; find_ray(question, ray)) bid.ray = book_.add(ray, true, bid.fresh);
    const std::vector<double> free(x.size());
    answer = minimize({free, question.lower, question.upper}, /*with_squares=*/false, x);
    if (answer.bound == kInfinity) bid.bound = kInfinity;
  }
  if (!answer.found) return bid;
  bid.point = book_.add(x, false, bid.fresh);
  bid.value = bid.ray >= 0 ? -kInfinity : constant + value(bid.point, question, curved);
  if (bid.value > bid.bound + ask.effort.slack + 1e-9 * std::abs(bid.value))
    recall(question, constant, curved, bid);
  return bid;
}

double Bidder::value(int point, const Question& question, bool with_squares) const {
  const std::span<const Term> x = book_.vector(point);
  return dot(x, question.cost) + (with_squares ? program_.sum_of_squares(x) : 0);
}

// A search that was cut short may have missed a point that an earlier one found.
void Bidder::recall(const Question& question, double constant, bool with_squares, Bid& bid) const {
  constexpr int kMostRecalled = 60;
  for (int point = std::max(0, book_.size() - kMostRecalled); point < book_.size(); ++point) {
    const double own = constant + value(point, question, with_squares);
    bid.work += static_cast<double>(book_.vector(point).size());
    if (own >= bid.value || book_.is_ray(point)) continue;
    const std::vector<double> x = book_.mix({{point, 1}});
    if (!std::ranges::equal(question.lower, x, std::less_equal{}) ||
        !std::ranges::equal(x, question.upper, std::less_equal{}))
      continue;
    bid.value = own;
    bid.point = point;
  }
}

void Bidder::open_offers(std::vector<Proposal>& fresh) {
  if (book_.size() > 0) return;
  std::vector<double> base(program_.variables());
  for (int k = 0; k < program_.variables(); ++k)
    base[k] = std::clamp(0.0, program_.lower[k], program_.upper[k]);
  book_.add(base, false, fresh);
  const SparseRows uses = program_.uses.transposed(program_.variables());
  for (int k = 0; k < program_.variables(); ++k) {
    if (const double up = program_.upper[k] - base[k]; up > 0)
      book_.add_offer({k, 1}, up, uses[k], fresh);
    if (const double down = base[k] - program_.lower[k]; down > 0)
      book_.add_offer({k, -1}, down, uses[k], fresh);
  }
}

Answer Bidder::minimize(const Question& question, bool with_squares, std::span<double> x) {
  std::unique_ptr<Pricer>& pricer = with_squares ? quadratic_pricer_ : pricer_;
  for (double work = 0;;) {
    if (!pricer)
      pricer = (with_squares ? make_quadratic_pricer : make_pricer)(program_, options_.pricing);
    Answer answer = pricer->minimize(question, x);
    answer.work = work += answer.work;
    if (answer.found) mend_point(program_, question, x);
    if (!answer.found || !add_broken_samples(x)) return answer;
  }
}

bool Bidder::add_broken_samples(std::span<const double> x, bool direction) {
  if (!reduction_ || reduction_->exact()) return false;
  std::vector<double> given = postsolve_.restore(x);
  if (direction) {
    const std::vector<double> origin = postsolve_.restore(std::vector<double>(x.size()));
    for (std::size_t k = 0; k < given.size(); ++k) given[k] -= origin[k];
  }
  given.resize(model().variables.size());
  // Tight, as a row's own size may be far below 1. A sample is never added twice.
  const std::size_t known = model().rows.size();
  if (!reduction_->add_broken_samples(given, 1e-6 * options_.tolerance, direction)) return false;
  for (const Row& row : std::span(model().rows).subspan(known)) postsolve_.add_row(row, program_);
  pricer_.reset();
  quadratic_pricer_.reset();
  return true;
}

Learned Bidder::learn(std::vector<double> x) {
  constexpr double kDust = 1e-13;
  // An idle agent's interior point is nothing but dust, and the recheck would judge it by that
  // size.
  constexpr double kIdle = 1e-9;
  const bool idle =
      !bounded_ && std::ranges::all_of(x, [](double value) { return std::abs(value) < kIdle; });
  for (int k = 0; k < program_.variables(); ++k) {
    if (program_.integer[k] != 0 || idle || std::abs(x[k]) < kDust) x[k] = std::round(x[k]);
    x[k] = std::min(std::max(x[k], program_.lower[k]), program_.upper[k]);
  }
  Learned learned;
  const std::vector<double> given = restore(x);
  // The squared sums are not rechecked, and rounding can have parted them from their variables.
  if (sums_.size() > 0) x = reduce(given);
  if (!scenario::recheck_agent(sampled_, given, options_.tolerance).empty()) {
    learned.grew = add_broken_samples(x);
  } else if (!offers_) {
    learned.mixture = {{book_.add(x, false, learned.fresh), 1}};
  } else {
    open_offers(learned.fresh);
    learned.mixture = {{0, 1}};
    const std::vector<double> base = book_.mix(learned.mixture);
    for (int offer = 1; offer < book_.size(); ++offer) {
      const auto [k, sign] = book_.vector(offer)[0];
      if (const double weight = sign * (x[k] - base[k]); weight > 0)
        learned.mixture.push_back({offer, weight});
    }
  }
  return learned;
}

std::string Bidder::describe(std::size_t row) const {
  return reduction_ ? reduction_->describe(row) : quote(model().rows[row].name);
}

std::vector<double> Bidder::reduce(std::vector<double> given) const {
  for (int k = 0; k < sums_.size(); ++k) given.push_back(dot(sums_[k], given));
  return postsolve_.reduce(given);
}

std::vector<double> Bidder::restore(std::span<const double> x) const {
  std::vector<double> given(x.begin(), x.end());
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (program_.integer[k] != 0) given[k] = std::nearbyint(given[k]);
  }
  given = postsolve_.restore(given);
  given.resize(model().variables.size());
  for (std::size_t k = 0; k < given.size(); ++k) {
    const Variable& variable = model().variables[k];
    double& value = given[k];
    if (variable.integer) value = std::nearbyint(value);
    // A mixture's rounding errors would make 4 into 3.999999999999999.
    const double tidy = std::nearbyint(value * 1e6) / 1e6;
    if (std::abs(tidy - value) <= 1e-15 * std::abs(value)) value = tidy;
    const auto [lower, upper] = range(variable);
    value = std::min(std::max(value, lower), upper) + 0.0;  // Never −0.
  }
  return given;
}

}  // namespace covey::fleet
