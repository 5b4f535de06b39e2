// Every call that the coordinator can make on an agent, and the agent's answer to each.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "risk/scenario/recheck.h"
#include "solve/pricing/bidder.h"
#include "solve/protocol/fields.h"
#include "solve/relaxation/relaxed_agent.h"
#include "solve/restart/restarted_agent.h"

namespace covey::fleet {

// An agent's side of a `solve`.
struct Member {
  // Twins on one rank share this. Those on other ranks get the same calls, and so stay the same.
  struct Desk {
    Desk(const scenario::SampledRows& sampled, const BidderOptions& options)
        : bidder(sampled, options) {}

    Bidder bidder;
    std::unique_ptr<RelaxedAgent> relaxed;
  };

  Bidder& bidder() const { return desk->bidder; }

  const scenario::SampledRows* sampled = nullptr;
  std::shared_ptr<Desk> desk;
  std::vector<double> candidate{}, plan{};
  RestartedAgent* restarted = nullptr;  // Only in a run that starts from an earlier one.
};

// A call goes to several agents. Its fields are the same for all, an `Own` goes with it to each,
// and each sends a `Reply`. Nothing else passes.
namespace call {

struct Nothing {
  void keep(Archive& /*archive*/) {}
};

struct Profile : Nothing {
  static constexpr auto kName = "profile";
  using Own = Nothing;
  static fleet::Profile answer(Member& member, Own /*own*/) { return member.bidder().profile(); }
};

// What the agent should know before it bids. It answers with its profile anew.
struct Prepare : Nothing {
  static constexpr auto kName = "prepare";
  struct Own {
    std::vector<int> limits;  // The others leave it only these ranges of those.
    std::vector<Interval> ranges;
    bool offers = false;
    std::vector<double> steps;  // With offers: see Bidder::make_offers.
    void keep(Archive& archive) {
      archive("limits", limits)("ranges", ranges)("offers", offers)("steps", steps);
    }
  };
  static fleet::Profile answer(Member& member, const Own& own);
};

struct Price {
  static constexpr auto kName = "prices";
  std::vector<double> prices;
  bool with_cost = true;
  Effort effort;
  std::vector<Side> sides;
  void keep(Archive& archive) {
    archive("prices", prices)("with_cost", with_cost)("slack", effort.slack)("thorough",
                                                                             effort.thorough);
    archive("sides", sides);
  }

  struct Own {
    std::vector<Term> tolls;
    BranchBounds bounds;
    std::vector<double> allocation;
    void keep(Archive& archive) {
      archive("tolls", tolls)("bounds", bounds)("allocation", allocation);
    }
  };
  // Absent once the run must stop.
  std::optional<Bid> answer(Member& member, const Own& own) const;
};

struct Within : Nothing {
  static constexpr auto kName = "within";
  struct Own {
    std::vector<Room> rooms;
    BranchBounds bounds;
    void keep(Archive& archive) { archive("rooms", rooms)("bounds", bounds); }
  };
  static Learned answer(Member& member, const Own& own) {
    return member.bidder().bid_within(own.rooms, own.bounds);
  }
};

struct Admit : Nothing {
  static constexpr auto kName = "admit";
  using Own = BranchBounds;
  static std::vector<Interval> answer(Member& member, const Own& bounds) {
    return member.bidder().admit(bounds);
  }
};

struct Split {
  static constexpr auto kName = "split";
  std::vector<double> weights;
  void keep(Archive& archive) { archive("weights", weights); }

  using Own = SplitRequest;
  std::vector<fleet::Split> answer(Member& member, const Own& request) const {
    return member.bidder().book().split(request, weights);
  }
};

struct Hold {
  static constexpr auto kName = "hold";
  int handle = 0;
  void keep(Archive& archive) { archive("handle", handle); }

  using Own = fleet::Hold;
  std::uint8_t answer(Member& member, const Own& hold) const {
    member.bidder().hold(handle, hold);
    return 1;
  }
};

// A stage of the interior point method. Agents of one shape work out their replies side by side.
struct Newton {
  static constexpr auto kName = "newton";
  NewtonRequest request;
  void keep(Archive& archive) { fleet::keep(archive, request); }

