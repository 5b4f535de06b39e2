// What it takes to run inside somebody else's process.
#pragma once

#include <atomic>
#include <functional>

#include "convert.h"
#include "jobs/progress.h"

namespace covey::python {

// Joins a job to the Python thread that waits for it.
struct Control {
  std::atomic<bool> interrupt = false;
  jobs::ProgressBoard progress;
};

// Runs `work` without the interpreter lock.
void unlocked(const std::function<void()>& work);

// In a forked child of a process that had threads, these are 1.
int usable_threads(int threads);
int threads_of(const Given& options);

void watch_forks();

}  // namespace covey::python
