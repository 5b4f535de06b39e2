#include "host.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <exception>

namespace covey::python {
namespace {

// The interpreter lock guards these.
bool had_threads = false;
bool lost_threads = false;  // A child has oneTBB's books, but none of its workers.
int quiet_jobs = 0;
std::FILE* usual_output = nullptr;

void set_output([[maybe_unused]] std::FILE* output) {
#ifdef __GLIBC__  // Elsewhere it is a constant.
  stdout = output;
#endif
}

}  // namespace

void unlocked(const std::function<void()>& work) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // An interpreter that has shut down unwinds the thread, which C++ would turn into an abort.
    while (true) pause();
  }
  if (error) std::rethrow_exception(error);
}

int threads_of(const Given& options) {
  const Given given = options["threads"];
  const int threads = given ? static_cast<int>(given.integer(0, INT32_MAX)) : 0;
  had_threads = had_threads || threads != 1;
  return lost_threads ? 1 : threads;
}

QuietHighs::QuietHighs() {
  if (quiet_jobs++ > 0) return;
  usual_output = stdout;
  set_output(stderr);
}

QuietHighs::~QuietHighs() {
  if (quiet_jobs == 1) set_output(usual_output);
  if (quiet_jobs > 0) --quiet_jobs;
}

void watch_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    lost_threads = had_threads;
    if (std::exchange(quiet_jobs, 0) > 0) set_output(usual_output);
  });
}

}  // namespace covey::python
