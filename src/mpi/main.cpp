#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include "mpi/mpi_link.h"

namespace {

// Ranks share their machine's cores, within what each is bound to.
int choose_threads(const covey::mpi::MpiLink& link) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, cores / link.ranks_on_this_machine());
}

// Not on standard error: straight after a summary, mpirun can move part of that there too.
void report_traffic(const covey::mpi::MpiLink& link) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("rank {} sent {} messages of {} bytes in all, and held at most {} MB\n", link.rank(),
             link.messages_sent(), link.bytes_sent(), usage.ru_maxrss / 1024);
}

}  // namespace

int main(int argc, char** argv) {
  covey::mpi::MpiLink link(argc, argv);
  try {
    covey::cli::Ranks ranks{link, choose_threads(link)};
    const int code = covey::cli::run_program(argc, argv, &ranks);
    if (ranks.traffic) report_traffic(link);
    link.finish();
    return link.rank() == 0 ? code : 0;
  } catch (const covey::mpi::RemoteFailure& remote) {
    link.abort(remote.failure);
  } catch (...) {
    link.abort(covey::cli::current_failure());
  }
}
