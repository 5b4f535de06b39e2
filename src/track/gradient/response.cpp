#include "track/gradient/response.h"

#include <algorithm>

#include "base/wide.h"

namespace covey::tracking {

void Response::run(Output output, const Array& x, const Array& s, const Array& r, Array& results,
                   CostScratch& scratch) const {
  costs_->run(output, {step_, agents_, agents_.count, x.data(), s.data(), r.data()}, results,
              scratch);
}

void Response::stand_at(const Costs& costs, Output gradient, const Lanes& lanes,
                        CostScratch& scratch) {
  costs_ = &costs;
  gradient_ = gradient;
  step_ = lanes.step;
  agents_ = lanes.agents;
  const auto gather = [&](const double* from, std::size_t components, Array& into) {
    into.resize(components * agents_.count);
    for (std::size_t k = 0; k < components; ++k) {
      std::copy_n(from + k * lanes.stride, agents_.count, &into[k * agents_.count]);
    }
  };
  gather(lanes.x, costs.n, x_);
  gather(lanes.s, costs.m, s_);
  gather(lanes.r, costs.m, r_);
  run(Output::kShare, x_, {}, {}, shares_, scratch);
  run(gradient_, x_, s_, {}, slopes_, scratch);
  run(Output::kPull, x_, {}, r_, pull_, scratch);
}

COVEY_WIDE const std::vector<double>& Response::to(std::span<const double> move, double gain,
                                                   CostScratch& scratch) {
  const std::size_t size = x_.size();
  moved_x_.resize(size);
  for (std::size_t k = 0; k < size; ++k) moved_x_[k] = x_[k] + move[k];
  run(Output::kShare, moved_x_, {}, {}, moved_s_, scratch);
  for (std::size_t k = 0; k < s_.size(); ++k)
    moved_s_[k] = s_[k] + gain * (moved_s_[k] - shares_[k]);
  run(gradient_, moved_x_, moved_s_, {}, moved_slopes_, scratch);
  moved_r_.resize(r_.size());
  for (std::size_t k = 0; k < r_.size(); ++k) {
    moved_r_[k] = r_[k] + gain * (moved_slopes_[size + k] - slopes_[size + k]);
  }
  run(Output::kPull, moved_x_, {}, moved_r_, change_, scratch);
  for (std::size_t k = 0; k < size; ++k)
    change_[k] = change_[k] - pull_[k] + (moved_slopes_[k] - slopes_[k]);
  return change_;
}

}  // namespace covey::tracking
