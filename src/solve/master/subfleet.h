#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "solve/master/column_pool.h"

namespace covey::fleet {

// An inequality that every plan keeps: Σ_i weight_i × (agent i's use of the limit) ≤ max.
struct LimitCut {
  int limit = 0;
  std::vector<Term> weights;  // By agent.
  double max = 0;
};

// A smaller or a tighter problem, with a pool of its own: some of another's agents and limits, and
// cuts as further limits. Every method works on it as on a whole fleet.
class Subfleet final : private Channel {
 public:
  enum class Role {
    kComponent,      // No other agent uses its limits.
    kDistrict,       // Nor its own, and it pays tolls on the rest. Its plans stay with it.
    kNeighbourhood,  // The other agents keep to the parent's plan.
    kWhole,          // It has all the agents, so its bound is the parent's.
  };
  struct Part {
    Role role = Role::kWhole;
    std::vector<int> agents{};  // In increasing order, as are the limits.
    std::vector<int> limits{};
    Remainder remainder{};  // For those limits.
    // Empty, or for each agent. A bound here is a pattern or a hold.
    std::vector<BranchBounds> bounds{};
    std::vector<LimitCut> cuts{};  // In the parent's numbers. Their limits must be among `limits`.
    // For a neighbourhood: a plan for the other agents, if they do not keep to the parent's.
    std::vector<Mixture> others{};
    // For a district: a price for each of the parent's limits, zero on its own. They must outlive
    // it.
    std::span<const double> tolls{};
  };

  // It takes over the parent's plan, the given mixtures, and proposals that are cheap at the given
  // prices. The parent must outlive it.
  Subfleet(ColumnPool& parent, Part part, const Relaxation& relaxation);
  Subfleet(const Subfleet&) = delete;
  Subfleet& operator=(const Subfleet&) = delete;
  ~Subfleet() override = default;

  ColumnPool& pool() { return *pool_; }
  const Part& part() const { return part_; }
  const Relaxation& start() const { return start_; }  // The given one, in its own numbers.

  void follow_plan();  // Takes over the parent's plan, if that is better.
  // Writes its agents' mixtures in the parent's numbers.
  void export_plan(const std::vector<Mixture>& own, std::vector<Mixture>& parents) const;

 private:
  struct Numbers {  // Of one kind's proposals.
    std::vector<int> in_parent;
    std::unordered_map<int, int> own;
    int count = 0;  // With those that the pool has not been given yet.
  };
  struct Derived {  // An agent's part in a cut.
    int limit;      // The cut's number as a limit...
    int source;     // ...and the parent's of the limit that it is on.
    double weight;
  };

  std::vector<Profile> profiles() override;
  bool price(const PriceRequest& request, std::vector<Bid>& bids) override;
  Learned bid_within(int agent, std::vector<Room> rooms, BranchBounds bounds) override;
  std::vector<Interval> admit(int agent, const BranchBounds& bounds) override;
  std::vector<std::vector<Split>> split(std::span<const int> agents,
                                        std::vector<SplitRequest> requests,
                                        std::span<const double> weights) override;
  BranchBound hold(int agent, Hold hold) override;
  bool submit(std::span<const int> agents, std::vector<Mixture> mixtures) override;
  void report_bound(double bound) override;
  std::string report_phase(std::string_view phase) override;
  bool stopped() override;
  std::vector<Program> disclose(std::span<const int> agents,
                                std::vector<BranchBounds> bounds) override;
  std::vector<Learned> learn(std::span<const int> agents, Plan points) override;
  std::vector<double> point(int agent, const Mixture& mixture) override;

  bool stands_alone() const {
    return part_.role == Role::kComponent || part_.role == Role::kDistrict;
  }
  bool keeps_limits(std::span<const int> agents, const std::vector<Mixture>& mixtures) const;
  int local_limit(int parents) const;  // −1 if it is left out.
  std::vector<int> in_parent(std::span<const int> agents) const;
  Mixture in_parent(int agent, Mixture mixture) const;
  BranchBounds in_parent(int agent, const BranchBounds& bounds) const;
  std::span<const double> spread(std::span<const double> values, bool with_tolls);
  std::vector<Term> tolls_in_parent(int agent, std::span<const double> prices,
                                    std::span<const Term> given) const;
  void import_offers(int agent, std::vector<Proposal>& fresh);
  int import(int agent, int parents, std::vector<Proposal>& fresh);
  Mixture import(int agent, Mixture mixture);
  void import(int agent, Learned& learned);
  void import_start(const Relaxation& relaxation);

  ColumnPool& parent_;
  Part part_;
  bool all_limits_;
  std::vector<std::vector<Derived>> derived_;  // By agent.
  std::vector<Numbers> numbers_;               // By kind.
  std::unique_ptr<ColumnPool> pool_;
  Relaxation start_;
  std::vector<Mixture> whole_plan_;  // The parent's, with this part's own. Not for a component.
};

}  // namespace covey::fleet
