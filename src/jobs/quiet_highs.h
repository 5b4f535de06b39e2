#pragma once

namespace covey::jobs {

// HiGHS prints a few notes whatever it is told, and standard output is for the summary alone.
// While one of these lives, what C's printf writes goes to standard error. The descriptors are
// left as they are, and with them the output of a host such as Python.
class QuietHighs {
 public:
  QuietHighs();
  ~QuietHighs();
  QuietHighs(const QuietHighs&) = delete;
  QuietHighs& operator=(const QuietHighs&) = delete;
};

}  // namespace covey::jobs
