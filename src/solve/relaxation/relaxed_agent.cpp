#include "solve/relaxation/relaxed_agent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "solve/presolve/propagator.h"

namespace covey::fleet {
namespace {

using Stage = NewtonRequest::Stage;

constexpr double kLeastDoubt = 0.02;  // A smaller fraction is the interior method's, not the LP's.
constexpr double kLeastExcess = 1e-4;
constexpr std::size_t kLeastPack = 4;  // Fewer agents are quicker one by one.

struct Rounding {
  int variable;
  double first, second;  // The value to try, and the one to take if that is refuted.
  double rank;           // The least goes first.
  double doubt;
};

// An integer that costs nothing, is in no limit and can be rounded within its rows is in no doubt,
// and is left until last. The others go up first, the largest fraction leading, and then down.
std::vector<Rounding> plan_rounding(const Program& program, std::span<const double> x,
                                    double threshold) {
  const SparseRows columns = program.rows.transposed(program.variables());
  std::vector<double> activities(program.rows.size());
  for (int row = 0; row < program.rows.size(); ++row) activities[row] = dot(program.rows[row], x);
  std::vector<bool> shared(x.size());
  for (const Term term : program.uses.terms) shared[term.index] = true;
  const auto excess = [&](int k, double value) {
    double worst = -kInfinity;
    for (const auto [row, a] : columns[k]) {
      const double activity = activities[row] + a * (value - x[k]);
      worst =
          std::max({worst, activity - program.row_upper[row], program.row_lower[row] - activity});
    }
    return worst;
  };
  std::vector<Rounding> roundings;
  for (int k = 0; k < program.variables(); ++k) {
    if (program.integer[k] == 0) continue;
    const double down =
        std::max(program.lower[k], std::min(std::floor(x[k]), program.upper[k] - 1));
    const double part = x[k] - down;
    const double doubt = std::min(part, 1 - part);
    if (program.cost[k] == 0 && program.square(k) == 0 && !shared[k] && doubt > kLeastExcess) {
      const double above = excess(k, down + 1);
      const double below = excess(k, down);
      if (std::min(above, below) < kLeastExcess) {
        const double first = above < below ? down + 1 : down;
        roundings.push_back({k, first, 2 * down + 1 - first, 10, 0});
        continue;
      }
    }
    const bool up = part > threshold;
    roundings.push_back({k, up ? down + 1 : down, up ? down : down + 1,
                         (shared[k] ? 0 : 4) + (up ? 1 - part : 2 + part),
                         doubt > kLeastDoubt ? doubt : 0});
  }
  std::ranges::stable_sort(roundings, {}, &Rounding::rank);
  return roundings;
}

// Sets the integers of x to values that the rows seem to allow. False if there are none.
bool round(const Program& program, const PricerOptions& options, double threshold,
           std::vector<double>& x) {
  const std::vector<Rounding> roundings = plan_rounding(program, x, threshold);
  Propagator ranges(program);
  const bool rounded = std::ranges::all_of(roundings, [&](const Rounding& rounding) {
    const int k = rounding.variable;
    const auto fix = [&](double value) {
      return ranges.fix(k, x[k] = std::clamp(value, ranges.lower()[k], ranges.upper()[k]));
    };
    return fix(rounding.first) || fix(rounding.second);
  });
  if (rounded) return true;
  // At a dead end, the point that keeps most of the first choices.
  std::vector<double> cost(x.size());
  for (const Rounding& rounding : roundings)
    cost[rounding.variable] = (rounding.second - rounding.first) * (1 - rounding.doubt);
  const Question question{cost, program.lower, program.upper, {.thorough = false}};
  return make_pricer(program, options)->minimize(question, x).found;
}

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
    pack_->block->answer(request, pack_->replies);
  } else {
    block_->answer(request, std::array{&reply});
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
    for (const Rounding& rounding : plan_rounding(program_, x, 0.5)) reply.doubt += rounding.doubt;
  } else if (round(program_, options_, request.threshold, x)) {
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
