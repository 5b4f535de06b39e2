#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/archive.h"
#include "base/random.h"
#include "track/learn/mlp_kernel.h"

namespace covey::learn {

// Rated points: coordinate k of point q is points[k * stride + q].
struct Batch {
  const double* points = nullptr;
  std::size_t stride = 0;
  std::span<const double> ratings;
};

// A network of ReLU layers with one linear output, in single precision, and its Adam moments.
class Mlp {
 public:
  // He-normal weights and zero biases.
  Mlp(int inputs, std::span<const int> hidden, Random random);

  // Takes `steps` full-batch Adam steps on the mean squared error: problem (4) of the paper.
  void train(const Batch& batch, int steps, double rate, MlpScratch& scratch);

  // The output at `point` and, by the backward pass, its gradient: Algorithm 1 of the paper.
  double evaluate(std::span<const double> point, std::span<double> gradient,
                  MlpScratch& scratch) const;

  float weight(int layer, int from, int to) const {
    return weights_[layers_[layer].weight(from, to)];
  }
  float bias(int layer, int to) const { return weights_[layers_[layer].biases + to]; }

  int inputs() const { return inputs_; }
  void keep(Archive& archive);

 private:
  int inputs_;
  std::vector<Layer> layers_;
  hwy::AlignedVector<float> weights_;
  hwy::AlignedVector<float> first_moments_;
  hwy::AlignedVector<float> second_moments_;
  std::int64_t steps_taken_ = 0;
};

}  // namespace covey::learn
