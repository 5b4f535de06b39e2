#include "mpi/mpi_link.h"

#include <mpi.h>

#include <iostream>
#include <thread>

#include "base/fail.h"
#include "base/workers.h"

namespace covey::mpi {
namespace {

using namespace std::chrono_literals;

enum Tag { kData, kFailure };

// A rank that has waited this long sleeps between looks, and leaves its core to others.
constexpr double kBusySeconds = 2e-3;
// How long a failed rank gives the leader to clear up and report for it.
constexpr auto kGrace = 2s;

}  // namespace

MpiLink::MpiLink(int& argc, char**& argv) {
  int provided = 0;
  int size = 1;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  arrived_.resize(size);
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &nearby_);
  MPI_Comm_free(&machine);
}

MpiLink::~MpiLink() { MPI_Finalize(); }

bool MpiLink::take_one() {
  int found = 0;
  MPI_Message message{};
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
  if (found == 0) return false;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Bytes bytes(size);
  MPI_Mrecv(bytes.data(), size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  if (status.MPI_TAG == kFailure) {
    auto [text, code] = unpack<std::pair<std::string, cli::ExitCode>>(bytes);
    throw RemoteFailure{{fmt::format("rank {}: {}", status.MPI_SOURCE, text), code}};
  }
  arrived_[status.MPI_SOURCE].push_back(std::move(bytes));
  return true;
}

// Whatever comes meanwhile is taken in, so that two ranks that send to each other both get on.
template <class Done>
void MpiLink::wait_until(Done done) {
  for (const Stopwatch watch; !done();) {
    if (take_one()) continue;
    watch.seconds() < kBusySeconds ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
  }
}

// It waits for the bytes to leave: MPI moves a long message only while both ends attend to it.
void MpiLink::send(int to, Bytes bytes) {
  if (bytes.size() > INT32_MAX) fail("", "a message has over 2 GB. Start more ranks.");
  ++messages_;
  bytes_ += bytes.size();
  MPI_Request request{};
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, kData, MPI_COMM_WORLD,
            &request);
  leaving_ = std::move(bytes);
  wait_until([&] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

Bytes MpiLink::receive(int from) {
  wait_until([&] { return !arrived_[from].empty(); });
  Bytes bytes = std::move(arrived_[from].front());
  arrived_[from].pop_front();
  return bytes;
}

void MpiLink::finish() { Communicator({this}, 0).agrees("end", 0); }

// Where all ranks fail alike, the leader's message is thus the only one.
void MpiLink::abort(const cli::Failure& failure) const {
  if (rank_ > 0) {
    const Bytes bytes = pack(std::pair(failure.message, failure.code));
    MPI_Request request{};
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, kFailure, MPI_COMM_WORLD,
              &request);
    const auto end = std::chrono::steady_clock::now() + kGrace;
    for (int done = 0; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(1ms))
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  std::cerr << "covey-mpi: " + (rank_ > 0 ? fmt::format("rank {}: ", rank_) : "") +
                   failure.message + '\n';
  MPI_Abort(MPI_COMM_WORLD, failure.code);
  std::_Exit(failure.code);
}

}  // namespace covey::mpi
