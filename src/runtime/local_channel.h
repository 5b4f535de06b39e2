#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "covey/solve.h"
#include "fleet/bidder.h"
#include "runtime/evidence.h"

namespace covey::runtime {

// Every agent's bidder in this process, on threads. It keeps the certificate and the best
// rechecked plan in the summary.
class LocalChannel final : public fleet::Channel {
 public:
  LocalChannel(const Fleet& fleet, const SolveOptions& options, SolveSummary& summary);

  std::vector<fleet::Profile> profiles() override { return std::move(profiles_); }
  bool price(const fleet::PriceRequest& request, std::vector<fleet::Bid>& bids) override;
  std::vector<bool> admitted(int agent, std::span<const fleet::Cut> cuts) override;
  std::optional<fleet::Split> split(int agent, const fleet::Mixture& mixture, bool even) override;
  std::optional<double> submit(const std::vector<fleet::Mixture>& mixtures) override;
  void report_bound(double bound) override;
  bool stopped() override;

  // Like submit(), for a plan from elsewhere.
  std::optional<double> accept(Plan plan);
  const std::string& rejection() const { return rejection_; }  // Why the last one was refused.

  const std::vector<std::unique_ptr<fleet::Bidder>>& bidders() const { return bidders_; }
  const fleet::PricerOptions& pricing() const { return pricing_; }
  double sign() const { return sign_; }  // −1 if the fleet maximizes.

  void stop_within(double seconds);
  double seconds_left() const { return deadline_ - watch_.seconds(); }
  bool halted() const { return halted_; }  // Whether stopped() has ever said so.
  bool interrupted() const { return options_.interrupt != nullptr && *options_.interrupt; }

 private:
  void note_progress();

  const Fleet& fleet_;
  const SolveOptions& options_;
  SolveSummary& summary_;
  Stopwatch watch_;
  double deadline_;
  Threads threads_;
  Evidence evidence_;
  double sign_;
  std::atomic<bool> halted_ = false;
  fleet::PricerOptions pricing_;
  std::vector<std::unique_ptr<fleet::Bidder>> bidders_;
  std::vector<fleet::Profile> profiles_;
  SolveProgress progress_;
  std::string rejection_;
};

}  // namespace covey::runtime
