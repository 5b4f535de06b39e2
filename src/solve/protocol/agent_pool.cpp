#include "solve/protocol/agent_pool.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace covey::fleet {

AgentPool::AgentPool(const Fleet& fleet, const SolveOptions& options, Communicator communicator)
    : options_(options),
      communicator_(std::move(communicator)),
      deadline_(options.time_limit),
      threads_(options.threads),
      evidence_(fleet, threads_, communicator_),
      certificate_(evidence_.certify(fleet.certificate)),
      // A large fleet cannot afford a large diagram for each agent.
      bidding_{{std::clamp<std::size_t>(400'000'000 / communicator_.agents(), 40'000, 4'000'000),
                [this] { return stopped(); }},
               fleet.certificate.tolerance,
               fleet.limits},
      everyone_(communicator_.agents()),
      places_(communicator_.agents()),
      members_(fleet.agents.size()) {
  bool maximizes = !fleet.agents.empty() && fleet.agents[0].model.sense == Sense::kMaximize;
  communicator_.reduce("maximizes", maximizes, [](bool& own, bool other) { own = own || other; });
  sign_ = maximizes ? -1 : 1;
  std::iota(everyone_.begin(), everyone_.end(), 0);
  for (int place = 0; const int agent : communicator_.own()) places_[agent] = place++;
  threads_.for_each(members_.size(), [&](std::size_t i, int) {
    members_[i].sampled = &evidence_.sampled(i);
    members_[i].desk = std::make_shared<Member::Desk>(evidence_.sampled(i), bidding_);
  });
  std::unordered_map<std::uint64_t, const Member*> firsts(shares_desks() ? members_.size() : 0);
  for (Member& member : members_) {
    if (const std::uint64_t fingerprint = member.bidder().fingerprint();
        fingerprint != 0 && shares_desks())
      member.desk = firsts.try_emplace(fingerprint, &member).first->second->desk;
  }
}

bool AgentPool::shares_desks() const {
  return options_.method == SolveMethod::kDefault || options_.method == SolveMethod::kCentral;
}

Plan AgentPool::take_plan() {
  Plan plan;
  plan.reserve(members_.size());
  for (Member& member : members_) plan.push_back(std::move(member.plan));
  return plan;
}

void AgentPool::dismiss(Next next) {
  for (int rank = 1; rank < communicator_.size(); ++rank)
    communicator_.link().send(rank, pack(next));
}

template <std::size_t Index>
Bytes AgentPool::answer_request(std::size_t index, Archive& request) {
  if constexpr (Index == std::variant_size_v<call::Any>) {
    throw Malformed();
  } else {
    if (index != Index) return answer_request<Index + 1>(index, request);
    using Call = std::variant_alternative_t<Index, call::Any>;
    Call call;
    Batch<Call> batch;
    request("", call)("", batch);
    return pack(answer(call, batch.agents, batch.own));
  }
}

AgentPool::Next AgentPool::serve() {
  while (true) {
    const Bytes bytes = communicator_.link().receive(0);
    Archive request(bytes);
    std::int32_t index = 0;
    request("", index);
    if (index < 0) return static_cast<Next>(index);
    double left = 0;
    request("", left);
    deadline_ = watch_.seconds() + left;
    communicator_.link().send(0, answer_request(index, request));
  }
}

bool AgentPool::stopped() {
  if (interrupted() || (deadline_ < kInfinity && seconds_left() <= 0)) halted_ = true;
  return halted_;
}

void AgentPool::halt() {
  interrupted_ = !stopped();
  halted_ = true;
}

bool AgentPool::interrupted() const {
  return interrupted_ || (options_.interrupt != nullptr && *options_.interrupt);
}

}  // namespace covey::fleet
