#include "jobs/quiet_highs.h"

#include <pthread.h>

#include <cstdio>
#include <mutex>
#include <utility>

namespace covey::jobs {
namespace {

std::mutex mutex;
int quiet_jobs = 0;
std::FILE* usual_output = nullptr;

void set_output([[maybe_unused]] std::FILE* output) {
#ifdef __GLIBC__  // Elsewhere it is a constant.
  stdout = output;
#endif
}

// A forked child runs none of its parent's jobs.
void start_child() {
  if (std::exchange(quiet_jobs, 0) > 0) set_output(usual_output);
  mutex.unlock();
}

}  // namespace

QuietHighs::QuietHighs() {
  [[maybe_unused]] static const int watching =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, start_child);
  const std::scoped_lock lock(mutex);
  if (quiet_jobs++ > 0) return;
  usual_output = stdout;
  set_output(stderr);
}

QuietHighs::~QuietHighs() {
  const std::scoped_lock lock(mutex);
  if (quiet_jobs == 1) set_output(usual_output);
  if (quiet_jobs > 0) --quiet_jobs;
}

}  // namespace covey::jobs
