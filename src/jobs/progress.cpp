#include "jobs/progress.h"

#include <fmt/format.h>

#include <algorithm>

namespace covey::jobs {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstBar = 500ms;
constexpr std::chrono::milliseconds kBetweenLines = 5s;
constexpr std::size_t kWidestBar = 20;

}  // namespace

Progress Progress::of(std::string_view unit, std::int64_t count, std::int64_t total) {
  total = std::max<std::int64_t>(total, 1);
  return {.unit = unit,
          .count = count,
          .total = total,
          .done = static_cast<double>(count) / static_cast<double>(total)};
}

std::string Progress::text() const {
  if (total > 0) return fmt::format("{} {} of {}", unit, count, total);
  const auto figure = [](std::optional<double> value) {
    return value ? fmt::format("{:.8g}", *value) : "none";
  };
  std::string line =
      fmt::format("{} {}, plan {}, bound {}", unit, count, figure(objective), figure(bound));
  if (gap) line += fmt::format(", gap {:.3g}%", 100 * *gap);
  return phase.empty() ? line : line + ", " + phase;
}

void ProgressBoard::post(const Progress& now) {
  const std::scoped_lock lock(mutex_);
  latest_ = now;
}

std::optional<Progress> ProgressBoard::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

ProgressDisplay::ProgressDisplay(const ProgressBoard& board, std::size_t columns, bool eager)
    : board_(board), columns_(columns), due_(columns > 0 ? kFirstBar : kBetweenLines) {
  if (eager) due_ = {};
}

std::string ProgressDisplay::next() {
  const std::optional<Progress> now = board_.latest();
  if (!now) return {};
  if (!start_) start_ = Clock::now();
  const Clock::duration time = Clock::now() - *start_;
  if (time < due_) return {};
  const std::string text = fmt::format("{}:{:02}  {}", time / 1min, time / 1s % 60, now->text());
  if (columns_ == 0) {
    due_ = (time / kBetweenLines + 1) * kBetweenLines;
    return text + '\n';
  }
  const std::size_t width = std::min(kWidestBar, columns_ / 4);
  const double done = now->done > 0 ? std::min(now->done, 1.0) : 0;
  const std::string bar(static_cast<std::size_t>(done * static_cast<double>(width)), '=');
  std::string line = fmt::format("[{:<{}}] {}", bar, width, text);
  // A line that wrapped could not be drawn over. Spaces wipe the last one, also in a notebook.
  drawn_ = std::clamp(line.size(), drawn_, columns_ - 1);
  line.resize(drawn_, ' ');
  return '\r' + line;
}

std::string ProgressDisplay::last() const {
  return drawn_ == 0 ? "" : '\r' + std::string(drawn_, ' ') + '\r';
}

}  // namespace covey::jobs
