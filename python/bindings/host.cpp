#include "host.h"

#include <pthread.h>
#include <unistd.h>

#include <exception>

namespace covey::python {
namespace {

// The interpreter lock guards these.
bool had_threads = false;
bool lost_threads = false;  // A child has oneTBB's books, but none of its workers.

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

int usable_threads(int threads) {
  had_threads = had_threads || threads != 1;
  return lost_threads ? 1 : threads;
}

int threads_of(const Given& options) {
  const Given given = options["threads"];
  return usable_threads(given ? static_cast<int>(given.integer(0, INT32_MAX)) : 0);
}

void watch_forks() {
  pthread_atfork(nullptr, nullptr, [] { lost_threads = had_threads; });
}

}  // namespace covey::python
