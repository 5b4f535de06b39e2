#include "base/threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/option.h"

namespace covey {

struct Threads::Arena {
  tbb::task_arena tasks;
};

Threads::Threads(int count) {
  require(count >= 0, "threads", count, "a positive number, or 0 for all");
  if (count == 1) return;  // Starting oneTBB takes milliseconds.
  const int available = tbb::info::default_concurrency();
  arena_ =
      std::make_unique<Arena>(tbb::task_arena(count == 0 ? available : std::min(count, available)));
}

Threads::~Threads() = default;

int Threads::count() const { return arena_ ? arena_->tasks.max_concurrency() : 1; }

void Threads::for_each(std::size_t size, const std::function<void(std::size_t, int)>& work) {
  if (!arena_ || size < 2) {
    Workers::for_each(size, work);
    return;
  }
  std::mutex mutex;
  std::exception_ptr error;
  std::atomic<std::size_t> failed = size;
  const auto attempt = [&](std::size_t index, int thread) {
    try {
      if (index < failed) work(index, thread);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index > failed) return;
      failed = index;
      error = std::current_exception();
    }
  };
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see how oneTBB's library orders its work, so plain threads stand in.
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < count(); ++thread) {
    threads.emplace_back([&, thread] {
      for (std::size_t index = thread; index < size; index += count()) attempt(index, thread);
    });
  }
  threads.clear();
#else
  arena_->tasks.execute([&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, size), [&](const auto& range) {
      const int thread = tbb::this_task_arena::current_thread_index();
      for (std::size_t index = range.begin(); index < range.end(); ++index) attempt(index, thread);
    });
  });
#endif
  if (error) std::rethrow_exception(error);
}

}  // namespace covey
