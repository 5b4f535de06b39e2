// Primal decomposition. Each agent holds an allocation y_i of the restricted limits, Σ y_i = b − σ,
// and neighbours pass allocation to whoever values it more.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "base/fail.h"
#include "solve/master/column_generation.h"
#include "solve/published/published.h"

namespace covey::fleet {
namespace {

using Values = std::vector<double>;

class Allocation {
 public:
  Allocation(ColumnPool& pool, const Graph& graph)
      : pool_(pool),
        graph_(graph),
        limits_(pool),
        p_(limits_.size()),
        everyone_(pool.agents()),
        multipliers_(pool.agents(), Values(p_)),
        columns_(pool.agents()) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
  }

  const std::vector<double>& prices() const { return limits_.best_prices(); }

  void run(const Schedule& schedule) {
    const std::optional<Values> restriction = find_restriction();
    if (!restriction || !choose_penalty(*restriction)) return;
    for (int i = 0; i < pool_.agents(); ++i) {
      for (std::size_t s = 0; s < p_; ++s) {
        shares_.push_back((limits_.bound(s) - (*restriction)[s]) / pool_.agents());
      }
    }
    for (int round = 1; round <= schedule.rounds && !pool_.done(); ++round) {
      if (!find_multipliers()) return;
      exchange(schedule.step / std::pow(round, 0.6));
      // Each agent's point passes its allocation least, and then costs least.
      const bool due =
          round == schedule.rounds || (round % 25 == 0 && std::has_single_bit(round / 25U));
      if (due) limits_.offer(fit(shares_));
    }
  }

 private:
  std::vector<int> fit(const Values& shares) {
    const std::vector<Bid>* bids =
        pool_.price({{}, true, everyone_, {}, {}, {}, limits_.sides(), shares});
    std::vector<int> proposals;
    for (std::size_t i = 0; bids && i < bids->size(); ++i) proposals.push_back((*bids)[i].point);
    return std::ranges::count(proposals, -1) > 0 ? std::vector<int>() : proposals;
  }

  // σ = p · max_i min(ρ_i, U_i − L_i). L_i and U_i are an agent's least and greatest use, and ρ_i
  // is the least by which one of its points passes L_i on every side.
  std::optional<Values> find_restriction() {
    Values least(pool_.agents() * p_);
    Values most = least;
    for (std::size_t s = 0; s < p_; ++s) {
      for (const double sign : {1.0, -1.0}) {
        Values unit(p_);
        unit[s] = sign;
        const std::vector<int> proposals = limits_.ask(limits_.prices(unit), false);
        if (proposals.empty()) return std::nullopt;
        for (const int i : everyone_)
          (sign > 0 ? least : most)[i * p_ + s] = limits_.use(i, proposals[i])[s];
      }
    }
    const std::vector<int> proposals = fit(least);
    if (proposals.empty()) return std::nullopt;
    Values restriction(p_);
    for (const int i : everyone_) {
      const Values use = limits_.use(i, proposals[i]);
      double rho = 0;
      for (std::size_t s = 0; s < p_; ++s) rho = std::max(rho, use[s] - least[i * p_ + s]);
      for (std::size_t s = 0; s < p_; ++s) {
        const double own = std::min(rho, most[i * p_ + s] - least[i * p_ + s]);
        restriction[s] = std::max(restriction[s], static_cast<double>(p_) * own);
      }
    }
    return restriction;
  }

  // The paper assumes that the restricted relaxation is feasible, and that M exceeds the sum of
  // its multipliers. Solving it once by prices checks the first and gives the second.
  bool choose_penalty(const Values& restriction) {
    Remainder restricted = pool_.whole();
    for (std::size_t s = 0; s < p_; ++s) {
      const auto [limit, sign] = limits_.sides()[s];
      (sign > 0 ? restricted.max : restricted.min)[limit] -= sign * restriction[s];
    }
    auto end = ColumnGeneration::End::kInfeasible;
    if (std::ranges::equal(restricted.min, restricted.max, std::less_equal<>())) {
      ColumnGeneration generation(pool_, {everyone_, restricted, 32},
                                  ColumnGeneration::in_units(pool_, Values(pool_.limits()), 0.1));
      end = generation.run({.accuracy = 0.1, .rounds = 500, .thorough = true});
      for (int j = 0; j < pool_.limits(); ++j) {
        penalty_ += 2 * std::abs(generation.prices()[j]) + 1e-3 * pool_.price_unit(j);
      }
      limits_.ask(generation.prices());
    }
    if (end == ColumnGeneration::End::kInfeasible) {
      fail("",
           "this method holds back up to {:g} of each limit, and the agents cannot do with the "
           "rest. Use the default method, which holds back nothing.",
           std::ranges::max(restriction));
    }
    return end == ColumnGeneration::End::kConverged;
  }