  using Own = Nothing;
  std::vector<NewtonReply> answer_together(std::span<Member* const> members,
                                           Workers& workers) const;
};

// Turns a point into proposals: one from the pooled models, or else its own interior point.
struct Learn : Nothing {
  static constexpr auto kName = "learn";
  using Own = std::optional<std::vector<double>>;
  static Learned answer(Member& member, const Own& point) {
    return member.bidder().learn(point ? *point : member.desk->relaxed->point());
  }
};

// The agent rechecks a mixture's point, and holds it as its candidate.
struct Try : Nothing {
  static constexpr auto kName = "recheck";
  using Own = Mixture;
  struct Finding {
    scenario::Usage usage;
    std::string fault;
    void keep(Archive& archive);
  };
  static Finding answer(Member& member, const Own& mixture);
};

// The candidate becomes the agent's plan.
struct Adopt : Nothing {
  static constexpr auto kName = "adopt";
  using Own = Nothing;
  static std::uint8_t answer(Member& member, Own /*own*/) {
    member.plan = std::move(member.candidate);
    return 1;
  }
};

// Whether the agent has no point at all.
struct Empty : Nothing {
  static constexpr auto kName = "empty";
  using Own = Nothing;
  static std::uint8_t answer(Member& member, Own /*own*/);
};

// Why it has none.
struct Explain : Nothing {
  static constexpr auto kName = "explain";
  using Own = Nothing;
  static std::string answer(Member& member, Own /*own*/);
};

// The next four are for a run that starts from an earlier one. First the agent proposes those of
// its old points that still hold, and says what its old plan would use.
struct Recall : Nothing {
  static constexpr auto kName = "recall";
  using Own = Nothing;
  static Position answer(Member& member, Own /*own*/) {
    return member.restarted->recall(member.bidder());
  }
};

// A bid with nothing but the bound of the agent's linear relaxation.
struct Relax {
  static constexpr auto kName = "relax";
  std::vector<double> prices;
  void keep(Archive& archive) { archive("prices", prices); }

  using Own = Nothing;
  Bid answer(Member& member, Own /*own*/) const {
    return member.restarted->bound(member.bidder(), prices);
  }
};

struct Allocate : Nothing {
  static constexpr auto kName = "allocate";
  using Own = std::vector<Allocation>;
  static Position answer(Member& member, const Own& allocations) {
    return member.restarted->fit(member.bidder(), allocations);
  }
};

// The agent keeps its plan, and the points of these proposals, for the next run.
struct Remember : Nothing {
  static constexpr auto kName = "remember";
  using Own = std::vector<int>;
  static std::uint8_t answer(Member& member, const Own& proposals) {
    member.restarted->remember(member.bidder(), member.plan, proposals);
    return 1;
  }
};

// The last two are for pooling alone.
struct Disclose : Nothing {
  static constexpr auto kName = "model";
  using Own = BranchBounds;
  static Program answer(Member& member, const Own& bounds) {
    return member.bidder().narrowed(bounds);
  }
};

struct Point : Nothing {
  static constexpr auto kName = "point";
  using Own = Mixture;
  static std::vector<double> answer(Member& member, const Own& mixture) {
    return member.bidder().book().mix(mixture);
  }
};

using Any = std::variant<Profile, Prepare, Price, Within, Admit, Split, Hold, Newton, Learn, Try,
                         Adopt, Empty, Explain, Recall, Relax, Allocate, Remember, Disclose, Point>;

template <class Call>
struct ReplyTo {
  using Type = decltype(std::declval<Call>().answer(std::declval<Member&>(), {}));
};
template <>
struct ReplyTo<Newton> {
  using Type = NewtonReply;
};
template <class Call>
using Reply = ReplyTo<Call>::Type;

}  // namespace call
}  // namespace covey::fleet
