#include "track/curves/first_tree.h"

#include <algorithm>
#include <map>

namespace covey::tracking {
namespace {

// The centre is taken to be the agent nearest to this many that lie far apart.
constexpr int kFarAgents = 6;
constexpr int kUnknown = -1;

std::vector<int> distances_from(const Graph& graph, int start) {
  std::vector<int> distances(graph.agents(), kUnknown);
  distances[start] = 0;
  std::vector<int> queue{start};
  queue.reserve(distances.size());
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int neighbour : graph.neighbours(queue[next])) {
      if (distances[neighbour] != kUnknown) continue;
      distances[neighbour] = distances[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
  return distances;
}

struct Joined {
  std::int32_t agent = 0, parent = 0;
  auto operator<=>(const Joined&) const = default;
  void keep(Archive& archive) { archive("agent", agent)("parent", parent); }
};

// For each rank that holds a neighbour of an agent here.
using Outbox = std::map<int, std::vector<Joined>>;

Outbox open_outbox(const Graph& graph, const Communicator& communicator) {
  Outbox outbox;
  for (const int agent : communicator.size() > 1 ? communicator.own() : std::vector<int>()) {
    for (const int neighbour : graph.neighbours(agent)) outbox[communicator.rank_of(neighbour)];
  }
  outbox.erase(communicator.rank());
  return outbox;
}

// Sends the news of this rank's agents, and adds that of their neighbours on other ranks.
void exchange(const Graph& graph, const Communicator& communicator, Outbox& outbox,
              std::vector<Joined>& news) {
  if (outbox.empty() && !communicator.logs()) return;
  for (const Joined joined : news) {
    for (const int neighbour : graph.neighbours(joined.agent)) {
      if (communicator.logs())
        communicator.log(communicator.name(joined.agent), communicator.name(neighbour), "tree",
                         joined);
      const auto route = outbox.find(communicator.rank_of(neighbour));
      if (route != outbox.end() && (route->second.empty() || route->second.back() != joined))
        route->second.push_back(joined);
    }
  }
  for (auto& [rank, items] : outbox) communicator.link().send(rank, pack(std::exchange(items, {})));
  for (const auto& route : outbox) {
    const auto items = unpack<std::vector<Joined>>(communicator.link().receive(route.first));
    news.insert(news.end(), items.begin(), items.end());
  }
}

}  // namespace

int find_centre(const Graph& graph) {
  std::vector<int> farthest(graph.agents());
  const auto rank = [&](int agent) {
    return std::pair(farthest[agent], -std::ssize(graph.neighbours(agent)));
  };
  int centre = 0;
  for (int pass = 0; pass < kFarAgents; ++pass) {
    std::vector<int> distances = distances_from(graph, centre);
    distances = distances_from(graph, std::ranges::max_element(distances) - distances.begin());
    for (int agent = 0; agent < graph.agents(); ++agent)
      farthest[agent] = std::max(farthest[agent], distances[agent]);
    for (int agent = 0; agent < graph.agents(); ++agent)
      centre = rank(agent) < rank(centre) ? agent : centre;
  }
  return centre;
}

FirstTree::FirstTree(const Graph& graph, int root, const Communicator& communicator)
    : parents(graph.agents(), kUnknown) {
  const auto is_here = [&](int agent) {
    return communicator.rank_of(agent) == communicator.rank();
  };
  Outbox outbox = open_outbox(graph, communicator);
  std::vector<Joined> news;
  if (is_here(root)) news.push_back({root, root});
  for (;; ++height) {
    exchange(graph, communicator, outbox, news);
    std::ranges::sort(news);
    for (const auto [agent, parent] : news) parents[agent] = parent;
    for (const Joined sender : std::exchange(news, {})) {
      for (const int agent : graph.neighbours(sender.agent)) {
        if (is_here(agent) && parents[agent] == kUnknown)
          news.push_back({agent, parents[agent] = sender.agent});
      }
    }
    bool grows = !news.empty();
    communicator.reduce("tree grows", grows, [](bool& own, bool other) { own = own || other; });
    if (!grows) return;
  }
}

}  // namespace covey::tracking
