#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

namespace covey {

// Runs pieces of work. This one has only the caller's thread; Threads has many.
class Workers {
 public:
  virtual ~Workers() = default;

  virtual int count() const { return 1; }

  // Calls work(index, thread) for each index below `size`; `thread` is below count(). If some
  // calls throw, the exception of the lowest index comes out, whatever the order of work.
  virtual void for_each(std::size_t size, const std::function<void(std::size_t, int)>& work) {
    for (std::size_t index = 0; index < size; ++index) work(index, 0);
  }
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace covey
