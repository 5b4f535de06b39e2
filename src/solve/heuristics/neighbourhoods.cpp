#include "solve/heuristics/neighbourhoods.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "solve/central/central_search.h"
#include "solve/heuristics/sequence.h"

namespace covey::fleet {
namespace {

constexpr double kFirstSize = 10;
constexpr double kLeastSize = 2;
constexpr double kSizeStep = 1.15;
// Beside the free agents, so many more keep their integers and move their continuous variables.
constexpr std::size_t kMostHeld = 48;
constexpr double kStranger = 0.1;  // The chance that the next agent is not a neighbour.
// A part may take so much work, and this much for each entry of its free agents.
constexpr double kLeastWork = 0.005 * kSecond;
constexpr double kWorkPerEntry = 1e4;
constexpr double kLeastAnswers = 10;              // That each of those should have time for.
constexpr double kHighsFactor = 10;               // HiGHS needs that much more to be of use.
constexpr double kHighsHandicap = 0.1 * kSecond;  // So it starts later.
constexpr int kHighsNodes = 200;
constexpr double kPatienceStep = 1.1;
constexpr double kPartGap = 0.1;  // To which a part is solved, of its share of the gap still open.
constexpr double kFading = 0.8;

}  // namespace

Neighbourhoods::Neighbourhoods(ColumnPool& pool, const Relaxation& root, Solvers solvers)
    : pool_(pool), root_(root), solvers_(std::move(solvers)) {
  const double size = std::clamp(pool.agents() / 2.0, kLeastSize, kFirstSize);
  const double handicap = solvers_.seconds ? kHighsHandicap + expected_root_work(pool) / 8 : 0;
  for (const bool pooled : {false, true}) {
    if (pooled && !solvers_.seconds) break;
    arms_.push_back({.agreement = true,
                     .pooled = pooled,
                     .size = pooled ? 8 * size : 2 * size,
                     .spent = pooled ? handicap : 0});
    arms_.push_back(
        {.pooled = pooled, .size = pooled ? 2 * size : size, .spent = pooled ? 2 * handicap : 0});
  }
  arms_.push_back({.in_sequence = true});
}

// Returns what its plan loses at the prices, beside its mixture at the root.
double Neighbourhoods::note_uses(int agent) {
  double regret = 0;
  for (const auto* plan : {&pool_.plan(), &root_.plan}) {
    if (plan->empty()) continue;
    for (const auto [number, weight] : (*plan)[agent]) {
      const Proposal& proposal = pool_.proposals(agent)[number];
      if (!root_.plan.empty())
        regret += (plan == &root_.plan ? -weight : weight) * priced_cost(proposal, root_.prices);
      for (const Term use : proposal.use) {
        if (!users_[use.index].empty() && users_[use.index].back() == agent) continue;
        users_[use.index].push_back(agent);
        used_[agent].push_back(use.index);
      }
    }
  }
  return regret;
}

void Neighbourhoods::survey() {
  if (room_cost_ != pool_.best_cost()) {
    room_ = pool_.remainder(pool_.plan(), {});
    room_cost_ = pool_.best_cost();
    pool_.spend(60.0 * pool_.agents() + 10.0 * pool_.limits());
  }
  // In a large fleet one change alters little.
  if (surveyed_ == pool_.best_cost() ||
      (surveyed_ < kInfinity && ++pulls_since_ < pool_.agents() / 100))
    return;
  surveyed_ = pool_.best_cost();
  pulls_since_ = 0;
  users_.assign(pool_.limits(), {});
  used_.assign(pool_.agents(), {});
  regrets_.clear();
  for (const int agent : pool_.everyone()) {
    const double regret = note_uses(agent);
    regrets_.push_back(std::max(regret, 0.0));
    pool_.spend(200 + 20.0 * static_cast<double>(used_[agent].size()));
  }
  // Room that is left on a limit with a price is lost too, and its users share the blame.
  for (int j = 0; j < pool_.limits(); ++j) {
    const double price = root_.prices[j];
    const double lost = price == 0 ? 0 : price * (price > 0 ? room_.max[j] : room_.min[j]);
    for (const int agent : users_[j])
      regrets_[agent] += std::max(lost, 0.0) / static_cast<double>(users_[j].size());
  }
  double total = 0;
  for (const double regret : regrets_) total += regret;
  const double base = (total > 0 ? total : 1) / pool_.agents() / 2;
  total = 0;
  for (double& regret : regrets_) regret = total += regret + base;
}

int Neighbourhoods::draw(const std::vector<double>& cumulative) {
  const auto place = std::ranges::lower_bound(cumulative, random_.uniform() * cumulative.back());
  return static_cast<int>(place - cumulative.begin());
}

// Starts from an agent that loses much, and goes on through limits that few others use.
std::vector<int> Neighbourhoods::choose_related(std::size_t count) {
  const auto any_of = [&](const std::vector<int>& items) {
    return items[static_cast<std::size_t>(random_.uniform() * static_cast<double>(items.size()))];
  };
  std::vector<int> chosen{draw(regrets_)};
  std::vector<double> cumulative;
  for (std::size_t tries = 0; chosen.size() < count && tries < 20 * count; ++tries) {
    const std::vector<int>& limits = used_[any_of(chosen)];
    int agent = 0;
    if (limits.empty() || tries > 10 * count ||
        random_.uniform() < (tries < count ? kStranger : kStranger / 2)) {
      agent = draw(regrets_);
    } else {
      cumulative.clear();
      double total = 0;
      for (const int j : limits) {
        const auto others = static_cast<double>(users_[j].size() - 1);
        cumulative.push_back(total += others > 0 ? 1 / others : 1e-9);
      }
      const std::vector<int>& users = users_[limits[draw(cumulative)]];
      // Among very many, those that lose most are the better guess.
      agent = users.size() > 4 * count && random_.uniform() < 0.5 ? draw(regrets_) : any_of(users);
    }
    if (std::ranges::count(chosen, agent) == 0) chosen.push_back(agent);
  }
  pool_.spend(2000.0 * static_cast<double>(count));
  return chosen;
}

// First those whose continuous part is at a margin.
void Neighbourhoods::add_held(std::size_t count, std::map<int, Freedom>& members) {
  std::vector<std::pair<double, int>> ranked;
  for (const int agent : pool_.everyone()) {
    if (pool_.profile(agent).rigid || members.contains(agent)) continue;
    const Mixture& own = pool_.plan()[agent];
    const bool marginal = own.size() > 1 || (!root_.plan.empty() && root_.plan[agent].size() > 1);
    const bool idle = own.size() == 1 && pool_.proposals(agent)[own[0].index].use.empty();
    if (!idle) ranked.emplace_back(random_.uniform() - (marginal ? 1 : 0), agent);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), count));
  for (const auto& [rank, agent] : ranked) members[agent] = Freedom::kHeld;
}

