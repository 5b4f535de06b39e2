#include <algorithm>

#include "track/learn/preference.h"

namespace covey::learn {
namespace {

class Network final : public Preference {
 public:
  Network(Mlp network, int steps, double rate)
      : network_(std::move(network)), steps_(steps), rate_(rate) {}

  void add(const Observation& observation) override {
    const std::pair key(observation.step, observation.question);
    const std::size_t known = std::ranges::find(keys_, key) - keys_.begin();
    if (known < keys_.size()) {
      ratings_[known] = observation.value;
      return;
    }
    keys_.push_back(key);
    ratings_.push_back(observation.value);
    points_.insert(points_.end(), observation.point.begin(), observation.point.end());
  }

  void gradient(std::span<const double> point, std::span<double> slopes,
                MlpScratch& scratch) override {
    if (!ratings_.empty()) {
      std::vector<double> columns(points_.size());
      for (std::size_t k = 0; k < points_.size(); ++k) {
        columns[k % point.size() * ratings_.size() + k / point.size()] = points_[k];
      }
      network_.train({columns.data(), ratings_.size(), ratings_}, steps_, rate_, scratch);
      trained_ = true;
      keys_.clear();
      ratings_.clear();
      points_.clear();
    }
    std::ranges::fill(slopes, 0);
    if (trained_) network_.evaluate(point, slopes, scratch);
  }

  void keep(Archive& archive) override {
    archive("network", network_)("trained", trained_);
    archive("keys", keys_)("points", points_)("ratings", ratings_);
    archive.expect(keys_.size() == ratings_.size() &&
                   points_.size() == ratings_.size() * network_.inputs());
  }

 private:
  Mlp network_;
  int steps_;
  double rate_;
  bool trained_ = false;
  std::vector<std::pair<int, int>> keys_;
  std::vector<double> points_, ratings_;
};

}  // namespace

std::unique_ptr<Preference> make_network(Mlp network, int steps, double rate) {
  return std::make_unique<Network>(std::move(network), steps, rate);
}

}  // namespace covey::learn
