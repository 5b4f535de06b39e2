// One agent of a tracking problem, on its own machine. It takes and returns bytes, so any transport
// will do, and messages may be lost, repeated, late or out of order. See docs/devices.md.
// Link covey::device, which needs no solver, file reader, threads or MPI.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "covey/track.h"

namespace covey {

struct DeviceOptions {
  // Its number. It uses only this agent's row, set and history; or if the problem has just one
  // agent, that one's.
  int agent = 0;
  // How many agents the problem's network joins. 0: as many as the problem has. A device with a
  // higher number starts with no neighbours.
  int agents = 0;
  // Devices accept each other's messages only if they have the same aggregates and the same name;
  // or with no name, the same formulas, settings and seed.
  std::string fleet{};
};

struct Packet {
  int to = 0;
  Bytes bytes;
};

struct Receipt {
  enum class Verdict {
    kAccepted,
    kStale,     // A copy, or older than one that has come. No harm is done.
    kDamaged,   // Cut short, altered, or not covey's.
    kVersion,   // In a format that this covey does not read.
    kForeign,   // Of another fleet, or for another agent.
    kStranger,  // From an agent that is no neighbour; see connect().
  };

  Verdict verdict = Verdict::kDamaged;
  int sender = -1;  // With the round, −1 if it could not be read.
  int round = -1;
};

// Each round: send outgoing(), receive() whatever has come, then advance(). A step has the options'
// `rounds`. It throws InputError.
class Device {
 public:
  // Of the options it uses the steps, rounds, seed, method, step sizes and `on_message`.
  Device(TrackingProblem problem, const TrackOptions& options, const DeviceOptions& device);
  // Goes on from what save() gave, for the same problem and options.
  Device(TrackingProblem problem, const TrackOptions& options, const DeviceOptions& device,
         std::span<const std::uint8_t> saved);
  ~Device();
  Device(Device&&) noexcept;
  Device& operator=(Device&&) noexcept;

  // One for each neighbour. They may be sent more than once.
  std::vector<Packet> outgoing() const;
  // It never throws, and only an accepted message changes anything.
  Receipt receive(std::span<const std::uint8_t> bytes);
  // As Tracker's, for this agent alone.
  void advance(std::span<const Rating> ratings = {},
               std::span<const ParameterValue> parameters = {});

  int step() const;
  bool running() const;
  std::vector<double> decision() const;
  std::vector<double> aggregate() const;  // Its estimate of the fleet's.
  const std::vector<Question>& questions() const;

  // A link carries flow once both ends have it. One that falls silent needs no disconnect().
  std::vector<int> neighbours() const;
  void connect(int agent);
  void disconnect(int agent);

  // All its state, the learner's ratings included.
  Bytes save() const;
  TrackSummary summary() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace covey
