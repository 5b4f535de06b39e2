// How far a long run is. The command posts it, and the front looks about ten times a second.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace covey::jobs {

struct Progress {
  std::string_view unit;  // What is counted. Always a literal.
  std::int64_t count = 0;
  std::int64_t total = 0;  // 0: the work ends at a gap, and not at a count.
  std::optional<double> objective{}, bound{};
  double done = 0;  // From 0 to 1.
  std::optional<double> gap{};
  std::string phase{};

  static Progress of(std::string_view unit, std::int64_t count, std::int64_t total);
  std::string text() const;
};

class ProgressBoard {
 public:
  void post(const Progress& now);
  std::optional<Progress> latest() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Progress> latest_;
};

// Makes the text that shows a board: a bar that is drawn over, or else a line now and then.
class ProgressDisplay {
 public:
  // `columns` is the terminal's width, or 0 for a log. Unless it is `eager`, a short run shows
  // nothing.
  ProgressDisplay(const ProgressBoard& board, std::size_t columns, bool eager);

  std::string next();        // What to write now, which may be nothing.
  std::string last() const;  // What wipes the bar.

 private:
  using Clock = std::chrono::steady_clock;

  const ProgressBoard& board_;
  std::size_t columns_;
  Clock::duration due_;
  std::optional<Clock::time_point> start_;
  std::size_t drawn_ = 0;  // The length of the longest bar so far.
};

}  // namespace covey::jobs
