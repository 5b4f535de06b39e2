#include <hwy/targets.h>

#include "plain_network.h"
#include "support.h"

namespace covey::test {
namespace {

using Values = PlainNetwork::Values;

struct Case {
  Case(const std::vector<int>& sizes, int count)
      : network(sizes[0], std::span(sizes).subspan(1, sizes.size() - 2), Dice(count)),
        plain(network, sizes),
        points(count, Values(sizes[0])),
        ratings(count) {
    Dice dice(count + 1);
    for (int k = 0; k < sizes[0]; ++k) {
      for (int q = 0; q < count; ++q) {
        columns.push_back(points[q][k] = dice.uniform(-2, 2));
        ratings[q] += points[q][k] * points[q][k];
      }
    }
  }

  void train(int steps, double rate) {
    network.train({columns.data(), ratings.size(), ratings}, steps, rate, scratch);
  }

  learn::Mlp network;
  PlainNetwork plain;
  std::vector<Values> points;
  Values columns, ratings;
  learn::MlpScratch scratch;
};

// Widths and batches on either side of each tile size, on each instruction set.
void for_each_case(const std::function<void(Case&)>& check) {
  const std::vector<std::vector<int>> shapes{
      {3, 1}, {1, 7, 1}, {4, 20, 20, 20, 1}, {9, 33, 5, 16, 1}, {26, 45, 11, 1}};
  for (const std::int64_t target : learn::kernel_targets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& sizes : shapes) {
      for (const int count : {1, 6, 11, 35, 100}) {
        CAPTURE(hwy::TargetName(target), sizes, count);
        Case example(sizes, count);
        check(example);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

double largest_difference(const Values& a, const Values& b) {
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k) largest = std::max(largest, std::abs(a[k] - b[k]));
  return largest;
}

}  // namespace

TEST_CASE("The plain network's loss gradient matches central differences") {
  Case example({3, 6, 5, 1}, 9);
  example.plain.train(example.points, example.ratings, 2, 0.01);  // Moves biases off the kinks.
  const Values slopes = example.plain.loss_gradient(example.points, example.ratings);
  const auto loss = [&](std::size_t k, double shift) {
    PlainNetwork moved = example.plain;
    moved.parameters()[k] += shift;
    double sum = 0;
    for (int q = 0; q < 9; ++q)
      sum += std::pow(moved.output(example.points[q]) - example.ratings[q], 2);
    return sum / 9;
  };
  for (std::size_t k = 0; k < slopes.size(); ++k) {
    CHECK_THAT(slopes[k], WithinAbs((loss(k, 1e-6) - loss(k, -1e-6)) / 2e-6, 1e-6));
  }
}

TEST_CASE("Training matches the plain network on every target") {
  for_each_case([](Case& example) {
    const Values start = example.plain.parameters();
    example.train(3, 1e-3);
    example.train(2, 1e-3);  // The moments and the step count carry over.
    example.plain.train(example.points, example.ratings, 5, 1e-3);
    const Values trained = example.plain.parameters_of(example.network);
    CHECK(largest_difference(trained, start) > 4e-3);
    CHECK(largest_difference(trained, example.plain.parameters()) < 1e-5);
  });
}

TEST_CASE("Input gradients match central differences on every target") {
  for_each_case([](Case& example) {
    example.train(5, 1e-2);
    example.plain.parameters() = example.plain.parameters_of(example.network);
    const Values& point = example.points[0];
    Values gradient(point.size());
    CHECK_THAT(example.network.evaluate(point, gradient, example.scratch),
               WithinAbs(example.plain.output(point), 1e-4));
    for (std::size_t k = 0; k < point.size(); ++k) {
      Values above = point;
      Values below = point;
      above[k] += 1e-7;
      below[k] -= 1e-7;
      const double slope = (example.plain.output(above) - example.plain.output(below)) / 2e-7;
      CHECK_THAT(gradient[k], WithinAbs(slope, 1e-5));
    }
  });
}

TEST_CASE("Training leaves the caller's denormals alone") {
  Case({2, 4, 1}, 3).train(1, 1e-3);
  const volatile float tiny = 1e-30f;
  CHECK(tiny * 1e-10f > 0);
}

}  // namespace covey::test
