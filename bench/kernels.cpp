// The training kernel alone, on each instruction set, for the paper's network and for others.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <vector>

#include "track/learn/mlp.h"

namespace {

void train(benchmark::State& state) {
  constexpr int kInputs = 4;
  constexpr int kSteps = 100;
  const auto layers = static_cast<int>(state.range(1));
  const auto width = static_cast<int>(state.range(2));
  const auto batch = static_cast<std::size_t>(state.range(3));
  const std::int64_t target = covey::learn::kernel_targets().at(state.range(0));
  hwy::SetSupportedTargetsForTest(target);

  covey::Random random(1, covey::Purpose::kWeights);
  covey::learn::Mlp network(kInputs, std::vector(layers, width), random);
  std::vector<double> points(kInputs * batch);
  std::vector<double> ratings(batch);
  for (std::size_t k = 0; k < points.size(); ++k) {
    points[k] = random.uniform(-100, 100);
    ratings[k % batch] += points[k] * points[k] / 2;
  }
  covey::learn::MlpScratch scratch;
  while (state.KeepRunning()) network.train({points.data(), batch, ratings}, kSteps, 1e-3, scratch);

  // Three products for each layer, but the first needs no deltas.
  const double products = 3.0 * ((layers - 1) * width * width + width) + 2 * kInputs * width;
  state.counters["FLOP"] = {2 * products * static_cast<double>(batch) * kSteps,
                            benchmark::Counter::kIsIterationInvariantRate};
  state.SetLabel(hwy::TargetName(target));
  hwy::SetSupportedTargetsForTest(0);
}

void add_cases(benchmark::Benchmark* cases) {
  cases->ArgNames({"target", "layers", "width", "batch"});
  for (int target = 0; target < std::ssize(covey::learn::kernel_targets()); ++target) {
    cases->Args({target, 12, 20, 100})->Args({target, 2, 32, 32})->Args({target, 4, 128, 256});
  }
}

}  // namespace

BENCHMARK(train)->Apply(add_cases);  // NOLINT(bugprone-throwing-static-initialization)
