// An agent alone, which prints the decision that it reaches.
#include <covey/device.h>

#include <cstdio>

int main() {
  const covey::AgentKind kind{.agents = {1},
                              .decisions = {{"x"}},
                              .aggregates = {{"load", {"x"}}},
                              .known_cost = {"(x - 3)^2 + load^2"}};
  covey::Device device({{kind}}, {.steps = 1000}, {});
  while (device.running()) device.advance();
  std::printf("%.4f\n", device.decision()[0]);
}
