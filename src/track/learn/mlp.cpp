#include "track/learn/mlp.h"

#include <hwy/base.h>

#include <cmath>

#if HWY_ARCH_X86
#include <xmmintrin.h>
#endif

namespace covey::learn {
namespace {

// The moments of dead neurons decay into denormals, on which x86 is slow.
class FlushDenormals {
#if HWY_ARCH_X86
 public:
  FlushDenormals() { _mm_setcsr(saved_ | 0x8040); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

Mlp::Mlp(int inputs, std::span<const int> hidden, Random random) : inputs_(inputs) {
  std::size_t from = inputs;
  for (std::size_t l = 0; l <= hidden.size(); ++l) {
    const std::size_t to = l < hidden.size() ? hidden[l] : 1;
    Layer layer{.in = (from + 3) / 4, .out = (to + 3) / 4, .weights = weights_.size()};
    layer.biases = layer.weights + 16 * layer.in * layer.out;
    layer.end = layer.biases + hwy::RoundUpTo(to, 16);
    weights_.resize(layer.end);
    const double deviation = std::sqrt(2.0 / static_cast<double>(from));
    for (std::size_t k = 0; k < from * to; ++k) {
      weights_[layer.weight(k / to, k % to)] = static_cast<float>(deviation * random.normal());
    }
    layers_.push_back(layer);
    from = to;
  }
  first_moments_.resize(weights_.size());
  second_moments_.resize(weights_.size());
}

void Mlp::train(const Batch& batch, int steps, double rate, MlpScratch& scratch) {
  [[maybe_unused]] const FlushDenormals flush;
  const Points points{batch.points, batch.stride, static_cast<std::size_t>(inputs_),
                      batch.ratings.size()};
  const Adam adam{
      weights_.data(), first_moments_.data(), second_moments_.data(), rate, steps_taken_, steps};
  train_network(layers_, points, batch.ratings.data(), adam, scratch);
  steps_taken_ += steps;
}

double Mlp::evaluate(std::span<const double> point, std::span<double> gradient,
                     MlpScratch& scratch) const {
  return evaluate_network(layers_, weights_.data(), point, gradient, scratch);
}

void Mlp::keep(Archive& archive) {
  archive.fixed("weights", std::span(weights_)).fixed("first_moments", std::span(first_moments_));
  archive.fixed("second_moments", std::span(second_moments_))("steps", steps_taken_);
  archive.expect(steps_taken_ >= 0 && steps_taken_ < INT64_MAX / 2);
}

}  // namespace covey::learn
