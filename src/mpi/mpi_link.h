#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "base/communicator.h"
#include "cli/program.h"

namespace covey::mpi {

// Thrown on the leader when another rank has failed.
struct RemoteFailure {
  cli::Failure failure;
};

// The link over MPI_COMM_WORLD, from MPI's start to its end. Only the main thread may use it.
class MpiLink final : public Link {
 public:
  MpiLink(int& argc, char**& argv);
  ~MpiLink() override;
  MpiLink(const MpiLink&) = delete;
  MpiLink& operator=(const MpiLink&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(arrived_.size()); }
  void send(int to, Bytes bytes) override;
  Bytes receive(int from) override;

  int ranks_on_this_machine() const { return nearby_; }
  Bytes leaving_;  // It must outlive a send that a failure cuts short.
  std::uint64_t messages_sent() const { return messages_; }
  std::uint64_t bytes_sent() const { return bytes_; }

  // Returns once every rank has called it, and so none has failed.
  void finish();
  // Ends every rank, with one message.
  [[noreturn]] void abort(const cli::Failure& failure) const;

 private:
  template <class Done>
  void wait_until(Done done);
  bool take_one();

  int rank_ = 0;
  int nearby_ = 1;
  std::vector<std::deque<Bytes>> arrived_;  // By sender.
  std::uint64_t messages_ = 0, bytes_ = 0;
};

}  // namespace covey::mpi
