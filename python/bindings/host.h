// What it takes to run inside somebody else's process.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "convert.h"
#include "covey/solve.h"

namespace covey::python {

// Joins a job to the Python thread that waits for it.
struct Control {
  std::atomic<bool> interrupt = false;
  std::mutex mutex;
  std::optional<SolveProgress> progress;  // Other jobs put how far they are in `rounds`.

  void report(const SolveProgress& now) {
    const std::scoped_lock lock(mutex);
    progress = now;
  }
};

// Runs `work` without the interpreter lock.
void unlocked(const std::function<void()>& work);

// The `threads` of these options. In a forked child of a process that had threads, it is 1.
int threads_of(const Given& options);

// HiGHS prints a few notes whatever it is told. While one of these lives, what C's printf writes
// goes to standard error. Python's own output does not pass that way, and is left alone.
class QuietHighs {
 public:
  QuietHighs();
  ~QuietHighs();
  QuietHighs(const QuietHighs&) = delete;
  QuietHighs& operator=(const QuietHighs&) = delete;
};

void watch_forks();

}  // namespace covey::python
