// Each 128-bit block of a vector holds one group of four neurons for one point, so a vector holds
// that group for 1, 2 or 4 points (a "pack"). Activations are stored as [pack][group][lane].
// Neither the width nor the batch is then padded past a multiple of four, and the weight gradient
// needs no sum across the lanes of a block.
#include "track/learn/mlp_kernel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

// Arrays of vectors need a known size, and the other x86 targets add nothing for floats.
#define HWY_DISABLED_TARGETS                                                          \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | \
   HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "track/learn/mlp_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace covey::learn::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using Tag = hn::ScalableTag<float>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr hn::Full128<float> kBlock;
constexpr size_t kLanes = hn::MaxLanes(kTag);
constexpr size_t kPack = kLanes / 4;

// Tiles of accumulators that fill the 32 or 16 vector registers.
constexpr bool kManyRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr size_t kTileGroups = 5;
constexpr size_t kTilePacks = kManyRegisters ? 5 : 2;
constexpr size_t kTileRows = kManyRegisters ? 4 : 2;

// Unrolls body(0) ... body(N − 1), with each index a constant.
template <size_t N, class Body>
HWY_INLINE void repeat(Body body) {
  if constexpr (N > 0) {
    repeat<N - 1>(body);
    body(std::integral_constant<size_t, N - 1>());
  }
}

// Covers [first, count) with tiles of N and one smaller tile: body(size, start).
template <size_t N, class Body>
HWY_INLINE void tiles(size_t count, Body body, size_t first = 0) {
  for (; first + N <= count; first += N) body(std::integral_constant<size_t, N>(), first);
  if constexpr (N > 1) {
    if (first < count) tiles<N - 1>(count, body, first);
  }
}

enum class Pass { kHidden, kLinear, kBackward };

// to = from × weights over `packs` packs. Forward passes add `extra`, the biases. The backward
// pass keeps only the entries where `extra`, the activations, is positive.
struct Product {
  const float* from;
  size_t in;
  const float* weights;
  size_t out;
  const float* extra;
  float* to;
  size_t packs;
};

template <Pass kPass, size_t kPacks, size_t kGroups>
HWY_FLATTEN HWY_INLINE void multiply_tile(const Product& p, size_t pack, size_t group) {
  std::array<std::array<Vec, kGroups>, kPacks> sum;
  repeat<kGroups>([&](auto g) HWY_ATTR {
    const Vec start =
        kPass == Pass::kBackward ? hn::Zero(kTag) : hn::LoadDup128(kTag, p.extra + 4 * (group + g));
    repeat<kPacks>([&](auto s) HWY_ATTR { sum[s][g] = start; });
  });
  const size_t step = p.in * kLanes;
  const float* from = p.from + pack * step;
  const float* weights = p.weights + 16 * group;
  for (size_t k = p.in; k > 0; --k, from += kLanes, weights += 16 * p.out) {
    repeat<4>([&](auto lane) HWY_ATTR {
      std::array<Vec, kPacks> x;
      repeat<kPacks>([&](auto s) HWY_ATTR {
        x[s] = hn::Broadcast<decltype(lane)::value>(hn::Load(kTag, from + s * step));
      });
      repeat<kGroups>([&](auto g) HWY_ATTR {
        const Vec w = hn::LoadDup128(kTag, weights + 16 * g + 4 * lane);
        repeat<kPacks>([&](auto s) HWY_ATTR { sum[s][g] = hn::MulAdd(x[s], w, sum[s][g]); });
      });
      HWY_FENCE;  // Or the compiler keeps the loads for all four lanes, and spills the sums.
    });
  }
  const size_t out = p.out;
  float* to = p.to + (pack * out + group) * kLanes;
  const float* active = kPass == Pass::kBackward ? p.extra + (to - p.to) : nullptr;
  repeat<kPacks>([&](auto s) HWY_ATTR {
    repeat<kGroups>([&](auto g) HWY_ATTR {
      const size_t at = (s * out + g) * kLanes;
      Vec value = sum[s][g];
      if constexpr (kPass == Pass::kHidden) value = hn::Max(hn::Zero(kTag), value);
      if constexpr (kPass == Pass::kBackward) {
        value = hn::IfThenElseZero(hn::Gt(hn::Load(kTag, active + at), hn::Zero(kTag)), value);
      }
      hn::Store(value, kTag, to + at);
    });
  });
}

