#include "cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace covey::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kTick = 100ms;
constexpr auto kFirstBar = 500ms;
constexpr auto kBetweenLines = 5s;

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && std::string_view(terminal ? terminal : "") != "dumb";
}

std::string elapsed(Clock::duration time) {
  const auto seconds = time / 1s;
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

// A line that wrapped could not be drawn over, so it stops short of the terminal's edge.
std::string bar(double done, const std::string& text) {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const std::size_t columns = window.ws_col > 0 ? window.ws_col : 80;
  const std::size_t width = std::min<std::size_t>(20, columns / 4);
  const auto filled = static_cast<std::size_t>(done * static_cast<double>(width));
  const std::string line = fmt::format("[{:<{}}] {}", std::string(filled, '='), width, text);
  return '\r' + line.substr(0, columns - 1) + "\033[K";
}

}  // namespace

Progress::Progress() : shower_([this](const std::stop_token& stop) { show_until(stop); }) {}

void Progress::update(double done, const std::function<std::string()>& describe) {
  if (!stale_) return;
  const std::scoped_lock lock(mutex_);
  stale_ = false;
  done_ = done > 0 ? std::min(done, 1.0) : 0;
  text_ = describe();
}

void Progress::show_until(const std::stop_token& stop) {
  const bool redraws = can_redraw();
  const Clock::time_point start = Clock::now();
  Clock::duration next = redraws ? kFirstBar : kBetweenLines;
  bool drawn = false;
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex_);
  while (!alarm.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    stale_ = true;
    const Clock::duration time = Clock::now() - start;
    if (time < next) continue;
    const std::string text = elapsed(time) + "  " + text_;
    const std::string shown = redraws ? bar(done_, text) : text + '\n';
    // A terminal that is paused must not hold up the run.
    lock.unlock();
    std::fputs(shown.c_str(), stderr);
    lock.lock();
    drawn = redraws;
    if (!redraws) next = (time / kBetweenLines + 1) * kBetweenLines;
  }
  if (drawn) std::fputs("\r\033[K", stderr);
}

}  // namespace covey::cli
