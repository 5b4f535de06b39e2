#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "track/learn/mlp.h"

namespace covey::test {

// The same network and Adam steps as learn::Mlp, in plain loops and double precision.
class PlainNetwork {
 public:
  using Values = std::vector<double>;

  PlainNetwork(const learn::Mlp& source, std::vector<int> sizes)
      : sizes_(std::move(sizes)), parameters_(parameters_of(source)) {
    first_ = second_ = Values(parameters_.size());
  }

  // Layer by layer and neuron by neuron: its weights, then its bias.
  Values parameters_of(const learn::Mlp& source) const {
    Values result;
    for (int l = 0; l + 1 < std::ssize(sizes_); ++l) {
      for (int to = 0; to < sizes_[l + 1]; ++to) {
        for (int from = 0; from < sizes_[l]; ++from) result.push_back(source.weight(l, from, to));
        result.push_back(source.bias(l, to));
      }
    }
    return result;
  }
  Values& parameters() { return parameters_; }

  double output(const Values& point) const { return forward(point).back()[0]; }

  // Adds seed × ∂output/∂parameters to `slopes`, and returns seed × ∂output/∂point.
  Values backward(const Values& point, double seed, Values& slopes) const {
    const std::vector<Values> layers = forward(point);
    Values delta{seed};
    std::size_t at = parameters_.size();
    for (std::size_t l = sizes_.size() - 1; l-- > 0;) {
      Values before(sizes_[l]);
      for (std::size_t to = delta.size(); to-- > 0;) {
        slopes[--at] += delta[to];
        for (std::size_t from = before.size(); from-- > 0;) {
          slopes[--at] += delta[to] * layers[l][from];
          if (l == 0 || layers[l][from] > 0) before[from] += delta[to] * parameters_[at];
        }
      }
      delta = before;
    }
    return delta;
  }

  Values loss_gradient(const std::vector<Values>& points, const Values& ratings) const {
    Values slopes(parameters_.size());
    for (std::size_t q = 0; q < points.size(); ++q) {
      backward(points[q], 2 * (output(points[q]) - ratings[q]) / std::ssize(points), slopes);
    }
    return slopes;
  }

  void train(const std::vector<Values>& points, const Values& ratings, int steps, double rate) {
    for (int step = 0; step < steps; ++step) {
      const Values g = loss_gradient(points, ratings);
      ++steps_;
      for (std::size_t k = 0; k < g.size(); ++k) {
        first_[k] = 0.9 * first_[k] + 0.1 * g[k];
        second_[k] = 0.999 * second_[k] + 0.001 * g[k] * g[k];
        parameters_[k] -= rate * first_[k] / (1 - std::pow(0.9, steps_)) /
                          (std::sqrt(second_[k] / (1 - std::pow(0.999, steps_))) + 1e-8);
      }
    }
  }

 private:
  std::vector<Values> forward(const Values& point) const {
    std::vector<Values> layers{point};
    std::size_t at = 0;
    for (std::size_t l = 1; l < sizes_.size(); ++l) {
      Values next(sizes_[l]);
      for (double& neuron : next) {
        for (const double input : layers.back()) neuron += parameters_[at++] * input;
        neuron += parameters_[at++];
        if (l + 1 < sizes_.size()) neuron = std::max(0.0, neuron);
      }
      layers.push_back(next);
    }
    return layers;
  }

  std::vector<int> sizes_;
  Values parameters_, first_, second_;
  int steps_ = 0;
};

}  // namespace covey::test
