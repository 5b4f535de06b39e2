#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "risk/scenario/reduce.h"
#include "solve/pricing/pricer.h"

namespace covey::fleet {

// One agent's side of the decomposition. It alone holds the model, the samples and the points
// behind its proposals. It has no threads, I/O or clock.
class Bidder {
 public:
  // Both must outlive it.
  Bidder(const scenario::SampledRows& sampled, const PricerOptions& options);
  Bidder(const Bidder&) = delete;
  Bidder& operator=(const Bidder&) = delete;
  ~Bidder() = default;

  Profile profile() const;
  Bid bid(std::span<const double> prices, bool with_cost, std::span<const BranchBound> cuts);
  Bid fit(std::span<const Side> sides, std::span<const double> allocation);
  std::vector<bool> admitted(std::span<const BranchBound> cuts) const;
  std::optional<Split> split(const Mixture& mixture, bool even) const;

  // The mixture's point, with its integers rounded.
  std::vector<double> point(const Mixture& mixture) const;
  const scenario::SampledRows& sampled() const { return sampled_; }
  const PricerOptions& options() const { return options_; }

  // The model with the samples that have mattered so far, and a row of it in words.
  const Model& model() const { return reduction_ ? reduction_->model() : sampled_.agent().model; }
  std::string describe(std::size_t row) const;
  // False if the point, or direction, holds under every sample.
  bool add_broken_samples(std::span<const double> x, bool direction = false);

 private:
  struct Entry {
    int limit;
    int variable;  // −1 for a constant.
    double coefficient;
  };
  struct Record {
    std::uint64_t hash;
    std::uint64_t integer_hash;
    int pattern;
    bool ray;
  };

  std::span<const double> values(std::size_t proposal) const;
  std::vector<double> mix(const Mixture& mixture) const;
  void priced_costs(std::span<const double> prices, bool with_cost,
                    std::vector<double>& cost) const;
  Answer minimize(std::span<const double> cost, std::span<const BranchBound> cuts,
                  std::span<double> x);
  bool find_ray(std::span<const double> cost, std::span<const BranchBound> cuts,
                std::span<double> ray);
  Model model_with_excess(std::span<const Side> sides, std::span<const double> allocation) const;
  int find(std::span<const double> x, bool ray) const;
  int propose(std::span<const double> x, bool ray, Bid& bid);

  const scenario::SampledRows& sampled_;
  const PricerOptions& options_;
  std::unique_ptr<scenario::Reduction> reduction_;  // Null without uncertain rows.
  std::unique_ptr<Pricer> pricer_;

  double sign_;  // −1 if the agent maximizes.
  std::vector<double> costs_;
  std::vector<Entry> entries_;  // By limit.
  std::vector<int> integers_;
  std::vector<int> unbounded_;

  std::vector<Record> records_;
  std::vector<double> points_;
};

}  // namespace covey::fleet
