#pragma once

#include <memory>
#include <string>

#include "network/network_run.h"
#include "tracking/regret_bound.h"

namespace covey::runtime {

// Compares a simulated run with the optimum, step by step. Every rank has one.
class Judge {
 public:
  Judge(network::NetworkRun& run, bool wanted);

  bool active() const { return optimum_ != nullptr; }
  TrackStep look();
  void add_to(TrackSummary& summary) const;

  void keep(Archive& archive);

 private:
  network::NetworkRun& run_;
  std::unique_ptr<tracking::Optimum> optimum_;
  std::unique_ptr<tracking::RegretBounder> bounder_;
  std::string message_, no_bound_;
  double regret_ = 0;
  std::optional<double> error_;
};

}  // namespace covey::runtime