  // The multipliers of: minimize c·z + Mv, with A z ≤ y + v·1, v ≥ 0 and z in the hull of the
  // agent's columns. Returns the minimum of cost + μ·use over those.
  double solve_local(int agent) {
    const int rows = static_cast<int>(p_);
    Simplex program(rows + 1);
    for (int s = 0; s < rows; ++s) program.set_row_bounds(s, {-kInfinity, shares_[agent * p_ + s]});
    program.set_row_bounds(rows, {1, 1});
    std::vector<Term> entries;
    for (int s = 0; std::cmp_less(s, p_); ++s) entries.push_back({s, -1});
    program.add_column(penalty_ / pool_.cost_unit(), {0, kInfinity}, entries);
    entries.push_back({static_cast<int>(p_), 1});
    for (const int proposal : columns_[agent]) {
      const Values use = limits_.use(agent, proposal);
      for (std::size_t s = 0; s < p_; ++s) entries[s].coefficient = use[s];
      program.add_column(pool_.proposals(agent)[proposal].cost / pool_.cost_unit(), {0, kInfinity},
                         entries);
    }
    if (program.solve({}) != Simplex::Status::kOptimal) return -kInfinity;
    for (std::size_t s = 0; s < p_; ++s) {
      multipliers_[agent][s] =
          std::max(0.0, -program.dual(static_cast<int>(s)) * pool_.cost_unit());
    }
    return program.dual(rows) * pool_.cost_unit();
  }

  // Column generation, for all agents in step.
  bool find_multipliers() {
    Values least(pool_.agents(), kInfinity);
    for (std::vector<int> active = everyone_; !active.empty();) {
      Values prices;
      for (const int i : active) {
        if (!columns_[i].empty()) least[i] = solve_local(i);
        std::ranges::copy(limits_.prices(multipliers_[i]), std::back_inserter(prices));
      }
      const std::vector<Bid>* bids = pool_.price({prices, true, active, {}});
      if (!bids) return false;
      std::vector<int> improved;
      for (std::size_t k = 0; k < active.size(); ++k) {
        const Bid& bid = (*bids)[k];
        const bool better = bid.bound < least[active[k]] - 1e-7 * pool_.cost_unit();
        if (better && bid.point >= 0 && columns_[active[k]].insert(bid.point).second) {
          improved.push_back(active[k]);
        }
      }
      active = std::move(improved);
    }
    return true;
  }

  // y_i⁺ = y_i + α Σ_j (μ_i − μ_j), over the neighbours j.
  void exchange(double step) {
    std::size_t degree = 1;
    for (const int i : everyone_) degree = std::max(degree, graph_.neighbours(i).size());
    for (std::size_t s = 0; s < p_; ++s) {
      const double unit = pool_.use_unit(limits_.sides()[s].limit);
      const double alpha = 4 * step * unit / (penalty_ * static_cast<double>(degree));
      for (const int i : everyone_) {
        for (const int j : graph_.neighbours(i)) {
          shares_[i * p_ + s] += alpha * (multipliers_[i][s] - multipliers_[j][s]);
        }
      }
    }
  }

  ColumnPool& pool_;
  const Graph& graph_;
  Inequalities limits_;
  std::size_t p_;
  std::vector<int> everyone_;
  double penalty_ = 0;  // M
  Values shares_;       // y, agent by agent.
  std::vector<Values> multipliers_;
  std::vector<std::set<int>> columns_;
};

}  // namespace

std::vector<double> allocate_on_graph(ColumnPool& pool, const Graph& graph,
                                      const Schedule& schedule) {
  Allocation allocation(pool, graph);
  allocation.run(schedule);
  return allocation.prices();
}

}  // namespace covey::fleet
