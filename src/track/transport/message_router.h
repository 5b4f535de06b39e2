#pragma once

#include <vector>

#include "base/communicator.h"
#include "track/transport/fault_simulator.h"
#include "track/transport/kind.h"

namespace covey::network {

// Carries each round's messages to the blocks: within the process, and as one message to each
// neighbouring rank. With faults they may be lost, repeated or late. All must outlive it.
class MessageRouter {
 public:
  struct Format {
    std::size_t width;    // Numbers in a message.
    bool by_link;         // Whether the blocks have links, as they must with faults.
    bool stored = false;  // Whether each message is the start of its link's own values.
  };
  // `faults` is null for a perfect network.
  MessageRouter(const Kinds& kinds, const Graph& graph, const Communicator& communicator,
                const FaultSimulator* faults, Format format);

  void deliver(int round);
  // Without links.
  tracking::Messages inbox(std::size_t kind) const { return inboxes_[kind]; }

  void keep(Archive& archive);         // The messages still on their way.
  static void skip(Archive& archive);  // Reads those, and loses them.

 private:
  // A sender and, with links, its receiver.
  using Key = std::pair<int, int>;
  // Where a message is: with an agent here, or in what a route has brought.
  struct Source {
    std::int32_t route = -1;
    Seat seat{};
    std::size_t index = 0;  // Of the sender's link, or among the route's messages.
  };
  struct Route {
    int rank = 0;
    std::vector<Source> outgoing{};
    std::vector<Key> incoming{};  // In increasing order, which is the other rank's `outgoing`.
    std::vector<double> brought{};
  };
  struct Parcel {
    std::int32_t due = 0, round = 0;
    std::int32_t sender = 0, receiver = 0;
    std::vector<double> values;
    void keep(Archive& archive);
  };

  Key key(int sender, int receiver) const { return {sender, by_link_ ? receiver : -1}; }
  std::vector<int> neighbours(const Kind& kind, std::size_t lane) const;
  std::uint64_t hash_links() const;
  void find_routes();
  void find_sources();
  Source locate(Key key) const;
  std::span<const double> fetch(const Source& source);
  void exchange();
  void gather(std::size_t kind);
  void copy_all(std::size_t kind);
  void expose(std::size_t kind, int round);

  const Kinds& kinds_;
  const Graph& graph_;
  const Communicator& communicator_;
  const FaultSimulator* fault_simulator_;
  std::size_t width_;
  bool by_link_, stored_;
  std::uint64_t links_hash_ = 0;
  std::vector<Route> routes_;  // By rank.
  // For each kind: its block's outsiders, or its links.
  std::vector<std::vector<Source>> wanted_;
  std::vector<std::vector<const double*>> places_;  // In its place, for stored messages.
  std::vector<std::vector<double>> gathered_;
  std::vector<tracking::Messages> inboxes_;
  std::vector<Parcel> late_;
  std::vector<double> message_;
};

}  // namespace covey::network
