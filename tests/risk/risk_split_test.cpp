#include <atomic>
#include <cstdlib>
#include <new>

#include "covey/track.h"
#include "support.h"

namespace {
std::atomic<long> allocations = 0;
}  // namespace

// These replace the allocator for the whole test program, only to count.
void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size > 0 ? size : 1)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size > 0 ? size : 1);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace covey::test {

TEST_CASE("With known costs a step allocates nothing") {
  const AgentKind kind{.agents = {1000},
                       .random = {{"goal", 0, 9, 2}},
                       .decisions = {{"x", 2, {"0"}, {{"0"}}, {{"5"}}}},
                       .aggregates = {{"mean", {"x"}}},
                       .known_cost = {"sum((x - goal - sin(t / 9))^2 + (x - mean)^2)"}};
  std::array<long, 21> counts{};
  TrackOptions options{.steps = 20, .threads = 1, .drift = 0.05, .regret = false};
  options.on_step = [&](const TrackStep& step) { counts[step.step] = allocations; };
  track({{kind, kind}}, options);
  CHECK(counts[1] > counts[0]);
  CHECK(counts[20] == counts[2]);
}

}  // namespace covey::test
