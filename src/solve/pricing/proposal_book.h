#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "solve/pricing/pricer.h"

namespace covey::fleet {

// The points and rays behind an agent's proposals. They never leave it.
class ProposalBook {
 public:
  explicit ProposalBook(const Program& program) : program_(program) {}  // Which must outlive it.

  void fetch() const { fleet::fetch(records_, vectors_.starts, vectors_.terms); }
  int size() const { return vectors_.size(); }
  std::span<const Term> vector(int proposal) const { return vectors_[proposal]; }  // Its nonzeros.
  bool is_ray(int proposal) const { return records_[proposal].ray; }
  int pattern(int proposal) const { return records_[proposal].pattern; }

  // These return the proposal's number, and add it to `fresh` if it is new.
  int add(std::span<const double> x, bool ray, std::vector<Proposal>& fresh);
  // A ray that moves one variable, whose uses are given.
  int add_offer(Term move, double most, std::span<const Term> uses, std::vector<Proposal>& fresh);

  std::vector<double> mix(const Mixture& mixture) const;

  // For each proposal, the weights with which it can be part of a point within these bounds.
  std::vector<Interval> admit(std::span<const double> lower, std::span<const double> upper) const;

  // `weights` is by limit.
  std::vector<Split> split(const SplitRequest& request, std::span<const double> weights) const;

 private:
  struct Record {
    std::uint64_t hash;
    std::uint64_t integer_hash;
    int pattern;
    bool ray;
    bool offer;
  };

  // If so, the first proposal is the point from which they all start.
  bool has_offers() const { return size() > 1 && records_[1].offer; }
  double step_worth(int variable, std::span<const double> weights) const;
  bool same_integers(std::span<const Term> a, std::span<const Term> b) const;

  const Program& program_;
  SparseRows vectors_;
  std::vector<Record> records_;
};

// Folds a number, and where it stands, into a hash whose terms need not wait for each other.
std::uint64_t hash_term(std::size_t position, double value);

}  // namespace covey::fleet
