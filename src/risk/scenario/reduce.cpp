#include "risk/scenario/reduce.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/table.h"
#include "risk/scenario/hull.h"

namespace covey::scenario {
namespace {

using Entry = SampledRows::Entry;

// Past this many rows, checking points against the samples costs less than carrying them.
constexpr std::size_t kLargestFront = 8;
constexpr std::size_t kLargestHull = 40;

// The samples that no other dominates.
class Front {
 public:
  // For each feature, whether a larger value always tightens the row (+1), loosens it (−1), or
  // may do either (0).
  Front(std::vector<int> harder, std::size_t most) : harder_(std::move(harder)), most_(most) {}

  // Feature k of the sample is values[k * stride].
  void add(std::size_t sample, const double* values, std::size_t stride) {
    for (const Member& member : members_) {
      if (implies(member.values.data(), 1, values, stride)) return;
    }
    std::erase_if(members_, [&](const Member& member) {
      return implies(values, stride, member.values.data(), 1);
    });
    if (members_.size() == most_) {
      overflowed_ = true;
      return;
    }
    members_.push_back({sample, std::vector<double>(harder_.size())});
    for (std::size_t k = 0; k < harder_.size(); ++k) members_.back().values[k] = values[k * stride];
  }

  struct Member {
    std::size_t sample;
    std::vector<double> values;
  };
  const std::vector<Member>& members() const { return members_; }
  bool overflowed() const { return overflowed_; }

 private:
  bool implies(const double* a, std::size_t a_stride, const double* b, std::size_t b_stride) const {
    for (std::size_t k = 0; k < harder_.size(); ++k) {
      const double difference = a[k * a_stride] - b[k * b_stride];
      if (harder_[k] == 0 ? difference != 0 : harder_[k] * difference < 0) return false;
    }
    return true;
  }

  std::vector<int> harder_;
  std::size_t most_;
  std::vector<Member> members_;
  bool overflowed_ = false;
};

// `side` is +1 for the row's upper bound and −1 for its lower one.
std::vector<int> find_harder(const Model& model, const Entry& entry, int side) {
  std::vector<int> harder;
  for (const SampledRows::Part& part : entry.parts) {
    double least = 0;
    double most = 0;
    for (const auto [term, factor] : part.factors) {
      const bool right = term == Uncertain::kRightSide;
      const Variable& x =
          right ? Variable{"", -1, -1} : model.variables[entry.certain.terms[term].index];
      least += std::min(factor * x.lower, factor * x.upper);
      most += std::max(factor * x.lower, factor * x.upper);
    }
    const int sign = most <= 0 ? -1 : 0;
    harder.push_back(side * (least >= 0 ? 1 : sign));
  }
  return harder;
}

// Finds the samples that matter to each side of each row, among the first `samples`.
class Fronts {
 public:
  Fronts(const SampledRows& sampled, std::size_t samples, std::size_t largest_hull,
         std::size_t largest_front)
      : sampled_(sampled),
        samples_(samples),
        largest_hull_(largest_hull),
        largest_front_(largest_front) {}

  // Rows with the same features and signs, such as a running sum's, share their front.
  const Front& of(const Entry& entry, int side) {
    std::pair key{std::vector<int>(), find_harder(sampled_.agent().model, entry, side)};
    for (const SampledRows::Part& part : entry.parts) key.first.push_back(part.feature);
    if (!known_.contains(key)) known_.emplace(key, find(entry, key.second));
    return known_.at(key);
  }

 private:
  Front find(const Entry& entry, const std::vector<int>& harder) const {
    std::vector<double> values;
    formula::Scratch scratch;
    if (harder.size() <= 2) {
      sampled_.evaluate(entry, 0, samples_, values, scratch);
      values.resize(2 * samples_);
      Front front(harder, largest_hull_);
      const std::span<const double> all = values;
      for (const std::size_t j : convex_hull(all.first(samples_), all.last(samples_))) {
        front.add(j, &values[j], samples_);
      }
      return front;
    }
    Front front(harder, largest_front_);
    for (std::size_t first = 0; first < samples_ && !front.overflowed();
         first += SampledRows::kChunk) {
      const std::size_t count = std::min(SampledRows::kChunk, samples_ - first);
      sampled_.evaluate(entry, first, count, values, scratch);
      for (std::size_t j = 0; j < count; ++j) front.add(first + j, &values[j], count);
    }
    return front;
  }

