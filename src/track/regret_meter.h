#pragma once

#include <memory>
#include <string>

#include "track/gradient/regret_bound.h"
#include "track/transport/network_run.h"

namespace covey::tracking {

// Compares a simulated run with the optimum, step by step. Every rank has one.
class RegretMeter {
 public:
  RegretMeter(network::NetworkRun& run, std::optional<bool> wanted);

  bool active() const { return optimum_ != nullptr; }
  TrackStep look();
  void add_to(TrackSummary& summary) const;

  void keep(Archive& archive, int format);

 private:
  double budget() const;
  void check_functions();

  network::NetworkRun& run_;
  bool insists_;
  std::unique_ptr<tracking::Optimum> optimum_;
  std::unique_ptr<tracking::RegretBounder> bounder_;
  std::string message_, no_bound_;
  double regret_ = 0;
  std::optional<double> error_;
};

}  // namespace covey::tracking
