#include "solve/master/master.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/pricing/proposal_book.h"

namespace covey::fleet {
namespace {

constexpr double kPrimalTolerance = 2e-10;
constexpr double kNothing = 1e-11;  // A weight that is rounding.
// Solutions that a column may sit out: one that is allowed, and one that a branch has ruled out.
constexpr int kMostIdle = 12;
constexpr int kMostBarred = 3;

}  // namespace

Master::Master(ColumnPool& pool, std::vector<Slot> slots, int groups, Remainder remainder)
    : pool_(pool),
      slots_(std::move(slots)),
      groups_(groups),
      remainder_(std::move(remainder)),
      simplex_(pool.limits() + groups),
      origins_(groups),
      origins_use_(pool.limits()),
      trades_(pool.limits()),
      prices_(pool.limits()),
      dense_(pool.limits()) {
  for (int j = 0; j < pool.limits(); ++j) {
    for (const double sign : {-1.0, 1.0}) simplex_.add_column(0, {0, kInfinity}, {{{j, sign}}});
  }
  for (int group = 0; group < groups; ++group) {
    const double total = is_single(group) ? slots_[first_of(group)].count : 1;
    simplex_.set_row_bounds(pool.limits() + group, {total, total});
  }
}

bool Master::add_points(int group, std::span<const int> proposals) {
  return add({first_of(group), {proposals.begin(), proposals.end()}, group});
}

bool Master::add_ray(int slot, int proposal) { return add({slot, {proposal}, -1}); }

void Master::add_proposal(int slot, int proposal) {
  add({slot, {proposal}, pool_.proposals(slots_[slot].agent)[proposal].ray ? -1 : slot});
}

bool Master::add(Column column) {
  for (std::size_t k = 0; k < column.proposals.size(); ++k)
    column.key += hash_term(column.slot + k, column.proposals[k]);
  if (!known_.insert(column.key).second) return false;
  touched_.clear();
  const auto gather = [&](const Proposal& proposal, double factor) {
    column.cost += factor * proposal.cost;
    for (const auto [limit, amount] : proposal.use) {
      if (dense_[limit] == 0) touched_.push_back(limit);
      dense_[limit] += factor * amount;
    }
    pool_.spend(30 + 4.0 * static_cast<double>(proposal.use.size()));
  };
  const auto scatter = [&](auto&& take) {
    for (const int j : touched_) {
      if (const double use = std::exchange(dense_[j], 0); use != 0) take(j, use);
    }
  };
  const bool joint = column.proposals.size() > 1;
  for (std::size_t k = 0; k < column.proposals.size(); ++k) {
    const auto [agent, count] = slots_[column.slot + k];
    gather(pool_.proposals(agent)[column.proposals[k]], joint ? count : 1);
  }
  // Twins' counts may change, and their proposals are seldom alike.
  const Slot slot = slots_[column.slot];
  if (column.group >= 0 && (joint || pool_.twins(slot.agent) == 1)) {
    std::optional<Proposal>& origin = origins_[column.group];
    if (origin) {
      gather(*origin, -1);
    } else {
      origin = {std::exchange(column.cost, 0), {}};
      scatter([&](int j, double use) { origin->use.push_back({j, use}); });
      for (const auto [j, use] : origin->use) origins_use_[j].add(use);
      origins_cost_.add(origin->cost);
      sides_changed_ = true;
    }
  }
  std::vector<Term> entries;
  entries.reserve(touched_.size() + 1);
  scatter([&](int j, double use) {
    if (std::abs(use) > 1e-15 * pool_.use_unit(j)) entries.push_back({j, use / pool_.use_unit(j)});
  });
  if (column.group >= 0) entries.push_back({pool_.limits() + column.group, 1});
  column.cost /= pool_.cost_unit();
  largest_cost_ = std::max(largest_cost_, std::abs(column.cost));
  const double most = pool_.proposals(slot.agent)[column.proposals[0]].most;
  simplex_.add_column(with_cost_ ? column.cost : 0, {0, slot.count > 0 ? slot.count * most : 0},
                      entries);
  columns_.push_back(std::move(column));
  return true;
}

void Master::admit(int slot, int count, std::span<const Interval> weights) {
  slots_[slot].count = count;
  simplex_.set_row_bounds(pool_.limits() + slot, {1.0 * count, 1.0 * count});
  for (int k = 0; k < std::ssize(columns_); ++k) {
    if (columns_[k].slot != slot) continue;
    const Interval each = count > 0 ? weights[columns_[k].proposals[0]] : Interval{0, 0};
    simplex_.set_bounds(first_column() + k, {count * each.lower, count * each.upper});
  }
  pool_.spend(static_cast<double>(columns_.size()));
}

Simplex::Status Master::solve(const Box& box, double most_work) {
  double largest = box.with_cost ? largest_cost_ : 0;
  for (int j = 0; j < pool_.limits(); ++j) {
    const double centre = box.centre[j] / pool_.price_unit(j);
    const double reach = box.reach[j] / pool_.price_unit(j);
    simplex_.set_cost(2 * j, centre + reach);
    simplex_.set_cost(2 * j + 1, reach - centre);
    largest = std::max(largest, std::abs(centre) + reach);
    if (!sides_changed_) continue;
    const double used = origins_use_[j].value();
    simplex_.set_row_bounds(j, {(remainder_.min[j] - used) / pool_.use_unit(j),
                                (remainder_.max[j] - used) / pool_.use_unit(j)});
  }
  sides_changed_ = false;
  if (std::exchange(with_cost_, box.with_cost) != box.with_cost) {
    for (int k = 0; k < std::ssize(columns_); ++k)
      simplex_.set_cost(first_column() + k, with_cost_ ? columns_[k].cost : 0);
  }
  const std::function<bool()> stop = [&] { return pool_.channel().stopped(); };
  Simplex::Status status = Simplex::Status::kFailed;
  // After a failure it starts afresh, and with more leeway.
  for (const double leeway : {1.0, 10.0, 300.0}) {
    simplex_.set_tolerances({leeway * kPrimalTolerance, leeway * (1e-9 + 1e-12 * largest)});
    status = simplex_.solve({most_work, &stop});
    pool_.spend(simplex_.work() + 15.0 * simplex_.columns());
    if (status != Simplex::Status::kFailed) break;
  }
  if (status == Simplex::Status::kOptimal) {
    simplex_.refine();
    read_solution();
    drop_idle_columns();
  }
  return status;
}

void Master::read_solution() {
  solved_ = feasible_ = true;
  const double fixed = remainder_.cost + origins_cost_.value();
  value_ = simplex_.objective() * pool_.cost_unit() + (with_cost_ ? fixed : 0);
  const std::span<const double> values = simplex_.values();
  for (int j = 0; j < pool_.limits(); ++j) {
    const double unit = pool_.use_unit(j);
    prices_[j] = admissible_price(remainder_, j, -simplex_.dual(j) * pool_.price_unit(j));
    const double traded = (values[2 * j] - values[2 * j + 1]) * unit;
    const double use = origins_use_[j].value() + simplex_.activity(j) * unit + traded;
    const double excess = use - std::clamp(use, remainder_.min[j], remainder_.max[j]);
    const double slack = std::max(pool_.slack(j), 1e-12 * unit);
    trades_[j] = std::abs(traded) > slack;
    if (trades_[j] && std::abs(excess) > slack) feasible_ = false;
  }
  cost_ = fixed;
  for (int k = 0; k < std::ssize(columns_); ++k) {
    Column& column = columns_[k];
    const Interval bounds = simplex_.bounds(first_column() + k);
    column.weight = std::clamp(values[first_column() + k], bounds.lower, bounds.upper);
    column.idle = simplex_.is_basic(first_column() + k) ? 0 : column.idle + 1;
    cost_ += column.weight * column.cost * pool_.cost_unit();
  }
}

// A dropped column comes back if an agent proposes it again.
void Master::drop_idle_columns() {
  std::vector<int> dropped;
  for (int k = 0; k < std::ssize(columns_); ++k) {
    const bool allowed = simplex_.bounds(first_column() + k).upper > 0;
    if (columns_[k].group >= 0 && columns_[k].idle > (allowed ? kMostIdle : kMostBarred))
      dropped.push_back(first_column() + k);
  }
  if (dropped.size() < 100 + columns_.size() / 3) return;
  for (const int k : dropped) known_.erase(std::exchange(columns_[k - first_column()].key, 0));
  simplex_.remove_columns(dropped);
  std::erase_if(columns_, [](const Column& column) { return column.key == 0; });
}

bool Master::trades() const { return std::ranges::count(trades_, true) > 0; }

std::vector<double> Master::ray_use() const {
  std::vector<double> use(pool_.limits());
  for (const Column& column : columns_) {
    if (column.group >= 0 || column.weight == 0) continue;
    for (const auto [j, amount] :
         pool_.proposals(slots_[column.slot].agent)[column.proposals[0]].use)
      use[j] += column.weight * amount;
  }
  return use;
}

std::vector<Mixture> Master::mixtures() const {
  std::vector<Mixture> mixtures(slots_.size());
  std::vector<double> totals(groups_);
  for (const Column& column : columns_) {
    if (column.group >= 0 && column.weight > kNothing) totals[column.group] += column.weight;
  }
  for (const Column& column : columns_) {
    if (column.weight <= kNothing || slots_[column.slot].count == 0) continue;
    const double weight =
        column.weight / (column.group >= 0 ? totals[column.group] : slots_[column.slot].count);
    for (std::size_t k = 0; k < column.proposals.size(); ++k) {
      Mixture& mixture = mixtures[column.slot + k];
      const auto part = column.proposals.size() == 1
                            ? mixture.end()
                            : std::ranges::find(mixture, column.proposals[k], &Term::index);
      if (part == mixture.end()) {
        mixture.push_back({column.proposals[k], weight});
      } else {
        part->coefficient += weight;
      }
    }
  }
  for (Mixture& mixture : mixtures) {
    if (mixture.size() == 1) mixture[0].coefficient = 1;
  }
  return mixtures;
}

}  // namespace covey::fleet
