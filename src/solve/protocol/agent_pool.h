#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <map>
#include <vector>

#include "base/threads.h"
#include "covey/solve.h"
#include "risk/scenario/evidence.h"
#include "solve/protocol/calls.h"

namespace covey::fleet {

// The agents of one rank in a `solve`, on threads. The leader's crew passes the coordinator's calls
// on to the others, with one message each way for each rank that is concerned.
class AgentPool {
 public:
  // The fleet has this rank's agents. It and the options must outlive this.
  AgentPool(const Fleet& fleet, const SolveOptions& options, Communicator communicator);

  Communicator& communicator() { return communicator_; }
  const Certificate& certificate() const { return certificate_; }  // On the leader.
  // What a plan must keep: the fleet's limits, less any reserves for their uncertainty.
  const std::vector<Limit>& limits() const { return evidence_.limits(); }
  // Whether twins share their state. The published methods have each agent on its own.
  bool shares_desks() const;
  double sign() const { return sign_; }  // −1 if the fleet maximizes.
  Plan take_plan();                      // Of this rank's agents, as last adopted.
  Member& member(int agent) { return members_[places_[agent]]; }  // One of this rank's.

  // For the leader. `own` is empty, or has an item for each of the agents.
  template <class Call>
  std::vector<call::Reply<Call>> ask(const Call& call, std::span<const int> agents,
                                     std::vector<typename Call::Own> own = {});
  template <class Call>
  std::vector<call::Reply<Call>> ask_all(const Call& call,
                                         std::vector<typename Call::Own> own = {}) {
    return ask(call, everyone_, std::move(own));
  }

  // What the other ranks do once the calls end.
  enum class Next : std::int32_t { kFinish = -1, kRelax = -2 };
  void dismiss(Next next);
  Next serve();  // For those ranks: answers calls until dismissed.

  bool stopped();
  // For when another rank has stopped: by a signal of its own, unless the time is up.
  void halt();
  bool halted() const { return halted_; }  // Whether stopped() has ever said so.
  bool interrupted() const;
  double seconds() const { return watch_.seconds(); }
  double seconds_left() const { return deadline_ - watch_.seconds(); }

 private:
  template <class Call>
  struct Batch {
    std::vector<int> agents;
    std::vector<typename Call::Own> own;
    void keep(Archive& archive) { archive("agents", agents)("own", own); }
  };

  template <class Call>
  std::vector<call::Reply<Call>> answer(const Call& call, std::span<const int> agents,
                                        const std::vector<typename Call::Own>& own);
  template <class Call>
  std::vector<call::Reply<Call>> relay(const Call& call, std::span<const int> agents,
                                       std::vector<typename Call::Own> own);
  template <std::size_t Index = 0>
  Bytes answer_request(std::size_t index, Archive& request);

  const SolveOptions& options_;
  Communicator communicator_;
  Stopwatch watch_;
  double deadline_;
  Threads threads_;
  scenario::Evidence evidence_;
  Certificate certificate_;
  double sign_ = 1;
  std::atomic<bool> halted_ = false;
  bool interrupted_ = false;
  BidderOptions bidding_;
  std::vector<int> everyone_;
  std::vector<int> places_;  // By an own agent's number, its place among the members.
  std::vector<Member> members_;
};

template <class Call>
std::vector<call::Reply<Call>> AgentPool::answer(const Call& call, std::span<const int> agents,
                                                 const std::vector<typename Call::Own>& own) {
  if constexpr (std::same_as<Call, call::Newton>) {
    std::vector<Member*> members(agents.size());
    std::ranges::transform(agents, members.begin(), [&](int agent) { return &member(agent); });
    return call.answer_together(members, threads_);
  } else {
    const typename Call::Own none{};
    std::vector<call::Reply<Call>> replies(agents.size());
    threads_.for_each(agents.size(), [&](std::size_t k, int) {
      replies[k] = call.answer(member(agents[k]), own.empty() ? none : own[k]);
    });
    return replies;
  }
}

template <class Call>
std::vector<call::Reply<Call>> AgentPool::relay(const Call& call, std::span<const int> agents,
                                                std::vector<typename Call::Own> own) {
  std::vector<Batch<Call>> batches(communicator_.size());
  for (std::size_t k = 0; k < agents.size(); ++k) {
    Batch<Call>& batch = batches[communicator_.rank_of(agents[k])];
    batch.agents.push_back(agents[k]);
    if (!own.empty()) batch.own.push_back(std::move(own[k]));
  }
  const auto index = static_cast<std::int32_t>(call::Any(std::in_place_type<Call>).index());
  for (int rank = 1; rank < communicator_.size(); ++rank) {
    if (batches[rank].agents.empty()) continue;
    Archive request;
    request.put("", index).put("", seconds_left()).put("", call).put("", batches[rank]);
    communicator_.link().send(rank, std::move(request.bytes()));
  }
  using Replies = std::vector<call::Reply<Call>>;
  std::vector<Replies> parts(communicator_.size());
  parts[0] = answer(call, batches[0].agents, batches[0].own);
  for (int rank = 1; rank < communicator_.size(); ++rank) {
    if (!batches[rank].agents.empty())
      parts[rank] = unpack<Replies>(communicator_.link().receive(rank));
  }
  Replies replies;
  replies.reserve(agents.size());
  std::vector<std::size_t> taken(communicator_.size());
  for (const int agent : agents) {
    const int rank = communicator_.rank_of(agent);
    replies.push_back(std::move(parts[rank].at(taken[rank]++)));
  }
  return replies;
}

template <class Call>
std::vector<call::Reply<Call>> AgentPool::ask(const Call& call, std::span<const int> agents,
                                              std::vector<typename Call::Own> own) {
  if (communicator_.logs()) {
    communicator_.log(Communicator::kCoordinator, "agents", Call::kName, call);
    for (std::size_t k = 0; k < own.size(); ++k)
      communicator_.log(Communicator::kCoordinator, communicator_.name(agents[k]), Call::kName,
                        own[k]);
  }
  auto replies =
      communicator_.size() == 1 ? answer(call, agents, own) : relay(call, agents, std::move(own));
  for (std::size_t k = 0; communicator_.logs() && k < agents.size(); ++k)
    communicator_.log(communicator_.name(agents[k]), Communicator::kCoordinator, Call::kName,
                      replies[k]);
  return replies;
}

}  // namespace covey::fleet