template <Pass kPass>
HWY_NOINLINE void multiply(const Product& p) {
  tiles<kTileGroups>(p.out, [&](auto groups, size_t group) HWY_ATTR {
    tiles<kTilePacks>(p.packs, [&](auto packs, size_t pack) HWY_ATTR {
      multiply_tile<kPass, decltype(packs)::value, decltype(groups)::value>(p, pack, group);
    });
  });
}

// Adds up a vector's blocks: the points of a pack.
template <class D>
HWY_INLINE hn::Vec<decltype(kBlock)> sum_blocks(D /*tag*/, hn::Vec<D> v) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return v;
  } else {
    const hn::Half<D> half;
    return sum_blocks(half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// slope[from][to] = Σ_points activation[from] × delta[to], for rows kFirst... of input group `in`.
template <size_t kFirst, size_t kGroups>
HWY_FLATTEN HWY_INLINE void slope_tile(const Layer& layer, const float* activations,
                                       const float* deltas, size_t packs, size_t in, size_t group,
                                       float* slopes) {
  std::array<std::array<Vec, kGroups>, kTileRows> sum;
  repeat<kTileRows>([&](auto r) HWY_ATTR {
    repeat<kGroups>([&](auto g) HWY_ATTR { sum[r][g] = hn::Zero(kTag); });
  });
  activations += in * kLanes;
  deltas += group * kLanes;
  for (; packs > 0; --packs, activations += layer.in * kLanes, deltas += layer.out * kLanes) {
    std::array<Vec, kTileRows> x;
    repeat<kTileRows>([&](auto r) HWY_ATTR {
      x[r] = hn::Broadcast<kFirst + decltype(r)::value>(hn::Load(kTag, activations));
    });
    repeat<kGroups>([&](auto g) HWY_ATTR {
      const Vec delta = hn::Load(kTag, deltas + g * kLanes);
      repeat<kTileRows>([&](auto r) HWY_ATTR { sum[r][g] = hn::MulAdd(x[r], delta, sum[r][g]); });
    });
  }
  slopes += layer.weight(4 * in + kFirst, 4 * group);
  repeat<kGroups>([&](auto g) HWY_ATTR {
    repeat<kTileRows>([&](auto r) HWY_ATTR {
      hn::Store(sum_blocks(kTag, sum[r][g]), kBlock, slopes + 16 * g + 4 * r);
    });
  });
}

template <size_t kGroups>
HWY_FLATTEN HWY_INLINE void bias_slope_tile(const Layer& layer, const float* deltas, size_t packs,
                                            size_t group, float* slopes) {
  std::array<Vec, kGroups> sum;
  repeat<kGroups>([&](auto g) HWY_ATTR { sum[g] = hn::Zero(kTag); });
  for (deltas += group * kLanes; packs > 0; --packs, deltas += layer.out * kLanes) {
    repeat<kGroups>(
        [&](auto g) HWY_ATTR { sum[g] = hn::Add(sum[g], hn::Load(kTag, deltas + g * kLanes)); });
  }
  repeat<kGroups>([&](auto g) HWY_ATTR {
    hn::Store(sum_blocks(kTag, sum[g]), kBlock, slopes + layer.biases + 4 * (group + g));
  });
}

HWY_NOINLINE void find_slopes(const Layer layer, const float* activations, const float* deltas,
                              size_t packs, float* slopes) {
  tiles<kTileGroups>(layer.out, [&](auto groups, size_t group) HWY_ATTR {
    constexpr size_t kGroups = decltype(groups)::value;
    for (size_t in = 0; in < layer.in; ++in) {
      repeat<4 / kTileRows>([&](auto part) HWY_ATTR {
        slope_tile<kTileRows* decltype(part)::value, kGroups>(layer, activations, deltas, packs, in,
                                                              group, slopes);
      });
    }
    bias_slope_tile<kGroups>(layer, deltas, packs, group, slopes);
  });
}

void transpose(const Layer layer, const float* weights, float* transposed) {
  weights += layer.weights;
  for (size_t in = 0; in < layer.in; ++in) {
    for (size_t out = 0; out < layer.out; ++out, weights += 16) {
      float* tile = transposed + 16 * (out * layer.in + in);
#if HWY_MAX_BYTES >= 64
      static constexpr std::array<int, 16> kOrder{0, 4, 8,  12, 1, 5, 9,  13,
                                                  2, 6, 10, 14, 3, 7, 11, 15};
      const auto order = hn::SetTableIndices(kTag, kOrder.data());
      hn::Store(hn::TableLookupLanes(hn::Load(kTag, weights), order), kTag, tile);
#else
      hn::StoreInterleaved4(hn::Load(kBlock, weights), hn::Load(kBlock, weights + 4),
                            hn::Load(kBlock, weights + 8), hn::Load(kBlock, weights + 12), kBlock,
                            tile);
#endif
    }
  }
}

// Adam (Kingma and Ba 2015), with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8:
//   m ← β₁m + (1−β₁)g,  v ← β₂v + (1−β₂)g²,  θ ← θ − rate·m/(1−β₁ᵏ) / (√(v/(1−β₂ᵏ)) + ε).
constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;

void descend(const Layer layer, const float* slopes, const Adam adam, float rate, float unbias) {
  const auto all = [](double value) HWY_ATTR { return hn::Set(kTag, static_cast<float>(value)); };
  for (size_t k = layer.weights; k < layer.end; k += kLanes) {
    const Vec g = hn::Load(kTag, slopes + k);
    const Vec m = hn::MulAdd(all(kBeta1), hn::Load(kTag, adam.first_moments + k),
                             hn::Mul(all(1 - kBeta1), g));
    const Vec v = hn::MulAdd(all(kBeta2), hn::Load(kTag, adam.second_moments + k),
                             hn::Mul(hn::Mul(all(1 - kBeta2), g), g));
    const Vec step = hn::Div(m, hn::Add(hn::Sqrt(hn::Mul(all(unbias), v)), all(1e-8)));
    hn::Store(m, kTag, adam.first_moments + k);
    hn::Store(v, kTag, adam.second_moments + k);
    hn::Store(hn::NegMulAdd(all(rate), step, hn::Load(kTag, adam.weights + k)), kTag,
              adam.weights + k);
  }
}

// The passes of one network over one batch, in scratch memory.
class Passes {
 public:
  Passes(std::span<const Layer> layers, const Points& points, MlpScratch& scratch)
      : layers_(layers), packs_((points.count + kPack - 1) / kPack) {
    size_t groups = 0;
    size_t widest = 1;
    size_t largest = 0;
    for (const Layer& layer : layers) {
      groups += layer.in;
      widest = std::max(widest, layer.in);
      largest = std::max(largest, layer.biases - layer.weights);
    }
    const size_t parameters = layers.back().end;
    scratch.assign(parameters + largest + size(groups + 2 * widest), 0);
    slopes_ = scratch.data();
    transposed_ = slopes_ + parameters;
    deltas_ = transposed_ + largest;
    next_deltas_ = deltas_ + size(widest);
    activations_ = next_deltas_ + size(widest);
    for (size_t q = 0; q < points.count; ++q) {
      for (size_t k = 0; k < points.dimension; ++k) {
        activations_[(q / kPack * layers[0].in + k / 4) * kLanes + q % kPack * 4 + k % 4] =
            static_cast<float>(points.values[k * points.stride + q]);
      }
    }
  }

  // Returns the outputs, that of point q at [4q], for the caller to overwrite with their deltas.
  float* forward(const float* weights) {
    for (const Layer& layer : layers_.first(layers_.size() - 1)) {
      float* next = activations_ + size(layer.in);
      multiply<Pass::kHidden>(product(layer, weights, next));
      activations_ = next;
    }
    multiply<Pass::kLinear>(product(layers_.back(), weights, deltas_));
    return deltas_;
  }

  // Sets the slopes of the layer that the backward pass has reached.
  const float* slopes(size_t l) {
    find_slopes(layers_[l], activations_, deltas_, packs_, slopes_);
    return slopes_;
  }

  // Carries the deltas from layer l's outputs to its inputs, and returns them.
  const float* backward(size_t l, const float* weights) {
    const Layer& layer = layers_[l];
    transpose(layer, weights, transposed_);
    // Inputs have no ReLU; a linear pass on the unused slopes, all zero, adds no bias either.
    const float* extra = l > 0 ? activations_ : slopes_;
    const Product product{deltas_, layer.out, transposed_, layer.in, extra, next_deltas_, packs_};
    if (l > 0) {
      multiply<Pass::kBackward>(product);
      activations_ -= size(layers_[l - 1].in);
    } else {
      multiply<Pass::kLinear>(product);
    }
    std::swap(deltas_, next_deltas_);
    return deltas_;
  }

  size_t size(size_t groups) const { return groups * packs_ * kLanes; }

 private:
  Product product(const Layer& layer, const float* weights, float* to) const {
    return {activations_, layer.in, weights + layer.weights, layer.out, weights + layer.biases,
            to,           packs_};
  }

  std::span<const Layer> layers_;
  size_t packs_;
  float* slopes_;
  float* transposed_;
  float* deltas_;
  float* next_deltas_;
  float* activations_;  // The inputs of the layer that the passes have reached.
};

void train(std::span<const Layer> layers, const Points& points, const double* ratings,
           const Adam& adam, MlpScratch& scratch) {
  Passes passes(layers, points, scratch);
  const float scale = 2 / static_cast<float>(points.count);
  double decay1 = std::pow(kBeta1, adam.steps_taken);
  double decay2 = std::pow(kBeta2, adam.steps_taken);
  for (int step = 0; step < adam.steps; ++step) {
    float* outputs = passes.forward(adam.weights);
    for (size_t q = 0; q < points.count; ++q) {
      outputs[4 * q] = scale * (outputs[4 * q] - static_cast<float>(ratings[q]));
    }
    std::fill(outputs + 4 * points.count, outputs + passes.size(1), 0.0f);
    decay1 *= kBeta1;
    decay2 *= kBeta2;
    const auto rate = static_cast<float>(adam.rate / (1 - decay1));
    const auto unbias = static_cast<float>(1 / (1 - decay2));
    for (size_t l = layers.size(); l-- > 0;) {
      const float* slopes = passes.slopes(l);
      if (l > 0) passes.backward(l, adam.weights);
      descend(layers[l], slopes, adam, rate, unbias);
    }
  }
}

double evaluate(std::span<const Layer> layers, const float* weights, std::span<const double> point,
                std::span<double> gradient, MlpScratch& scratch) {
  Passes passes(layers, {point.data(), 1, point.size(), 1}, scratch);
  const float output = std::exchange(*passes.forward(weights), 1.0f);
  for (size_t l = layers.size() - 1; l > 0; --l) passes.backward(l, weights);
  const float* deltas = passes.backward(0, weights);
  for (size_t k = 0; k < gradient.size(); ++k) gradient[k] = deltas[k / 4 * kLanes + k % 4];
  return output;
}

}  // namespace
}  // namespace covey::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace covey::learn {

HWY_EXPORT(train);
HWY_EXPORT(evaluate);

void train_network(std::span<const Layer> layers, const Points& points, const double* ratings,
                   const Adam& adam, MlpScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(train)(layers, points, ratings, adam, scratch);
}

double evaluate_network(std::span<const Layer> layers, const float* weights,
                        std::span<const double> point, std::span<double> gradient,
                        MlpScratch& scratch) {
  return HWY_DYNAMIC_DISPATCH(evaluate)(layers, weights, point, gradient, scratch);
}

std::vector<std::int64_t> kernel_targets() { return hwy::SupportedAndGeneratedTargets(); }

}  // namespace covey::learn
#endif