Subfleet::Part Neighbourhoods::make_part(const Arm& arm) {
  std::map<int, Freedom> members;
  const std::vector<Mixture>& plan = pool_.plan();
  const auto size = static_cast<std::size_t>(std::min<double>(arm.size, pool_.agents()));
  for (const int agent : choose_related(arm.agreement ? (size + 7) / 8 : size))
    members[agent] = Freedom::kFree;
  if (arm.agreement) {
    const auto differs = [&](int agent) {
      return !pool_.is_pure(agent, root_.plan[agent]) ||
             pool_.pattern(agent, root_.plan[agent]) != pool_.pattern(agent, plan[agent]);
    };
    for (const int agent : choose_related(std::min<std::size_t>(4 * size, pool_.agents()))) {
      if (members.size() < size && differs(agent)) members.try_emplace(agent, Freedom::kAgreed);
    }
  }
  for (const int agent : pool_.everyone()) {
    if (pool_.profile(agent).entries == 0) members[agent] = Freedom::kFree;
  }
  if (pool_.is_smooth() && !arm.in_sequence) add_held(kMostHeld + size, members);
  pool_.spend(10.0 * pool_.agents());

  Subfleet::Part part{.role = Subfleet::Role::kNeighbourhood};
  std::vector<Hold> holds;
  for (const auto [agent, freedom] : members) {
    part.agents.push_back(agent);
    holds.push_back(freedom == Freedom::kAgreed ? Hold{plan[agent], root_.plan[agent]} : Hold{});
    BranchBounds& bounds = part.bounds.emplace_back();
    if (freedom == Freedom::kHeld)
      bounds.push_back(BranchBound::pattern(pool_.pattern(agent, plan[agent])));
  }
  set_limits(part, holds);
  std::vector<BranchBound> handles(holds.size());
  for (std::size_t k = 0; k < holds.size(); ++k) {
    if (holds[k] == Hold{}) continue;
    std::size_t same = pool_.twins(part.agents[k]) > 1 ? 0 : k;
    while (pool_.kind(part.agents[same]) != pool_.kind(part.agents[k]) || holds[same] != holds[k])
      ++same;
    handles[k] = same < k ? handles[same] : pool_.channel().hold(part.agents[k], holds[k]);
    part.bounds[k].push_back(handles[k]);
    pool_.spend(500 + 30.0 * static_cast<double>(holds[k].closed.size()));
  }
  return part;
}

