// Ranks as threads of the test, so that what runs over MPI is tested without it.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "base/communicator.h"

namespace covey::test {

struct Mailroom {
  struct Abandoned {};  // Thrown at the other ranks when one has failed.

  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::pair<int, int>, std::deque<Bytes>> boxes;  // By sender and receiver.
  std::exception_ptr failure;
};

class ThreadLink final : public Link {
 public:
  ThreadLink(Mailroom& room, int rank, int size) : room_(room), rank_(rank), size_(size) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void send(int to, Bytes bytes) override {
    const std::scoped_lock lock(room_.mutex);
    ++sent[to];
    room_.boxes[{rank_, to}].push_back(std::move(bytes));
    room_.changed.notify_all();
  }
  Bytes receive(int from) override {
    std::unique_lock lock(room_.mutex);
    std::deque<Bytes>& box = room_.boxes[{from, rank_}];
    room_.changed.wait(lock, [&] { return !box.empty() || room_.failure; });
    if (box.empty()) throw Mailroom::Abandoned{};
    Bytes bytes = std::move(box.front());
    box.pop_front();
    return bytes;
  }

  std::map<int, int> sent;  // Messages, by receiver.

 private:
  Mailroom& room_;
  int rank_, size_;
};

// Each rank's result of job(link). If any throws, the first exception comes out.
template <class Job>
auto on_ranks(int size, Job job) {
  Mailroom room;
  std::vector<std::invoke_result_t<Job, ThreadLink&>> results(size);
  const auto run = [&](int rank) {
    ThreadLink link(room, rank, size);
    try {
      results[rank] = job(link);
    } catch (...) {
      const std::scoped_lock lock(room.mutex);
      if (!room.failure) room.failure = std::current_exception();
      room.changed.notify_all();
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) threads.emplace_back(run, rank);
  threads.clear();
  if (room.failure) std::rethrow_exception(room.failure);
  return results;
}

}  // namespace covey::test
