#pragma once

#include <cstddef>

// Compiles a function and all that it inlines for several vector widths, of which the loader takes
// the widest that the processor has. Without contraction, they all round alike.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define COVEY_WIDE \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define COVEY_WIDE
#endif

namespace covey {

// Unlike std::min and std::max these return values, and so compile to one vector instruction.
inline double lesser(double a, double b) { return b < a ? b : a; }
inline double greater(double a, double b) { return b > a ? b : a; }

// A large fleet waits on memory. This fetches what a pass over `count` values will soon come to.
inline void fetch_ahead(const double* values, std::size_t count = 1) {
  for (std::size_t j = 0; j < count; j += 8) __builtin_prefetch(values + j + 512);
}

}  // namespace covey
