// The arithmetic of an Mlp, compiled for each instruction set and chosen at run time.
#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace covey::learn {

// Neurons go in groups of four, padded with zeros, and weights in 4 × 4 tiles: [from][to].
struct Layer {
  std::size_t in = 0;       // Groups of inputs.
  std::size_t out = 0;      // Groups of outputs.
  std::size_t weights = 0;  // Offsets into the parameters; multiples of 16.
  std::size_t biases = 0;
  std::size_t end = 0;

  std::size_t weight(std::size_t from, std::size_t to) const {
    return weights + 16 * (from / 4 * out + to / 4) + 4 * (from % 4) + to % 4;
  }
};

// Memory that the kernels reuse from call to call; one for each thread.
using MlpScratch = hwy::AlignedVector<float>;

// Coordinate k of point q is values[k * stride + q].
struct Points {
  const double* values = nullptr;
  std::size_t stride = 0;
  std::size_t dimension = 0;
  std::size_t count = 0;
};

struct Adam {
  float* weights = nullptr;
  float* first_moments = nullptr;
  float* second_moments = nullptr;
  double rate = 0;
  std::int64_t steps_taken = 0;
  int steps = 0;
};

void train_network(std::span<const Layer> layers, const Points& points, const double* ratings,
                   const Adam& adam, MlpScratch& scratch);

double evaluate_network(std::span<const Layer> layers, const float* weights,
                        std::span<const double> point, std::span<double> gradient,
                        MlpScratch& scratch);

// The Highway targets that the kernels were compiled for and this processor can run.
std::vector<std::int64_t> kernel_targets();

}  // namespace covey::learn
