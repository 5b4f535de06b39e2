#include "solve/master/subfleet.h"

#include <algorithm>
#include <cmath>

#include "solve/pricing/proposal_book.h"

namespace covey::fleet {
namespace {

constexpr std::size_t kImported = 16;  // Cheap points of each agent.

// The coefficient at this index, of terms in increasing order.
double coefficient_at(std::span<const Term> terms, int index) {
  const auto term = std::ranges::lower_bound(terms, index, {}, &Term::index);
  return term != terms.end() && term->index == index ? term->coefficient : 0;
}

void merge_terms(std::vector<Term>& terms) {
  std::ranges::sort(terms, {}, [](Term term) { return std::pair(term.index, term.coefficient); });
  std::size_t count = 0;
  for (const Term term : terms) {
    if (count > 0 && terms[count - 1].index == term.index) {
      terms[count - 1].coefficient += term.coefficient;
    } else {
      terms[count++] = term;
    }
  }
  terms.resize(count);
}

}  // namespace

Subfleet::Subfleet(ColumnPool& parent, Part part, const Relaxation& relaxation)
    : parent_(parent),
      part_(std::move(part)),
      all_limits_(std::ssize(part_.limits) == parent.limits()),
      derived_(part_.agents.size()),
      numbers_(part_.agents.size()) {
  Remainder whole = part_.remainder;
  for (const LimitCut& cut : part_.cuts) {
    for (const auto [agent, weight] : cut.weights) {
      const auto own = std::ranges::lower_bound(part_.agents, agent) - part_.agents.begin();
      derived_[own].push_back({static_cast<int>(whole.max.size()), cut.limit, weight});
    }
    whole.min.push_back(-kInfinity);
    whole.max.push_back(cut.max);
  }
  pool_ = std::make_unique<ColumnPool>(static_cast<Channel&>(*this), std::move(whole),
                                       parent.accuracy(), parent.clock());
  import_start(relaxation);
  const bool follows = part_.others.empty();
  whole_plan_ = std::move(part_.others);
  if (follows && !stands_alone()) whole_plan_ = parent.plan();
  pool_->spend(40.0 * static_cast<double>(whole_plan_.size()) + 2000.0 * pool_->agents());
  if (follows) follow_plan();
  if (part_.role == Role::kWhole) pool_->raise_bound(parent.bound());
}

int Subfleet::local_limit(int parents) const {
  if (all_limits_) return parents;
  const auto place = std::ranges::lower_bound(part_.limits, parents);
  return place != part_.limits.end() && *place == parents
             ? static_cast<int>(place - part_.limits.begin())
             : -1;
}

// Twins stay so if they have the same bounds and the same parts in the cuts.
std::vector<Profile> Subfleet::profiles() {
  std::vector<Profile> profiles;
  for (std::size_t k = 0; k < part_.agents.size(); ++k) {
    const Profile& given = parent_.profile(part_.agents[k]);
    Profile& profile = profiles.emplace_back(given);
    for (Profile::Use& use : profile.uses) {
      if (const double toll = part_.tolls.empty() ? 0 : part_.tolls[use.limit]; toll != 0) {
        profile.cost_size += std::abs(toll) * use.size;
        profile.cost_step = std::nan("");
      }
      use.limit = local_limit(use.limit);
    }
    std::erase_if(profile.uses, [](const Profile::Use& use) { return use.limit < 0; });
    std::uint64_t differences = 0;
    for (const auto [limit, source, weight] : derived_[k]) {
      Profile::Use use = *std::ranges::lower_bound(given.uses, source, {}, &Profile::Use::limit);
      const auto [least, most] = std::minmax({weight * use.range.lower, weight * use.range.upper});
      const double size = std::abs(weight);
      profile.uses.push_back(
          {limit, use.smooth, size * use.size, size * use.unit, {least, most}, size * use.step});
      differences += hash_term(limit, weight);
    }
    for (const BranchBound& bound : part_.bounds.empty() ? BranchBounds{} : part_.bounds[k])
      differences += hash_term(bound.variable, bound.floor);
    if (profile.fingerprint != 0) profile.fingerprint = (profile.fingerprint + 2 * differences) | 1;
  }
  return profiles;
}

int Subfleet::import(int agent, int parents, std::vector<Proposal>& fresh) {
  Numbers& numbers = numbers_[pool_->kind(agent)];
  const auto [place, added] = numbers.own.try_emplace(parents, numbers.count);
  if (!added) return place->second;
  numbers.in_parent.push_back(parents);
  const Proposal& given = parent_.proposals(part_.agents[agent])[parents];
  Proposal& proposal = fresh.emplace_back(given);
  if (!part_.tolls.empty()) proposal.cost += dot(given.use, part_.tolls);
  if (!all_limits_) {
    for (Term& term : proposal.use) term.index = local_limit(term.index);
    std::erase_if(proposal.use, [](Term term) { return term.index < 0; });
  }
  for (const auto [limit, source, weight] : derived_[agent]) {
    if (const double use = coefficient_at(given.use, source); use != 0)
      proposal.use.push_back({limit, weight * use});
  }
  pool_->spend(150 + 8.0 * static_cast<double>(given.use.size() + derived_[agent].size()));
  return numbers.count++;
}

Mixture Subfleet::import(int agent, Mixture mixture) {
  std::vector<Proposal> fresh;
  for (Term& part : mixture) part.index = import(agent, part.index, fresh);
  pool_->file(agent, fresh);
  return mixture;
}

void Subfleet::import(int agent, Learned& learned) {
  parent_.file(part_.agents[agent], learned.fresh);
  import_offers(agent, learned.fresh);
  for (Term& part : learned.mixture) part.index = import(agent, part.index, learned.fresh);
}

void Subfleet::import_start(const Relaxation& relaxation) {
  for (const int limit : part_.limits) start_.prices.push_back(relaxation.prices[limit]);
  start_.prices.resize(pool_->limits());
  for (int k = 0; k < pool_->agents(); ++k) {
    const int agent = part_.agents[k];
    const bool free = part_.bounds.empty() || part_.bounds[k].empty();
    std::vector<Interval> admitted;
    if (!free) admitted = parent_.channel().admit(agent, part_.bounds[k]);
    pool_->spend(30.0 * static_cast<double>(admitted.size()));
    const auto barred = [&](Term part) { return !free && admitted[part.index].upper == 0; };
    if (!relaxation.plan.empty()) {
      Mixture given = relaxation.plan[agent];
      std::erase_if(given, barred);
      start_.plan.push_back(import(k, std::move(given)));
    }
    if (pool_->kind(k) != k) continue;
    Mixture cheap;
    const std::vector<Proposal>& proposals = parent_.proposals(agent);
    for (int ray = 0; parent_.profile(agent).entries == 0 && ray < std::ssize(proposals); ++ray) {
      if (proposals[ray].ray && !barred({ray, 1})) cheap.push_back({ray, 1});
    }
    const std::size_t count = kImported * std::min(pool_->twins(k), pool_->limits() + 1);
    for (const int point : parent_.cheapest_points(agent, relaxation.prices, count, admitted))
      cheap.push_back({point, 1});
    import(k, std::move(cheap));
  }
}

void Subfleet::follow_plan() {
  const std::vector<Mixture>& given = parent_.plan();
  if (given[part_.agents[0]].empty() ||
      (!stands_alone() && parent_.best_cost() >= pool_->best_cost()))
    return;
  std::vector<Mixture> plan(part_.agents.size());
  for (int k = 0; k < pool_->agents(); ++k) plan[k] = import(k, given[part_.agents[k]]);
  if (part_.role == Role::kWhole) whole_plan_ = given;
  pool_->note_plan(std::move(plan));
}

std::vector<int> Subfleet::in_parent(std::span<const int> agents) const {
  std::vector<int> parents(agents.size());
  std::ranges::transform(agents, parents.begin(), [&](int agent) { return part_.agents[agent]; });
  return parents;
}

Mixture Subfleet::in_parent(int agent, Mixture mixture) const {
  for (Term& part : mixture) part.index = numbers_[pool_->kind(agent)].in_parent[part.index];
  return mixture;
}

BranchBounds Subfleet::in_parent(int agent, const BranchBounds& bounds) const {
  BranchBounds all = bounds;
  // A rigid agent's pattern says it all, and is quickest alone.
  const bool settled =
      !all.empty() && all[0].variable == BranchBound::kPattern && pool_->profile(agent).rigid;
  if (!part_.bounds.empty() && !settled)
    all.insert(all.end(), part_.bounds[agent].begin(), part_.bounds[agent].end());
  return all;
}

void Subfleet::export_plan(const std::vector<Mixture>& own, std::vector<Mixture>& parents) const {
  for (int k = 0; k < std::ssize(own); ++k) parents[part_.agents[k]] = in_parent(k, own[k]);
}

// By the parent's limits. Its own are set; the others, which its agents may use, are zero or tolls.
std::span<const double> Subfleet::spread(std::span<const double> values, bool with_tolls) {
  if (all_limits_) return values.first(part_.limits.size());
  std::vector<double>& dense = parent_.scratch();
  for (const int agent : part_.agents) {
    for (const Profile::Use& use : parent_.profile(agent).uses)
      dense[use.limit] = with_tolls && !part_.tolls.empty() ? part_.tolls[use.limit] : 0;
  }
  for (std::size_t j = 0; j < part_.limits.size(); ++j) dense[part_.limits[j]] = values[j];
  return dense;
}

// The price of a cut reaches an agent as a toll on the limit that the cut is on.
std::vector<Term> Subfleet::tolls_in_parent(int agent, std::span<const double> prices,
                                            std::span<const Term> given) const {
  std::vector<Term> tolls;
  for (const auto [j, toll] : given) {
    if (j < std::ssize(part_.limits)) tolls.push_back({part_.limits[j], toll});
  }
  for (const auto [limit, source, weight] : derived_[agent]) {
    const double price = prices[limit] + coefficient_at(given, limit);
    if (price != 0) tolls.push_back({source, weight * price});
  }
  if (!derived_[agent].empty()) merge_terms(tolls);
  return tolls;
}

void Subfleet::import_offers(int agent, std::vector<Proposal>& fresh) {
  const std::vector<Proposal>& proposals = parent_.proposals(part_.agents[agent]);
  for (int ray = 0; pool_->profile(agent).entries == 0 && ray < std::ssize(proposals); ++ray) {
    if (proposals[ray].ray) import(agent, ray, fresh);
  }
}

bool Subfleet::price(const PriceRequest& request, std::vector<Bid>& bids) {
  const std::vector<int> agents = in_parent(request.agents);
  std::vector<BranchBounds> bounds;
  std::vector<std::vector<Term>> tolls;
  for (std::size_t k = 0; k < agents.size(); ++k) {
    const int agent = request.agents[k];
    if (!request.bounds.empty() || !part_.bounds.empty())
      bounds.push_back(
          in_parent(agent, request.bounds.empty() ? BranchBounds{} : request.bounds[k]));
    if (request.tolls.empty() && part_.cuts.empty()) continue;
    tolls.push_back(tolls_in_parent(
        agent, request.prices, request.tolls.empty() ? std::span<const Term>() : request.tolls[k]));
  }
  const std::vector<Bid>* answers =
      parent_.price({spread(request.prices, request.with_cost), request.with_cost, agents, bounds,
                     tolls, request.effort});
  if (!answers) return false;
  for (std::size_t k = 0; k < agents.size(); ++k) {
    const int agent = request.agents[k];
    Bid& bid = bids[k] = (*answers)[k];
    bid.work = 200;
    for (int* number : {&bid.point, &bid.ray}) {
      if (*number >= 0) *number = import(agent, *number, bid.fresh);
    }
    // Its offers come with its first bid.
    if (numbers_[pool_->kind(agent)].count <= 1) import_offers(agent, bid.fresh);
  }
  return true;
}

// Cuts are left out, as every plan keeps them.
Learned Subfleet::bid_within(int agent, std::vector<Room> rooms, BranchBounds bounds) {
  std::erase_if(rooms, [&](const Room& room) { return room.limit >= std::ssize(part_.limits); });
  for (Room& room : rooms) room.limit = part_.limits[room.limit];
  const int parents = part_.agents[agent];
  for (const Profile::Use& use : parent_.profile(parents).uses) {
    if (!part_.tolls.empty() && part_.tolls[use.limit] != 0)
      rooms.push_back({use.limit, part_.tolls[use.limit]});
  }
  Learned learned =
      parent_.channel().bid_within(parents, std::move(rooms), in_parent(agent, bounds));
  import(agent, learned);
  return learned;
}

std::vector<Interval> Subfleet::admit(int agent, const BranchBounds& bounds) {
  const std::vector<Interval> all =
      parent_.channel().admit(part_.agents[agent], in_parent(agent, bounds));
  pool_->spend(20.0 * static_cast<double>(all.size()));
  std::vector<Interval> own;
  for (const int number : numbers_[pool_->kind(agent)].in_parent) own.push_back(all[number]);
  return own;
}

std::vector<std::vector<Split>> Subfleet::split(std::span<const int> agents,
                                                std::vector<SplitRequest> requests,
                                                std::span<const double> weights) {
  for (std::size_t k = 0; k < agents.size(); ++k)
    requests[k].mixture = in_parent(agents[k], std::move(requests[k].mixture));
  return parent_.channel().split(in_parent(agents), std::move(requests), spread(weights, false));
}

BranchBound Subfleet::hold(int agent, Hold hold) {
  hold.plan = in_parent(agent, std::move(hold.plan));
  hold.relaxed = in_parent(agent, std::move(hold.relaxed));
  for (Side& side : hold.closed) {
    if (side.limit < std::ssize(part_.limits)) {
      side.limit = part_.limits[side.limit];
    } else {
      const Derived cut = *std::ranges::find(derived_[agent], side.limit, &Derived::limit);
      side = {cut.source, cut.weight > 0 ? side.sign : -side.sign};
    }
  }
  return parent_.channel().hold(part_.agents[agent], std::move(hold));
}

bool Subfleet::keeps_limits(std::span<const int> agents,
                            const std::vector<Mixture>& mixtures) const {
  std::vector<Mixture> plan = pool_->plan();
  for (std::size_t k = 0; k < agents.size(); ++k) plan[agents[k]] = mixtures[k];
  const Remainder room = pool_->remainder(plan, {});
  for (int j = 0; j < pool_->limits(); ++j) {
    if (std::max(room.min[j], -room.max[j]) > pool_->slack(j)) return false;
  }
  return true;
}

bool Subfleet::submit(std::span<const int> agents, std::vector<Mixture> mixtures) {
  if (part_.role == Role::kDistrict) return keeps_limits(agents, mixtures);
  for (std::size_t k = 0; k < agents.size(); ++k)
    mixtures[k] = in_parent(agents[k], std::move(mixtures[k]));
  if (part_.role == Role::kComponent)
    return parent_.adopt_part(in_parent(agents), std::move(mixtures));
  const auto exchange = [&] {
    for (std::size_t k = 0; k < agents.size(); ++k)
      whole_plan_[part_.agents[agents[k]]].swap(mixtures[k]);
  };
  exchange();
  pool_->spend(30.0 * static_cast<double>(whole_plan_.size()));
  if (parent_.offer(whole_plan_)) return true;
  exchange();
  return false;
}

void Subfleet::report_bound(double bound) {
  if (part_.role == Role::kWhole) parent_.raise_bound(bound);
}

std::string Subfleet::report_phase(std::string_view phase) {
  return part_.role == Role::kNeighbourhood ? "" : parent_.channel().report_phase(phase);
}

bool Subfleet::stopped() { return parent_.solved() || parent_.channel().stopped(); }

// Cuts are left out, as HiGHS finds its own.
std::vector<Program> Subfleet::disclose(std::span<const int> agents,
                                        std::vector<BranchBounds> bounds) {
  bounds.resize(agents.size());
  for (std::size_t k = 0; k < agents.size(); ++k) bounds[k] = in_parent(agents[k], bounds[k]);
  std::vector<Program> programs = parent_.channel().disclose(in_parent(agents), std::move(bounds));
  for (Program& program : programs) {
    for (int& limit : program.limits) limit = limit < 0 ? limit : local_limit(limit);
  }
  return programs;
}

std::vector<Learned> Subfleet::learn(std::span<const int> agents, Plan points) {
  std::vector<Learned> all = parent_.channel().learn(in_parent(agents), std::move(points));
  for (std::size_t k = 0; k < agents.size(); ++k) import(agents[k], all[k]);
  return all;
}

std::vector<double> Subfleet::point(int agent, const Mixture& mixture) {
  return parent_.channel().point(part_.agents[agent], in_parent(agent, mixture));
}

}  // namespace covey::fleet
