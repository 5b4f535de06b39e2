#include "track/gradient/gradient_block.h"

#include <algorithm>
#include <utility>

#include "base/wide.h"
#include "track/algorithm/workspace.h"

namespace covey::tracking {

GradientBlock::GradientBlock(const Context& context, const Graph& graph)
    : Block(context), direction_(x_.size()), shares_(m_ * count_), slopes_(m_ * count_) {
  if (context.stepping.patience > 0) {
    links_ = std::make_unique<Links>(graph, context.costs.roll, Links::Widths{2 * m_, 4 * m_},
                                     context.stepping.patience);
  } else {
    mixer_ = {graph, context.costs.roll};
    if (!context.asking.learns() && context.sets.are_boxes()) mixer_.pack();
  }
  size_memories();
  // Even with no aggregate, a tile's pointers must lie within the array.
  trackers_.fill(std::vector<double>(std::max<std::size_t>(1, 2 * m_) * count_));

  const Tile all{0, count_};
  const Costs& costs = context.costs;
  Workspace work;
  costs.run(Output::kStart, lanes(all), x_, work.costs);
  context.sets.evaluate(0, all, work.sets, work.costs);
  context.sets.project(0, all, x_.data(), count_, work.sets);
  costs.run(Output::kShare, lanes(all), shares_, work.costs);
  std::ranges::copy(shares_, s());  // s_0 = φ_0(x_0)
  if (context.asking.learns()) {
    people_ =
        std::make_unique<People>(costs, context.sets, context.asking, context.seed, lanes(all));
  }
  // r_0 = ∇₂V + ∇₂Û holds the very estimate that the first update subtracts.
  update_slopes(all, work);
}

void GradientBlock::size_memories() {
  const Stepping& stepping = context_.stepping;
  velocity_.resize(stepping.drift > 0 ? x_.size() : 0);
  last_move_.resize(stepping.watch ? x_.size() : 0);
  paces_.resize(stepping.watch ? count_ : 0);
}

void GradientBlock::compose(std::size_t lane, std::size_t link, std::span<double> message) const {
  for (std::size_t k = 0; k < 2 * m_; ++k) message[k] = trackers_[step_ % 2][k * count_ + lane];
  if (links_) std::ranges::copy(links_->own(link), message.begin() + 2 * m_);
}

void GradientBlock::set_absent(std::size_t lane, bool absent) {
  Block::set_absent(lane, absent);
  for (std::size_t at = lane; absent && at < velocity_.size(); at += count_) velocity_[at] = 0;
}

std::size_t GradientBlock::tile_size() const {
  constexpr std::size_t kSlowTile = 8;  // With learners or projections.
  const std::size_t usual =
      context_.asking.learns() || !context_.sets.are_boxes() ? kSlowTile : Mixer::kWindow;
  return std::max(context_.costs.least_tile,
                  context_.asking.user.learner == Learner::kMlp ? 1 : usual);
}

Lanes GradientBlock::lanes(Tile tile) const {
  const double* trackers = trackers_[step_ % 2].data() + tile.first;
  return {step_, tile, count_, x_.data() + tile.first, trackers, trackers + m_ * count_};
}

// x⁺ = P[x + δ(P[x − αd] − x) + v]. With a fixed set and no drift, the outer P and v do nothing.
COVEY_WIDE void GradientBlock::propose(Tile tile, Workspace& work) {
  const double delta = context_.stepping.delta;
  const bool drifts = context_.stepping.drift > 0;
  work.next.resize(n_ * tile.count);
  const auto for_each = [&](auto update) {
    for (std::size_t k = 0; k < n_; ++k) {
      const std::size_t row = k * count_ + tile.first;
      for (std::size_t j = 0; j < tile.count; ++j)
        update(work.next[k * tile.count + j], row + j, j);
    }
  };
  const auto project = [&] {
    context_.sets.project(step_, tile, work.next.data(), tile.count, work.sets);
  };
  for_each([&](double& to, std::size_t at, std::size_t j) {
    to = x_[at] - work.lengths[j] * direction_[at];
  });
  project();
  if (delta < 1) {
    for_each([&](double& to, std::size_t at, std::size_t) { to = x_[at] + delta * (to - x_[at]); });
  }
  if (drifts) for_each([&](double& to, std::size_t at, std::size_t) { to += velocity_[at]; });
  // Well short of its end, a move within a fixed box stays there even after rounding. Live
  // input can move a box too, and is always watched.
  const bool inside = delta <= 0.5 && context_.sets.are_boxes() && !context_.costs.set_moves &&
                      !context_.stepping.watch;
  if (drifts || (delta < 1 && !inside)) project();
}

void GradientBlock::move(Tile tile, Workspace& work) {
  const Stepping& stepping = context_.stepping;
  const bool learns = context_.asking.learns();
  work.lengths.assign(tile.count, stepping.alpha);
  for (std::size_t j = 0; stepping.chosen && stepping.watch && j < tile.count; ++j) {
    double& length = work.lengths[j] *= paces_[tile.first + j].gain;
    // The steps could not allow for a person's curvature.
    if (learns)
      length /= 1 + length * stepping.delta * people_->stiffness(tile.first + j, stepping.feedback);
  }
  for (std::size_t j = 0; !absent_.empty() && j < tile.count; ++j) {
    if (absent_[tile.first + j] != 0) work.lengths[j] = 0;
  }
  context_.sets.evaluate(step_, tile, work.sets, work.costs);
  propose(tile, work);
  if (stepping.watch) {
    // The directions belong to the last step.
    Lanes before = lanes(tile);
    before.s = trackers_[--before.step % 2].data() + tile.first;
    before.r = before.s + m_ * count_;
    work.response.stand_at(context_.costs, context_.asking.gradient(), before, work.costs);
    measure_strides(tile, work);
    while (stepping.chosen && back_off(tile, work)) {
      propose(tile, work);
      measure_strides(tile, work);
    }
    keep_pace(tile, work);
  }
  for (std::size_t k = 0; k < n_; ++k) {
    std::copy_n(&work.next[k * tile.count], tile.count, &x_[k * count_ + tile.first]);
  }
}

void GradientBlock::begin(const Round& round, Messages inbox) {
  Block::begin(round, inbox);
  if (!links_) mixer_.hear(inbox, m_);
}

void GradientBlock::mix(Tile tile) {
  if (!links_) {
    for (std::size_t k = 0; k < m_; ++k) mixer_.mix(tile, k, {s() + k * count_, r() + k * count_});
    return;
  }
  for (std::size_t row = tile.first; row < shares_.size(); row += count_) {
    std::copy_n(&shares_[row], tile.count, s() + row);
    std::copy_n(&slopes_[row], tile.count, r() + row);
  }
  const double* before = trackers_[(step_ - 1) % 2].data();
  for (std::size_t lane = tile.first; lane < tile.first + tile.count; ++lane)
    links_->add_flows(lane, before + lane, s() + lane, count_);
}

void GradientBlock::advance(Tile tile, Workspace& work) {
  move(tile, work);
  mix(tile);
  // s⁺ = Σ_j w_ij s_j + φ⁺(x⁺) − φ(x)
  context_.costs.run(Output::kShare, lanes(tile), work.results, work.costs);
  add_changes(work.results.data(), tile, shares_, s());
  if (people_) people_->ask(lanes(tile), absent_, work);
}

COVEY_WIDE void GradientBlock::add_changes(const double* __restrict fresh, Tile tile,
                                           std::vector<double>& last, double* tracker) const {
  for (std::size_t k = 0; k < m_; ++k, fresh += tile.count) {
    const std::size_t row = k * count_ + tile.first;
    double* __restrict sum = tracker + row;
    double* __restrict old = &last[row];
    const auto add = [&](std::size_t j) { sum[j] += fresh[j] - std::exchange(old[j], fresh[j]); };
    constexpr std::size_t kStretch = 32;  // Four cache lines between fetches.
    std::size_t j = 0;
    for (; j + kStretch <= tile.count; j += kStretch) {
      fetch_ahead(old + j, kStretch);
      for (std::size_t lane = 0; lane < kStretch; ++lane) add(j + lane);
    }
    for (; j < tile.count; ++j) add(j);
  }
}

COVEY_WIDE void GradientBlock::update_slopes(Tile tile, Workspace& work) {
  const Costs& costs = context_.costs;
  const bool exact = context_.asking.user.learner == Learner::kExact;
  std::vector<double>& gradient = work.results;
  costs.run(exact ? Output::kTrueGradient : Output::kKnownGradient, lanes(tile), gradient,
            work.costs);
  if (people_) people_->add_gradients(lanes(tile), gradient, work);
  // r⁺ = Σ_j w_ij r_j + ∇₂f̂⁺(x⁺, s⁺) − ∇₂f̂(x, s)
  add_changes(gradient.data() + n_ * tile.count, tile, slopes_, r());
  // d = ∇₁f̂ + ∇φ r. As r tracks a mean, equation (3)'s further 1/N does not belong here.
  costs.run(Output::kPull, lanes(tile), &direction_[tile.first], count_, work.costs);
  for (std::size_t k = 0; k < n_; ++k) {
    for (std::size_t j = 0; j < tile.count; ++j) {
      direction_[k * count_ + tile.first + j] += gradient[k * tile.count + j];
    }
  }
}

void GradientBlock::Pace::keep(Archive& archive) {
  archive("gain", gain)("peak", peak)("record", record)("records", records);
  archive("suspicion", suspicion)("back_offs", back_offs);
  archive.expect(gain >= 0 && gain <= kTopGain);
}

void GradientBlock::keep(Archive& archive, int format) {
  size_memories();
  archive("step", step_);
  archive.expect(step_ >= 0 && step_ < INT32_MAX / 2);
  for (std::vector<double>* values :
       {&x_, &direction_, &velocity_, &last_move_, &shares_, &slopes_, &trackers_[step_ % 2]}) {
    archive.fixed("", std::span(*values));
  }
  archive.fixed("paces", std::span(paces_));
  if (links_) archive("flows", *links_);
  if (people_) people_->keep(archive, format);
}

}  // namespace covey::tracking
