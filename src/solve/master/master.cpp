#include "solve/master/master.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

std::vector<double> row_bounds(const ColumnPool& pool, const std::vector<double>& limits,
                               int groups) {
  std::vector<double> bounds(limits.size() + groups, 1);
  for (int j = 0; j < pool.limits(); ++j) bounds[j] = limits[j] / pool.use_unit(j);
  return bounds;
}

}  // namespace

Master::Master(const ColumnPool& pool, std::span<const int> agents, int groups,
               const Remainder& remainder)
    : pool_(pool),
      agents_(agents),
      remainder_(remainder),
      program_(row_bounds(pool, remainder.min, groups), row_bounds(pool, remainder.max, groups)),
      groups_(groups),
      trades_(pool.limits()),
      prices_(pool.limits()),
      use_(pool.limits()) {
  for (int j = 0; j < pool.limits(); ++j) {
    for (const double sign : {-1.0, 1.0}) program_.add_column(0, {{{j, sign}}});
  }
}

int Master::first_of(int group) const {
  return static_cast<int>(std::ssize(agents_) * group / groups_);
}

bool Master::add_points(int group, std::span<const int> proposals) {
  return add({first_of(group), {proposals.begin(), proposals.end()}, group});
}

bool Master::add_ray(int position, int proposal) { return add({position, {proposal}, -1}); }

void Master::add_proposal(int position, int proposal) {
  add({position, {proposal}, pool_.proposals(agents_[position])[proposal].ray ? -1 : position});
}

bool Master::add(Column column) {
  if (!known_.emplace(column.position, column.proposals).second) return false;
  std::ranges::fill(use_, 0);
  for (std::size_t k = 0; k < column.proposals.size(); ++k) {
    const Proposal& proposal = pool_.proposals(agents_[column.position + k])[column.proposals[k]];
    column.cost += proposal.cost / pool_.cost_unit();
    for (const auto [limit, amount] : proposal.use) use_[limit] += amount;
  }
  std::vector<Term> entries;
  for (int j = 0; j < pool_.limits(); ++j) {
    if (use_[j] != 0) entries.push_back({j, use_[j] / pool_.use_unit(j)});
  }
  if (column.group >= 0) entries.push_back({pool_.limits() + column.group, 1});
  program_.add_column(with_cost_ ? column.cost : 0, entries);
  columns_.push_back(std::move(column));
  return true;
}

void Master::admit(int position, const std::vector<bool>& admitted) {
  for (int k = 0; k < std::ssize(columns_); ++k) {
    Column& column = columns_[k];
    if (column.position != position || column.enabled == admitted[column.proposals[0]]) continue;
    column.enabled = !column.enabled;
    program_.set_enabled(2 * pool_.limits() + k, column.enabled);
  }
}

LinearProgram::Status Master::solve(std::span<const double> lowest, std::span<const double> highest,
                                    bool with_cost) {
  std::vector<double> costs;
  for (int j = 0; j < pool_.limits(); ++j) {
    costs.push_back(highest[j] / pool_.price_unit(j));
    costs.push_back(-lowest[j] / pool_.price_unit(j));
  }
  if (std::exchange(with_cost_, with_cost) != with_cost) {
    for (const Column& column : columns_) costs.push_back(with_cost ? column.cost : 0);
  }
  program_.set_costs(0, costs);
  const LinearProgram::Status status = program_.solve();
  if (status == LinearProgram::Status::kOptimal) {
    read_solution();
    drop_idle_columns();
  }
  return status;
}

void Master::read_solution() {
  solved_ = feasible_ = true;
  value_ = program_.objective() * pool_.cost_unit() + (with_cost_ ? remainder_.cost : 0);
  const std::span<const double> values = program_.values();
  for (int j = 0; j < pool_.limits(); ++j) {
    prices_[j] = admissible_price(remainder_, j, -program_.duals()[j] * pool_.price_unit(j));
    const double traded = (values[2 * j] - values[2 * j + 1]) * pool_.use_unit(j);
    const double use = program_.activity(j) * pool_.use_unit(j) + traded;
    const double excess = use - std::clamp(use, remainder_.min[j], remainder_.max[j]);
    trades_[j] = std::abs(traded) > pool_.slack(j);
    if (trades_[j] && std::abs(excess) > pool_.slack(j)) feasible_ = false;
  }
  cost_ = remainder_.cost;
  for (int k = 0; k < std::ssize(columns_); ++k) {
    const int column = 2 * pool_.limits() + k;
    columns_[k].weight = values[column];
    columns_[k].idle = program_.is_basic(column) ? 0 : columns_[k].idle + 1;
    cost_ += values[column] * columns_[k].cost * pool_.cost_unit();
  }
}

// A dropped column comes back if an agent proposes it again.
void Master::drop_idle_columns() {
  const std::size_t rows = pool_.limits() + groups_;
  if (columns_.size() < 100 + 8 * rows) return;
  const auto stale = [](const Column& column) {
    return column.group >= 0 && column.idle > (column.enabled ? 20 : 1);
  };
  if (std::cmp_less(std::ranges::count_if(columns_, stale), columns_.size() / 4)) return;
  std::vector<int> dropped;
  for (int k = 0; k < std::ssize(columns_); ++k) {
    if (!stale(columns_[k])) continue;
    dropped.push_back(2 * pool_.limits() + k);
    known_.erase({columns_[k].position, columns_[k].proposals});
  }
  program_.remove_columns(dropped);
  std::erase_if(columns_, stale);
}

bool Master::trades() const { return std::ranges::count(trades_, true) > 0; }

void Master::mixtures(std::vector<Mixture>& plan) const {
  constexpr double kNothing = 1e-12;
  std::vector<double> totals(groups_);
  for (const Column& column : columns_) {
    if (column.group >= 0 && column.weight > kNothing) totals[column.group] += column.weight;
  }
  for (const int agent : agents_) plan[agent].clear();
  for (const Column& column : columns_) {
    if (column.weight <= kNothing) continue;
    const double weight = column.group >= 0 ? column.weight / totals[column.group] : column.weight;
    for (std::size_t k = 0; k < column.proposals.size(); ++k) {
      Mixture& mixture = plan[agents_[column.position + k]];
      const auto part = std::ranges::find(mixture, column.proposals[k], &Term::index);
      if (part == mixture.end()) {
        mixture.push_back({column.proposals[k], weight});
      } else {
        part->coefficient += weight;
      }
    }
  }
  for (const int agent : agents_) {
    if (plan[agent].size() == 1) plan[agent][0].coefficient = 1;
  }
}

}  // namespace covey::fleet