// Leaves out the limits that the part cannot break, and those on which it has no room at all.
void Neighbourhoods::set_limits(Subfleet::Part& part, std::vector<Hold>& holds) {
  std::vector<double>& use = pool_.scratch();
  std::vector<int> touched;
  for (const int agent : part.agents) {
    for (const Profile::Use& own : pool_.profile(agent).uses) touched.push_back(own.limit);
  }
  pool_.spend(40.0 * static_cast<double>(touched.size()));
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  for (const int j : touched) use[j] = 0;
  part.remainder.cost = room_.cost;
  std::vector<Interval> ranges(touched.size(), {0, 0});
  const auto place = [&](int j) { return std::ranges::lower_bound(touched, j) - touched.begin(); };
  for (const int agent : part.agents) {
    part.remainder.cost -= pool_.add_use(agent, pool_.plan()[agent], 1, use);
    for (const Profile::Use& own : pool_.profile(agent).uses) {
      Interval& range = ranges[place(own.limit)];
      range = {range.lower + own.range.lower, range.upper + own.range.upper};
    }
  }
  std::vector<double> closed(touched.size());
  for (std::size_t k = 0; k < touched.size(); ++k) {
    const int j = touched[k];
    const Interval sides{room_.min[j] + use[j], room_.max[j] + use[j]};
    const double slack = std::min(pool_.slack(j), 1e-10 * pool_.use_unit(j));
    if (ranges[k].lower >= sides.lower - slack && ranges[k].upper <= sides.upper + slack) continue;
    if (sides.upper <= ranges[k].lower + slack) closed[k] = 1;
    if (sides.lower >= ranges[k].upper - slack) closed[k] = -1;
    if (closed[k] != 0) continue;
    part.limits.push_back(j);
    // The plan itself may be a hair outside.
    part.remainder.min.push_back(std::min(sides.lower, use[j]));
    part.remainder.max.push_back(std::max(sides.upper, use[j]));
  }
  for (std::size_t k = 0; k < part.agents.size(); ++k) {
    for (const Profile::Use& own : pool_.profile(part.agents[k]).uses) {
      if (const double sign = closed[place(own.limit)]; sign != 0)
        holds[k].closed.push_back({own.limit, sign});
    }
  }
}

void Neighbourhoods::pull(Arm& arm) {
  const double start = pool_.work();
  const double cost = pool_.best_cost();
  survey();
  // No size can be learned from a method that proves nothing. Each doubling gets the same work.
  if (arm.in_sequence) arm.size = 1 / std::lerp(1.0, 0.5 / pool_.agents(), random_.uniform());
  Subfleet part(pool_, make_part(arm), root_);
  ColumnPool& own = part.pool();
  // Gains count that are small beside the gap which is still open.
  const double open = std::isfinite(pool_.bound()) ? cost - pool_.bound() : std::abs(cost);
  const double share = std::min(1.0, 4.0 * own.agents() / pool_.agents());
  own.set_accuracy({pool_.accuracy().tolerance, 0, kPartGap * share * open});
  double budget = kLeastWork;
  double answers = 0;
  for (const int agent : own.everyone()) {
    const BranchBounds& bounds = part.part().bounds[agent];
    if (!bounds.empty() && bounds[0].variable == BranchBound::kPattern) continue;
    budget += kWorkPerEntry * std::min(own.profile(agent).entries, 40 * own.limits()) * kFirstSize /
              std::max(kFirstSize, arm.size);
    answers += kLeastAnswers * pool_.answer_work(part.part().agents[agent]);
  }
  budget = std::max(budget, arm.pooled ? 0 : answers) * arm.patience;
  if (arm.pooled) {
    CentralSearch search(own, solvers_.seconds, kHighsNodes);
    search.advance(kHighsFactor * budget);
    pool_.spend(search.work());
  } else if (arm.in_sequence) {
    const bool draws = random_.uniform() * pool_.agents() < own.agents();
    plan_in_sequence(own, draws ? part.start() : Relaxation{part.start().prices},
                     {.shuffled = random_.uniform() < 0.5, .until = pool_.work() + budget},
                     random_);
  } else {
    own.set_deadline(pool_.work() + budget);
    solvers_.by_prices(own, part.start());
  }
  const double gain = cost - pool_.best_cost();
  const bool proven = own.solved();
  if (gain <= 0) arm.size = proven ? arm.size * kSizeStep : arm.size / kSizeStep;
  if (gain <= 0)
    arm.patience = std::max(1.0, arm.patience * (proven ? 1 / kPatienceStep : kPatienceStep));
  arm.size = std::clamp(arm.size, kLeastSize, std::max<double>(kLeastSize, pool_.agents()));
  arm.spent += pool_.work() - start;
  arm.work = kFading * arm.work + (pool_.work() - start);
  arm.gain = kFading * arm.gain + gain;
}

// Each arm gets a share of the work, and one that has lately gained most gets five times that.
void Neighbourhoods::run(double until) {
  while (pool_.work() < until && !pool_.done()) {
    const auto rate = [](const Arm& arm) { return arm.gain / (arm.work + 1); };
    const double best = rate(std::ranges::max(arms_, {}, rate));
    Arm& arm = *std::ranges::min_element(arms_, {}, [&](const Arm& one) {
      if (one.agreement && root_.plan.empty()) return kInfinity;
      if (one.in_sequence && !pool_.is_wide_open()) return kInfinity;
      return one.spent / (1 + (best > 0 ? 4 * rate(one) / best : 0));
    });
    pull(arm);
  }
}

}  // namespace covey::fleet
