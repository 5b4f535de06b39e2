#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace covey::cli {
namespace {

constexpr std::chrono::milliseconds kTick{100};
constexpr std::size_t kUsualColumns = 80;

// 0 if a line cannot be drawn over.
std::size_t terminal_columns() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) != 1 || std::string_view(terminal ? terminal : "") == "dumb") return 0;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  return window.ws_col > 0 ? window.ws_col : kUsualColumns;
}

}  // namespace

// A wait for input is not resumed after a signal. SIGUSR1 is the one that mpirun passes on.
const std::atomic<bool>* catch_signals() {
  static std::atomic<bool> interrupted = false;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) sigaction(number, &action, nullptr);
  return &interrupted;
}

std::jthread show_progress(const jobs::ProgressBoard& board) {
  return std::jthread([&board](const std::stop_token& stop) {
    // Signals are for the thread that may be waiting for input.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    jobs::ProgressDisplay display(board, terminal_columns(), /*eager=*/false);
    std::mutex mutex;
    std::condition_variable_any alarm;
    std::unique_lock lock(mutex);
    while (!alarm.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); }))
      std::fputs(display.next().c_str(), stderr);
    std::fputs(display.last().c_str(), stderr);
  });
}

}  // namespace covey::cli
