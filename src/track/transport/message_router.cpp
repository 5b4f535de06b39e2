#include "track/transport/message_router.h"

#include <algorithm>
#include <map>

#include "base/wide.h"
#include "track/curves/spanning_tree.h"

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
      stored_(format.stored),
      wanted_(kinds.size()),
      places_(kinds.size()),
      gathered_(kinds.size()),
      inboxes_(kinds.size()),
      message_(width_) {
  if (communicator.size() > 1) find_routes();
  find_sources();
  if (by_link_) links_hash_ = hash_links();
}

std::vector<int> MessageRouter::neighbours(const Kind& kind, std::size_t lane) const {
  const std::span<const int> all = graph_.neighbours(kind.costs.roll.numbers[lane]);
  if (!by_link_) return {all.begin(), all.end()};
  const tracking::Links& links = *kind.block->links();
  std::vector<int> linked;
  for (std::size_t e = links.first(lane); e < links.first(lane + 1); ++e)
    linked.push_back(links.link(e).neighbour);
  return linked;
}

std::uint64_t MessageRouter::hash_links() const {
  Archive out;
  for (const Kind& kind : kinds_) {
    for (std::size_t lane = 0; lane < kind.costs.agents; ++lane)
      out.put("", neighbours(kind, lane));
  }
  return checksum(out.bytes());
}

void MessageRouter::find_sources() {
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    const Kind& kind = kinds_[k];
    wanted_[k].clear();
    places_[k].clear();
    if (!kind.block) continue;
    for (const int sender : kind.block->outsiders()) wanted_[k].push_back(locate(key(sender, -1)));
    for (std::size_t lane = 0; by_link_ && lane < kind.costs.agents; ++lane) {
      for (const int sender : neighbours(kind, lane)) {
        const Source source = locate({sender, kind.costs.roll.numbers[lane]});
        stored_ ? places_[k].push_back(fetch(source).data()) : wanted_[k].push_back(source);
      }
    }
  }
}

void MessageRouter::find_routes() {
  std::map<int, std::vector<Key>> crossing;  // By the other end's rank: own agent, other agent.
  for (const Kind& kind : kinds_) {
    for (std::size_t lane = 0; lane < kind.costs.agents; ++lane) {
      for (const int j : neighbours(kind, lane)) {
        if (communicator_.rank_of(j) != communicator_.rank())
          crossing[communicator_.rank_of(j)].emplace_back(kind.costs.roll.numbers[lane], j);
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
    route.brought.resize(route.incoming.size() * width_);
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

// Unless messages are stored, it is valid only until the next call.
std::span<const double> MessageRouter::fetch(const Source& source) {
  if (source.route >= 0)
    return std::span(routes_[source.route].brought).subspan(source.index * width_, width_);
  const tracking::Block& block = *kinds_[source.seat.kind].block;
  if (stored_) return block.links()->own(source.index).first(width_);
  block.compose(source.seat.lane, source.index, message_);
  return message_;
}

void MessageRouter::exchange() {
  for (const Route& route : routes_) {
    Archive out;
    for (const Source& source : route.outgoing) {
      const std::span<const double> values = fetch(source);
      if (stored_) std::ranges::copy(values, message_.begin());
      if (fault_simulator_ &&
          !fault_simulator_->present(kinds_[source.seat.kind].costs.roll.numbers[source.seat.lane]))
        std::ranges::fill(message_, 0);
      out.fixed("", std::span(message_));
    }
    communicator_.link().send(route.rank, std::move(out.bytes()));
  }
  for (Route& route : routes_) {
    const Bytes bytes = communicator_.link().receive(route.rank);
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

COVEY_WIDE void MessageRouter::copy_all(std::size_t kind) {
  constexpr std::size_t kMessagesAhead = 32;  // About as many as memory can have on their way.
  double* into = kinds_[kind].block->links()->inbox();
  tracking::with_vector_width(width_, [&](auto width) {
    const std::vector<const double*>& places = places_[kind];
    for (std::size_t e = 0; e < places.size(); ++e) {
      __builtin_prefetch(places[std::min(e + kMessagesAhead, places.size() - 1)]);
      const double* message = places[e];
      newton::each(width, [&](std::size_t k) { into[k] = message[k]; });
      into += width;
    }
  });
}

// Puts each of a kind's incoming messages through the faults.
void MessageRouter::expose(std::size_t kind, int round) {
  tracking::Links& links = *kinds_[kind].block->links();
  const tracking::Roll& roll = kinds_[kind].costs.roll;
  for (std::size_t lane = 0; lane < roll.size(); ++lane) {
    const int receiver = roll.numbers[lane];
    if (!fault_simulator_->present(receiver)) continue;
    Random stream = fault_simulator_->stream(receiver, round);
    for (std::size_t e = links.first(lane); e < links.first(lane + 1); ++e) {
      const int sender = links.link(e).neighbour;
      for (const int lateness : fault_simulator_->fate(sender, receiver, round, stream)) {
        if (lateness < 0) continue;
        const std::span<const double> values =
            stored_ ? std::span(places_[kind][e], width_) : fetch(wanted_[kind][e]);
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
    if (!kinds_[k].block) continue;
    if (fault_simulator_) {
      expose(k, round);
    } else {
      by_link_ ? copy_all(k) : gather(k);
    }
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
  archive.expect(hash_links() == links_hash_);
  find_sources();
}

}  // namespace covey::network
