// Every call that the coordinator can make on an agent, and the agent's answer to each.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/model_archive.h"
#include "risk/scenario/recheck.h"
#include "solve/central.h"
#include "solve/pricing/bidder.h"

namespace covey::fleet {

// An agent's side of a `solve`.
struct Member {
  std::unique_ptr<fleet::Bidder> bidder;
  std::vector<double> candidate{}, plan{};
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
  static fleet::Profile answer(Member& member, Own /*own*/) { return member.bidder->profile(); }
};

struct Price {
  static constexpr auto kName = "prices";
  std::vector<double> prices;
  bool with_cost = true;
  std::vector<fleet::Side> sides;
  void keep(Archive& archive) { archive("prices", prices)("with_cost", with_cost)("sides", sides); }

  struct Own {
    std::vector<double> numbers;  // Its own prices; or with sides, its allocation.
    std::vector<fleet::BranchBound> cuts;
    void keep(Archive& archive) { archive("numbers", numbers)("cuts", cuts); }
  };
  // Absent once the run must stop.
  std::optional<fleet::Bid> answer(Member& member, const Own& own) const;
};

// Which of the agent's proposals lie within the cuts.
struct Admit : Nothing {
  static constexpr auto kName = "admit";
  using Own = std::vector<fleet::BranchBound>;
  static std::vector<std::uint8_t> answer(Member& member, const Own& cuts);
};

struct Split {
  static constexpr auto kName = "split";
  bool even = false;
  void keep(Archive& archive) { archive("even", even); }

  using Own = fleet::Mixture;
  std::optional<fleet::Split> answer(Member& member, const Own& mixture) const {
    return member.bidder->split(mixture, even);
  }
};

// The agent rechecks a point, and holds it as its candidate.
struct Try : Nothing {
  static constexpr auto kName = "recheck";
  struct Own {
    fleet::Mixture mixture;
    std::optional<std::vector<double>> point;  // In its place, after pooling.
    void keep(Archive& archive) { archive("mixture", mixture)("point", point); }
  };
  struct Finding {
    scenario::Usage usage;
    std::string fault;
    void keep(Archive& archive);
  };
  static Finding answer(Member& member, const Own& own);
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

// The last two are for pooling alone.
struct Disclose : Nothing {
  static constexpr auto kName = "model";
  using Own = Nothing;
  static fleet::Disclosure answer(Member& member, Own /*own*/) {
    return {member.bidder->model(), member.bidder->sampled().agent().shares, member.plan};
  }
};

// Whether the point breaks a sample, which then joins the model.
struct Confront : Nothing {
  static constexpr auto kName = "broken samples";
  using Own = std::vector<double>;
  static std::uint8_t answer(Member& member, const Own& point) {
    return member.bidder->add_broken_samples(point) ? 1 : 0;
  }
};

using Any =
    std::variant<Profile, Price, Admit, Split, Try, Adopt, Empty, Explain, Disclose, Confront>;

template <class Call>
using Reply = decltype(std::declval<Call>().answer(std::declval<Member&>(), {}));

}  // namespace call
}  // namespace covey::fleet

namespace covey::fleet {

void keep(Archive& archive, Profile::Use& use);
void keep(Archive& archive, Profile& profile);
void keep(Archive& archive, Proposal& proposal);
void keep(Archive& archive, BranchBound& cut);
void keep(Archive& archive, Side& side);
void keep(Archive& archive, Bid& bid);
void keep(Archive& archive, Split& split);
void keep(Archive& archive, Disclosure& disclosure);

}  // namespace covey::fleet
