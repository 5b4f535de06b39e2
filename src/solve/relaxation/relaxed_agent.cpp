#include "solve/relaxation/relaxed_agent.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "solve/relaxation/interior_rounding.h"

namespace covey::fleet {
namespace {

using Stage = NewtonRequest::Stage;

constexpr std::size_t kLeastPack = 4;  // Fewer agents are quicker one by one.

}  // namespace

NewtonReply RelaxedAgent::start(const NewtonRequest& request) {
  block_.reset();
  pack_.reset();
  postsolve_ = {};
  const bool reduce = !held_.empty();
  moved_ = !reduce;
  if (reduce) {
    reduced_ = program_;
    for (std::size_t k = 0; k < held_.size(); ++k) {
      if (program_.integer[k] != 0) reduced_.lower[k] = reduced_.upper[k] = held_[k];
    }
    postsolve_ = presolve(reduced_, {});
  }
  NewtonReply reply;
  block_ = start_block(reduce ? reduced_ : program_, request, reply);
  shape_ = block_ ? find_shape(block_->scaled()) : std::vector<int>{};
  return reply;
}

void RelaxedAgent::form_packs(std::span<RelaxedAgent* const> agents, Workers& workers) {
  std::vector<std::vector<RelaxedAgent*>> groups;
  std::unordered_map<std::string_view, std::size_t> open;  // By shape, the group that has room.
  for (RelaxedAgent* agent : agents) {
    if (agent->shape_.empty()) continue;
    const std::span<const std::byte> bytes = std::as_bytes(std::span(agent->shape_));
    const auto [place, added] =
        open.try_emplace({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (added || groups[place->second].size() == kLanes) {
      place->second = groups.size();
      groups.emplace_back();
    }
    groups[place->second].push_back(agent);
  }
  // Few agents are better spread over the threads.
  const bool many = std::ssize(agents) >= kLanes * workers.count();
  workers.for_each(groups.size(), [&](std::size_t g, int) {
    std::vector<const Block<double>*> blocks;
    for (RelaxedAgent* agent : groups[g]) {
      agent->shape_ = std::vector<int>();
      blocks.push_back(agent->block_.get());
    }
    if (!many || blocks.size() < kLeastPack) return;
    const auto pack =
        std::make_shared<Pack>(Pack{join_blocks(blocks), std::vector<NewtonReply*>(blocks.size())});
    for (int lane = 0; RelaxedAgent* agent : groups[g]) {
      agent->block_.reset();
      agent->pack_ = pack;
      agent->lane_ = lane++;
    }
  });
}

std::vector<NewtonReply> RelaxedAgent::answer(const NewtonRequest& request,
                                              std::span<RelaxedAgent* const> agents,
                                              Workers& workers) {
  std::vector<NewtonReply> replies(agents.size());
  if (request.stage == Stage::kFactor) form_packs(agents, workers);
  std::vector<std::size_t> working;  // In a step, the first of a pack works for all of it.
  for (std::size_t k = 0; k < agents.size(); ++k) {
    const RelaxedAgent& agent = *agents[k];
    const bool packed = agent.pack_ && request.is_step();
    if (packed) agent.pack_->replies[agent.lane_] = &replies[k];
    if (!packed || agent.lane_ == 0) working.push_back(k);
  }
  workers.for_each(working.size(), [&](std::size_t k, int) {
    agents[working[k]]->answer(request, replies[working[k]]);
  });
  return replies;
}

void RelaxedAgent::answer(const NewtonRequest& request, NewtonReply& reply) {
  if ((request.is_step() && !block_ && !pack_) || (options_.stop && options_.stop())) {
    reply.work = kInfinity;
    if (!pack_ || !request.is_step()) return;
    for (NewtonReply* other : pack_->replies) other->work = kInfinity;
  } else if (!request.is_step()) {
    reply = request.stage == Stage::kStart ? start(request) : measure_or_round(request);
  } else if (pack_) {
    pack_->block->answer(request, pack_->replies, options_.stop);
  } else {
    block_->answer(request, std::array{&reply}, options_.stop);
  }
}

NewtonReply RelaxedAgent::measure_or_round(const NewtonRequest& request) {
  NewtonReply reply{.work = 50.0 * static_cast<double>(program_.rows.terms.size())};
  if (request.stage == Stage::kReopen) {
    held_.clear();
    return {};
  }
  if (std::exchange(moved_, false) || free_.empty()) free_ = point();
  std::vector<double> x = free_;
  if (request.stage == Stage::kMeasure) {
    reply.doubt = measure_doubt(program_, x);
  } else if (round_interior(program_, request.threshold, &options_, x)) {
    held_ = std::move(x);
  } else {
    reply.work = kInfinity;
  }
  return reply;
}

std::vector<double> RelaxedAgent::point() const {
  if (pack_) return postsolve_.restore(pack_->block->point(lane_));
  return block_ ? postsolve_.restore(block_->point()) : std::vector<double>(program_.variables());
}

}  // namespace covey::fleet
