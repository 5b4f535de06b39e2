#include "covey/device.h"

#include "base/option.h"
#include "track/device/wire.h"
#include "track/state/state_envelope.h"
#include "track/transport/session.h"

namespace covey {
namespace {

// A real network is never taken to be better than this.
constexpr double kLeastLoss = 0.5;
constexpr int kLeastDelay = 1;

constexpr std::size_t kMostNeighbours = 10'000;

network::Site::Device find_place(const TrackingProblem& problem, const DeviceOptions& device) {
  const int listed = network::count_agents(problem);
  require(device.agent >= 0 && (listed == 1 || device.agent < listed), "agent", device.agent,
          "the number of one of the problem's agents, from 0");
  require(device.agents == 0 || device.agents == listed ||
              (listed == 1 && device.agents > 0 && device.agents <= 100'000'000),
          "agents", device.agents, "0, or for a problem with one agent, the size of its fleet");
  return {device.agent, device.agents > 0 ? device.agents : listed, !device.fleet.empty()};
}

TrackingProblem with_faults(TrackingProblem problem) {
  Faults& faults = problem.faults ? *problem.faults : problem.faults.emplace();
  network::check_faults(faults);
  faults.loss = std::max(faults.loss, kLeastLoss);
  faults.delay = std::max(faults.delay, kLeastDelay);
  return problem;
}

}  // namespace

struct Device::State {
  State(TrackingProblem given, const TrackOptions& options, const DeviceOptions& device)
      : agent(device.agent),
        problem(with_faults(std::move(given))),
        session(problem, options, {workers, {}, find_place(problem, device)}),
        envelope(network::StateEnvelope::Of::kDevice, problem, options, session.run()),
        kind(session.run().kinds()[session.seat(agent).kind]),
        links(*kind.block->links()) {
    Archive out;
    out.put("", device.fleet).put("", session.run().fingerprint());
    for (std::size_t k = 0; k < kind.costs.aggregate_sizes.size(); ++k) {
      out.put("", kind.costs.kind.aggregates[k].name);
      out.put("", static_cast<std::uint64_t>(kind.costs.aggregate_sizes[k]));
    }
    identity = checksum(out.bytes(),
                        device.fleet.empty() ? network::Identity(problem, options).hash() : 0);
  }

  int agent;
  TrackingProblem problem;
  Workers workers;
  network::Session session;
  network::StateEnvelope envelope;
  network::Kind& kind;
  tracking::Links& links;
  std::uint64_t identity = 0;
};

Device::Device(TrackingProblem problem, const TrackOptions& options, const DeviceOptions& device)
    : state_(std::make_unique<State>(std::move(problem), options, device)) {}

Device::Device(TrackingProblem problem, const TrackOptions& options, const DeviceOptions& device,
               std::span<const std::uint8_t> saved)
    : Device(std::move(problem), options, device) {
  state_->envelope.open(saved, "",
                        [&](Archive& in, int format) { state_->session.keep(in, format); });
}

Device::~Device() = default;
Device::Device(Device&&) noexcept = default;
Device& Device::operator=(Device&&) noexcept = default;

// One that has diverged falls silent, and so leaves the fleet.
std::vector<Packet> Device::outgoing() const {
  std::vector<Packet> packets;
  for (std::size_t e = 0; !state_->session.run().diverged() && e < state_->links.first(1); ++e) {
    const tracking::Links::Link& link = state_->links.link(e);
    device::Message message{state_->identity, state_->agent, link.neighbour,
                            state_->session.run().rounds_taken(), link.weight};
    message.values.resize(state_->session.run().message_format().width);
    state_->kind.block->compose(0, e, message.values);
    packets.push_back({link.neighbour, device::encode(std::move(message))});
  }
  return packets;
}

Receipt Device::receive(std::span<const std::uint8_t> bytes) {
  using enum Receipt::Verdict;
  device::Message message;
  const auto judge = [&] {
    if (const auto verdict = device::decode(bytes, message); verdict != kAccepted) return verdict;
    if (message.identity != state_->identity || message.receiver != state_->agent) return kForeign;
    if (message.values.size() != state_->session.run().message_format().width) return kDamaged;
    const std::optional<std::size_t> link = state_->links.find(0, message.sender);
    if (!link) return kStranger;
    const bool news = state_->links.hear(*link, message.round, message.weight, message.values);
    return news ? kAccepted : kStale;
  };
  return {judge(), message.sender, message.round};
}

void Device::advance(std::span<const Rating> ratings, std::span<const ParameterValue> parameters) {
  state_->session.advance(ratings, parameters);
}

int Device::step() const { return state_->session.run().steps_taken(); }
bool Device::running() const { return state_->session.running(); }
std::vector<double> Device::decision() const { return state_->session.decision(state_->agent); }
const std::vector<Question>& Device::questions() const { return state_->session.questions(); }

std::vector<double> Device::aggregate() const {
  const double* trackers = state_->kind.block->lanes({0, 1}).s;
  return {trackers, trackers + state_->kind.costs.m};
}

std::vector<int> Device::neighbours() const {
  std::vector<int> agents(state_->links.first(1));
  for (std::size_t e = 0; e < agents.size(); ++e) agents[e] = state_->links.link(e).neighbour;
  return agents;
}

void Device::connect(int agent) {
  require(agent >= 0 && agent != state_->agent, "the neighbour", agent, "another agent's number");
  if (state_->links.first(1) >= kMostNeighbours && !state_->links.find(0, agent))
    fail("", "a device has at most {} neighbours. Disconnect one.", kMostNeighbours);
  state_->links.connect(0, agent, state_->session.run().stepping().halved ? 0.5 : 1);
}

void Device::disconnect(int agent) { state_->links.disconnect(0, agent); }

Bytes Device::save() const {
  return state_->envelope.close(
      step(), [&](Archive& out, int format) { state_->session.keep(out, format); });
}

TrackSummary Device::summary() const { return state_->session.summary(); }

}  // namespace covey
