#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "risk/scenario/reduce.h"
#include "solve/presolve/presolve.h"
#include "solve/pricing/pricer.h"
#include "solve/pricing/proposal_book.h"

namespace covey::fleet {

struct BidderOptions {
  PricerOptions pricing;
  double tolerance = 1e-6;          // Of the recheck.
  std::span<const Limit> limits{};  // They are public.
};

// One agent's side of the decomposition. It alone holds the model, the samples and the points
// behind its proposals. It has no threads, I/O or clock.
//
// It works on a presolved and scaled program. Only restore() speaks of the model as it was given.
class Bidder {
 public:
  // Both must outlive it.
  Bidder(const scenario::SampledRows& sampled, const BidderOptions& options);
  Bidder(const Bidder&) = delete;
  Bidder& operator=(const Bidder&) = delete;
  ~Bidder() = default;

  std::uint64_t fingerprint() const { return fingerprint_; }  // 0 if it can have no twin.
  Profile profile() const;
  // These two come before any bid. No plan lets it use more of these limits than their ranges.
  void confine(std::span<const int> limits, std::span<const Interval> ranges);
  // If it has no rows, it proposes one point and, from there, a ray for each variable.
  // `steps` is empty, or has one for each of its limits. If that is above 0, the limit has no least
  // side, and the others can only pass it by a whole number of those.
  void make_offers(std::span<const double> steps);
  void borrow(std::unique_ptr<Pricer> pricer) { pricer_ = std::move(pricer); }  // For program().

  struct Ask {
    std::span<const double> prices;
    std::span<const Term> tolls{};
    std::span<const BranchBound> bounds{};
    bool with_cost = true;
    Effort effort{};
  };
  Bid bid(const Ask& ask);
  Bid fit(std::span<const Side> sides, std::span<const double> allocation);
  Learned bid_within(std::span<const Room> rooms, std::span<const BranchBound> bounds);
  Learned learn(std::vector<double> x);

  const ProposalBook& book() const { return book_; }
  void hold(int handle, const Hold& hold);
  std::vector<Interval> admit(std::span<const BranchBound> bounds) const;

  const Program& program() const { return program_; }
  const Postsolve& postsolve() const { return postsolve_; }
  Program narrowed(std::span<const BranchBound> bounds) const;
  // The point of the model as it was given, with its integers rounded.
  std::vector<double> restore(std::span<const double> x) const;
  std::vector<double> reduce(std::vector<double> given) const;  // The reverse.
  const BidderOptions& options() const { return options_; }

  // The model with the samples that have mattered so far, and a row of it in words.
  const Model& model() const { return reduction_ ? reduction_->model() : sampled_.agent().model; }
  std::string describe(std::size_t row) const;

 private:
  struct Held {
    int variable;
    Interval range;
  };

  void prepare(Program program);
  bool narrow(std::span<const BranchBound> bounds, std::vector<double>& lower,
              std::vector<double>& upper) const;
  double price(const Ask& ask, std::vector<double>& cost) const;
  // The question's cost, and the squares if they count.
  double value(int point, const Question& question, bool with_squares) const;
  Answer minimize(const Question& question, bool with_squares, std::span<double> x);
  void recall(const Question& question, double constant, bool with_squares, Bid& bid) const;
  bool find_ray(const Question& question, std::vector<double>& ray);
  void open_offers(std::vector<Proposal>& fresh);
  // False if the point, or direction, holds under every sample.
  bool add_broken_samples(std::span<const double> x, bool direction = false);

  const scenario::SampledRows& sampled_;
  const BidderOptions& options_;
  std::unique_ptr<scenario::Reduction> reduction_;  // Null without uncertain rows.
  std::uint64_t fingerprint_ = 0;
  Program program_;
  Postsolve postsolve_;
  SparseRows sums_;  // What each variable equals that a quadratic cost has added to the model.
  std::vector<std::uint8_t> determined_;  // By the integers.
  bool rigid_ = false;
  bool bounded_ = true;
  bool crossed_ = false;
  bool offers_ = false;
  std::unique_ptr<Pricer> pricer_;  // Made at the first bid, which a twin never gets.
  std::unique_ptr<Pricer> quadratic_pricer_;
  ProposalBook book_{program_};
  std::map<int, std::vector<Held>> holds_;
};

}  // namespace covey::fleet
