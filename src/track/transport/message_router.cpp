#include "track/transport/message_router.h"

#include <algorithm>
#include <map>

namespace covey::network {

MessageRouter::MessageRouter(const Kinds& kinds, const Graph& graph,
                             const Communicator& communicator, const FaultSimulator* faults,
                             Format format)
    : kinds_(kinds),
      graph_(graph),
      communicator_(communicator),
      fault_simulator_(faults),
      width_(format.width),
      by_link_(format.by_link),
      wanted_(kinds.size()),
      gathered_(kinds.size()),
      inboxes_(kinds.size()),
      message_(width_) {
  if (communicator.size() > 1) find_routes(graph);
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    if (!kinds[k].block) continue;
    if (!by_link_) {
      for (const int sender : kinds[k].block->outsiders())
        wanted_[k].push_back(locate({sender, -1}));
      continue;
    }
    for (const int receiver : kinds[k].costs.roll.numbers) {
      for (const int sender : graph.neighbours(receiver))
        wanted_[k].push_back(locate({sender, receiver}));
    }
  }
}

void MessageRouter::find_routes(const Graph& graph) {
  std::map<int, std::vector<Key>> crossing;  // By the other end's rank: own agent, other agent.
  for (const Kind& kind : kinds_) {
    for (const int i : kind.costs.roll.numbers) {
      for (const int j : graph.neighbours(i)) {
        if (communicator_.rank_of(j) != communicator_.rank())
          crossing[communicator_.rank_of(j)].emplace_back(i, j);
      }
    }
  }
  const auto tidy = [](std::vector<Key>& keys) {
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
  };
  for (const auto& [rank, edges] : crossing) {
    Route& route = routes_.emplace_back(rank);
    std::vector<Key> outgoing;
    for (const auto& [own, other] : edges) {
      outgoing.push_back(key(own, other));
      route.incoming.push_back(key(other, own));
    }
    tidy(outgoing);
    tidy(route.incoming);
    for (const Key& sent : outgoing) route.outgoing.push_back(locate(sent));
  }
}

MessageRouter::Source MessageRouter::locate(Key key) const {
  const auto [sender, receiver] = key;
  if (const std::optional<Seat> seat = find_seat(kinds_, sender)) {
    const tracking::Links* links = kinds_[seat->kind].block->links();
    return {-1, *seat, links ? links->find(seat->lane, receiver).value_or(0) : 0};
  }
  const auto route =
      std::ranges::lower_bound(routes_, communicator_.rank_of(sender), {}, &Route::rank);
  const std::size_t index =
      std::ranges::lower_bound(route->incoming, key) - route->incoming.begin();
  return {static_cast<std::int32_t>(route - routes_.begin()), {}, index};
}

// Valid until the next call.
std::span<const double> MessageRouter::fetch(const Source& source) {
  if (source.route >= 0)
    return std::span(routes_[source.route].brought).subspan(source.index * width_, width_);
  kinds_[source.seat.kind].block->compose(source.seat.lane, source.index, message_);
  return message_;
}

void MessageRouter::exchange() {
  for (const Route& route : routes_) {
    Archive out;
    for (const Source& source : route.outgoing) {
      fetch(source);
      if (fault_simulator_ &&
          !fault_simulator_->present(kinds_[source.seat.kind].costs.roll.numbers[source.seat.lane]))
        std::ranges::fill(message_, 0);
      out.fixed("", std::span(message_));
    }
    communicator_.link().send(route.rank, std::move(out.bytes()));
  }
  for (Route& route : routes_) {
    const Bytes bytes = communicator_.link().receive(route.rank);
    route.brought.resize(route.incoming.size() * width_);
    Archive(bytes).fixed("", std::span(route.brought));
  }
}

// The inbox has the block's own trackers, and then the outsiders'.
void MessageRouter::gather(std::size_t kind) {
  const tracking::Messages own = inboxes_[kind] = kinds_[kind].block->outgoing();
  if (wanted_[kind].empty()) return;
  const std::size_t stride = own.stride + wanted_[kind].size();
  std::vector<double>& inbox = gathered_[kind];
  inbox.resize(width_ * stride);
  for (std::size_t k = 0; k < width_; ++k)
    std::copy_n(own.values + k * own.stride, own.stride, &inbox[k * stride]);
  for (std::size_t place = own.stride; const Source& source : wanted_[kind]) {
    const std::span<const double> values = fetch(source);
    for (std::size_t k = 0; k < width_; ++k) inbox[k * stride + place] = values[k];
    ++place;
  }
  inboxes_[kind] = {inbox.data(), stride};
}

// Puts each of a kind's incoming messages through the faults.
void MessageRouter::expose(std::size_t kind, int round) {
  tracking::Links& links = *kinds_[kind].block->links();
  const tracking::Roll& roll = kinds_[kind].costs.roll;
  for (std::size_t lane = 0; lane < roll.size(); ++lane) {
    const int receiver = roll.numbers[lane];
    for (std::size_t e = links.first(lane); !fault_simulator_ && e < links.first(lane + 1); ++e)
      links.hear(e, round, 1, fetch(wanted_[kind][e]));
    if (!fault_simulator_ || !fault_simulator_->present(receiver)) continue;
    Random stream = fault_simulator_->stream(receiver, round);
    for (std::size_t e = links.first(lane); e < links.first(lane + 1); ++e) {
      const int sender = links.link(e).neighbour;
      for (const int lateness : fault_simulator_->fate(sender, receiver, round, stream)) {
        if (lateness < 0) continue;
        const std::span<const double> values = fetch(wanted_[kind][e]);
        if (lateness == 0) {
          links.hear(e, round, 1, values);
        } else {
          late_.push_back(
              {round + lateness, round, sender, receiver, {values.begin(), values.end()}});
        }
      }
    }
  }
}

void MessageRouter::deliver(int round) {
  exchange();
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    if (kinds_[k].block) by_link_ ? expose(k, round) : gather(k);
  }
  std::erase_if(late_, [&](const Parcel& parcel) {
    if (parcel.due > round) return false;
    const std::optional<Seat> seat = find_seat(kinds_, parcel.receiver);
    if (!seat || !fault_simulator_->present(parcel.receiver)) return true;
    tracking::Links& links = *kinds_[seat->kind].block->links();
    if (const auto link = links.find(seat->lane, parcel.sender))
      links.hear(*link, parcel.round, 1, parcel.values);
    return true;
  });
}

void MessageRouter::Parcel::keep(Archive& archive) {
  archive("due", due)("round", round)("sender", sender)("receiver", receiver)("values", values);
}

void MessageRouter::skip(Archive& archive) {
  std::vector<Parcel> lost;
  archive("late", lost);
}

void MessageRouter::keep(Archive& archive) {
  archive("late", late_);
  for (const Parcel& parcel : late_)
    archive.expect(fault_simulator_ != nullptr && parcel.values.size() == width_);
  if (!by_link_ || !archive.reads()) return;
  // Only a device's links can change.
  for (const Kind& kind : kinds_) {
    for (std::size_t lane = 0; lane < kind.costs.agents; ++lane) {
      const tracking::Links& links = *kind.block->links();
      const auto neighbours = graph_.neighbours(kind.costs.roll.numbers[lane]);
      archive.expect(links.first(lane + 1) - links.first(lane) == neighbours.size());
      for (std::size_t e = links.first(lane); const int neighbour : neighbours)
        archive.expect(links.link(e++).neighbour == neighbour);
    }
  }
}

}  // namespace covey::network