  const SampledRows& sampled_;
  std::size_t samples_, largest_hull_, largest_front_;
  std::map<std::pair<std::vector<int>, std::vector<int>>, Front> known_;
};

std::vector<int> sides_of(const Row& row) {
  std::vector<int> sides;
  if (std::isfinite(row.upper)) sides.push_back(1);
  if (std::isfinite(row.lower)) sides.push_back(-1);
  return sides;
}

}  // namespace

std::int64_t count_support(const SampledRows& sampled, std::size_t samples) {
  if (samples == 0) return 0;
  constexpr std::size_t kMostCompared = 5000;
  Fronts fronts(sampled, samples, kMostCompared, kMostCompared);
  std::set<std::size_t> support;
  for (const Entry& entry : sampled.rows()) {
    for (const int side : sides_of(entry.certain)) {
      const Front& front = fronts.of(entry, side);
      if (front.overflowed()) return static_cast<std::int64_t>(samples);
      for (const Front::Member& member : front.members()) support.insert(member.sample);
    }
  }
  return std::ssize(support);
}

Reduction::Reduction(const SampledRows& sampled) : sampled_(sampled) {
  const Model& original = sampled.agent().model;
  model_ = {original.variables, {}, original.constant, original.sense, original.products};
  Fronts fronts(sampled, sampled.samples().rows, kLargestHull, kLargestFront);
  const std::vector<double> origin(original.variables.size());
  auto entry = sampled.rows().begin();
  for (int r = 0; r < std::ssize(original.rows); ++r) {
    if (entry == sampled.rows().end() || entry->row != r) {
      add(original.rows[r], kCertain);
      continue;
    }
    if (entry->only_right_side()) {
      const std::size_t worst = sampled.worst_excess(*entry, origin).sample;
      Row row = sampled.realize(*entry, worst);
      if (entry->bound_of >= 0) {
        Variable& state = model_.variables[entry->bound_of];
        state.lower = std::max(state.lower, row.lower);
        state.upper = std::min(state.upper, row.upper);
      } else {
        add(std::move(row), worst);
      }
      ++entry;
      continue;
    }
    for (const int side : sides_of(entry->certain)) {
      const Front& front = fronts.of(*entry, side);
      for (const Front::Member& member : front.members()) {
        Row row = sampled.realize(*entry, member.sample);
        (side > 0 ? row.lower : row.upper) = -side * kInfinity;
        add(std::move(row), member.sample);
      }
      if (front.overflowed() && (open_.empty() || open_.back() != &*entry))
        open_.push_back(&*entry);
    }
    ++entry;
  }
}

void Reduction::add(Row row, std::size_t sample) {
  model_.rows.push_back(std::move(row));
  samples_.push_back(sample);
}

bool Reduction::add_broken_samples(std::span<const double> x, double tolerance, bool direction) {
  const std::size_t before = model_.rows.size();
  for (const Entry* entry : open_) {
    const Excess worst = sampled_.worst_excess(*entry, x, direction);
    if (worst.amount <= tolerance) continue;
    Row broken = sampled_.realize(*entry, worst.sample);
    const auto same = [&](const Row& other) {
      return other.terms == broken.terms && other.lower == broken.lower &&
             other.upper == broken.upper;
    };
    if (std::ranges::any_of(model_.rows, same)) continue;
    add(std::move(broken), worst.sample);
    added_.emplace_back(entry - sampled_.rows().data(), worst.sample);
  }
  return model_.rows.size() > before;
}

void Reduction::keep(Archive& archive) {
  const std::size_t start = model_.rows.size() - added_.size();
  archive("added", added_);
  if (!archive.reads()) return;
  model_.rows.resize(start);
  samples_.resize(start);
  for (const auto& [row, sample] : added_) {
    archive.expect(row < sampled_.rows().size() && sample < sampled_.samples().rows);
    add(sampled_.realize(sampled_.rows()[row], sample), sample);
  }
}

std::string Reduction::describe(std::size_t row) const {
  std::string name = quote(model_.rows[row].name);
  if (samples_[row] == kCertain) return name;
  return fmt::format("{} under the sample at {}", name, place(sampled_.samples(), samples_[row]));
}

}  // namespace covey::scenario
