#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

namespace covey::cli {

// Shows how a long run is going, on standard error: a bar on a terminal, plain lines elsewhere.
// A short run shows nothing. Its clock goes on between updates, however far apart they are.
class Progress {
 public:
  Progress();

  // `done` is between 0 and 1. `describe` is called at most ten times a second.
  void update(double done, const std::function<std::string()>& describe);

 private:
  void show_until(const std::stop_token& stop);

  std::atomic<bool> stale_ = true;
  std::mutex mutex_;
  double done_ = 0;
  std::string text_ = "working";
  std::jthread shower_;  // Last, so that it ends first.
};

}  // namespace covey::cli
