#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/graph.h"
#include "base/sum.h"
#include "base/threads.h"
#include "support.h"

namespace covey::test {

using Block = std::array<std::uint32_t, 4>;

TEST_CASE("Philox matches Random123's published vectors") {
  CHECK(philox({0, 0, 0, 0}, {0, 0}) == Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}) ==
        Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}) ==
        Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("Normal draws have the right moments") {
  Dice dice(1);
  std::array<double, 3> moments{};
  for (int k = 0; k < 100'000; ++k) {
    const double z = dice.normal();
    moments = {moments[0] + z, moments[1] + z * z, moments[2] + z * z * z * z};
  }
  CHECK_THAT(moments[0] / 1e5, WithinAbs(0, 0.015));
  CHECK_THAT(moments[1] / 1e5, WithinAbs(1, 0.02));
  CHECK_THAT(moments[2] / 1e5, WithinAbs(3, 0.15));
}

TEST_CASE("A compensated sum keeps what a plain one loses") {
  Sum sum;
  for (const double term : {1.0, 1e100, 1.0, -1e100}) sum.add(term);
  CHECK(sum.value() == 2);
}

TEST_CASE("Every shape of graph has symmetric Metropolis weights") {
  using enum Network::Shape;
  for (const auto shape : {kRing, kComplete, kErdosRenyi, kGrid}) {
    for (const int agents : {1, 2, 3, 11}) {
      const Graph graph({shape}, agents, 7);
      for (int i = 0; i < agents; ++i) {
        CHECK(std::accumulate(graph.weights(i).begin(), graph.weights(i).end(), 0.0) < 1);
        for (std::size_t k = 0; k < graph.neighbours(i).size(); ++k) {
          const auto back = graph.neighbours(graph.neighbours(i)[k]);
          CHECK(std::ranges::count(back, i) == 1);
          CHECK(graph.weights(i)[k] ==
                1.0 / (1 + std::max(back.size(), graph.neighbours(i).size())));
        }
      }
    }
  }
  CHECK(Graph({kComplete}, 11, 0).neighbours(4).size() == 10);
  CHECK(Graph({kGrid}, 9, 0).neighbours(4).size() == 4);
  CHECK_THAT(Graph({kRing}, 10, 0).lowest_eigenvalue(), WithinAbs(-1.0 / 3, 1e-3));
}

TEST_CASE("A random graph has the expected number of edges") {
  const Graph graph({Network::Shape::kErdosRenyi, 0.1}, 300, 3);
  double ends = 0;
  for (int i = 0; i < 300; ++i) ends += std::ssize(graph.neighbours(i));
  CHECK_THAT(ends / 2, WithinAbs(4485, 4 * std::sqrt(4485 * 0.9)));
}

TEST_CASE("Bad graphs are refused") {
  const auto refusal = [](std::vector<Edge> edges, bool weighted, int agents) {
    return error_of([&] { Graph({Network::Shape::kEdges, 0, edges, weighted}, agents, 0); });
  };
  CHECK_THAT(refusal({{0, 1}, {2, 3}}, false, 4), ContainsSubstring("agent 0 and agent 2"));
  CHECK_THAT(refusal({{0, 1, 0.5}, {1, 2, 0}}, true, 3), ContainsSubstring("disconnected"));
  CHECK_THAT(refusal({{0, 4}}, false, 4), ContainsSubstring("from 0 to 3"));
  CHECK_THAT(refusal({{0, 1, 0.5}, {1, 0, 0.2}}, true, 2), ContainsSubstring("doubly stochastic"));
  CHECK_THAT(refusal({{0, 1, 1}}, true, 2), ContainsSubstring("below 1"));
  CHECK_THAT(refusal({{0, 1, 0.3}, {0, 0, 0.5}}, true, 2), ContainsSubstring("make it 0.7"));
  CHECK(refusal({{0, 1, 0.3}, {0, 0, 0.7}, {1, 0, 0.3}}, true, 2) == "no error");
  CHECK_THAT(error_of([] { Graph({Network::Shape::kErdosRenyi, 0.001}, 50, 0); }),
             ContainsSubstring("Raise the probability"));
}

TEST_CASE("A suggestion is a close name, or else the choices") {
  CHECK(suggest("epsilom", {"beta", "epsilon"}) == "Did you mean 'epsilon'?");
  CHECK(suggest("z", {"x", "y"}) == "Choose from 'x', 'y'.");
}

TEST_CASE("Threads report the first failure in order, not in time") {
  Threads threads(2);
  const auto work = [](std::size_t index, int) {
    if (index >= 4000) fail("", "{}", index);
  };
  CHECK(error_of([&] { threads.for_each(8000, work); }) == "4000");
}

}  // namespace covey::test
