// Agents that are spread over ranks, and the ways in which those talk. One process is a team of one
// rank, so that no algorithm is written twice. Rank 0 leads: it holds the coordinator.
#pragma once

#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/archive.h"
#include "base/exact_sum.h"

namespace covey {

// Carries bytes between ranks, in order and without loss.
class Link {
 public:
  virtual ~Link() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual void send(int to, Bytes bytes) = 0;  // It returns even if the receiver is sending too.
  virtual Bytes receive(int from) = 0;
};

struct Placement {
  Link* link = nullptr;              // Null for one process.
  std::vector<int> ranks{};          // Of each agent. Empty for one process.
  std::vector<std::string> names{};  // Of each agent, for the log. Empty if they go by number.
};

class Communicator {
 public:
  // `placement.ranks` may be empty if there is only one rank.
  Communicator(Placement placement, std::size_t agents, MessageLog log = {});

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == 0; }
  Link& link() const { return *placement_.link; }
  const Placement& placement() const { return placement_; }

  int agents() const { return agents_; }
  int rank_of(int agent) const { return size_ == 1 ? 0 : placement_.ranks[agent]; }
  std::vector<int> own() const;  // In increasing order.

  // Every rank calls these, in the same order.

  // Gives all the merge of their values. It must be exact, as its order depends on the size.
  template <class T, class Merge>
  void reduce(std::string_view kind, T& value, Merge merge) const;
  void add(std::string_view kind, std::vector<ExactSum>& sums) const;
  void take_largest(std::string_view kind, std::vector<double>& values) const;
  bool agrees(std::string_view kind, std::uint64_t value) const;

  // From one item for each own agent, gives the leader one for each agent, and the others none.
  template <class T>
  std::vector<T> collect(std::string_view kind, std::vector<T> items) const;
  // The reverse.
  template <class T>
  std::vector<T> deal(std::string_view kind, std::vector<T> items) const;

  // The log has a line for each message: {"round":…,"from":…,"to":…,"kind":…,"body":…}.
  bool logs() const { return static_cast<bool>(log_); }
  const MessageLog& logger() const { return log_; }
  void set_round(int round) { round_ = round; }
  std::string name(int agent) const;
  template <class T>
  void log(const std::string& from, const std::string& to, std::string_view kind,
           const T& body) const;
  static constexpr auto kCoordinator = "coordinator";

 private:
  template <class T>
  void send(int to, std::string_view kind, const T& value) const;

  Placement placement_;
  int agents_;
  int rank_;
  int size_;
  MessageLog log_;
  int round_ = 0;
};

template <class T>
void Communicator::log(const std::string& from, const std::string& to, std::string_view kind,
                       const T& body) const {
  Archive line(Archive::Mode::kDescribe);
  line.put("round", round_).put("from", from).put("to", to).put("kind", std::string(kind));
  log_('{' + line.put("body", body).json() + '}');
}

template <class T>
void Communicator::send(int to, std::string_view kind, const T& value) const {
  if (logs()) log("rank " + std::to_string(rank_), "rank " + std::to_string(to), kind, value);
  link().send(to, pack(value));
}

// Up a binomial tree, and down it again.
template <class T, class Merge>
void Communicator::reduce(std::string_view kind, T& value, Merge merge) const {
  int stride = 1;
  for (; stride < size_ && rank_ % (2 * stride) == 0; stride *= 2) {
    if (rank_ + stride < size_) merge(value, unpack<T>(link().receive(rank_ + stride)));
  }
  if (!leads()) {
    send(rank_ - stride, kind, value);
    value = unpack<T>(link().receive(rank_ - stride));
  }
  for (stride /= 2; stride > 0; stride /= 2) {
    if (rank_ + stride < size_) send(rank_ + stride, kind, value);
  }
}

template <class T>
std::vector<T> Communicator::collect(std::string_view kind, std::vector<T> items) const {
  if (!leads()) {
    link().send(0, pack(items));
    return {};
  }
  if (size_ > 1) {
    std::vector<std::vector<T>> parts;
    parts.push_back(std::exchange(items, {}));
    for (int rank = 1; rank < size_; ++rank)
      parts.push_back(unpack<std::vector<T>>(link().receive(rank)));
    std::vector<std::size_t> taken(size_);
    items.reserve(agents_);
    for (const int rank : placement_.ranks)
      items.push_back(std::move(parts[rank].at(taken[rank]++)));
  }
  for (int i = 0; logs() && i < agents_; ++i) log(name(i), kCoordinator, kind, items[i]);
  return items;
}

template <class T>
std::vector<T> Communicator::deal(std::string_view kind, std::vector<T> items) const {
  if (!leads()) return unpack<std::vector<T>>(link().receive(0));
  for (int i = 0; logs() && i < agents_; ++i) log(kCoordinator, name(i), kind, items[i]);
  if (size_ == 1) return items;
  std::vector<std::vector<T>> parts(size_);
  for (int i = 0; i < agents_; ++i) parts[rank_of(i)].push_back(std::move(items[i]));
  for (int rank = 1; rank < size_; ++rank) link().send(rank, pack(parts[rank]));
  return std::move(parts[0]);
}

}  // namespace covey
