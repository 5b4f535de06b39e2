// A driver's account of how often the site may let them down. It alone gives the promise: see
// docs/proofs.md.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace covey::charging {

struct Account {
  static constexpr std::int64_t kStay = 1'000'000'000;  // Balances are in billionths, to be exact.
  static constexpr std::int64_t kLargest = 3 * kStay;   // So good years buy no run of bad nights.

  std::int64_t balance = kStay;
  int stakes = 0;  // Stays that are open and may yet end short.
  int stays = 0;
  int short_stays = 0;

  // What is left if every open stake is lost.
  double free() const { return static_cast<double>(balance - stakes * kStay) / kStay; }

  static std::int64_t earned(double epsilon) {
    return static_cast<std::int64_t>(std::floor(epsilon * kStay + 1e-3));
  }

  void credit(double epsilon) {
    ++stays;
    balance = std::min(kLargest, balance + earned(epsilon));
  }

  bool stake() {
    if (balance < (stakes + 1) * kStay) return false;
    ++stakes;
    return true;
  }

  // Takes a staked stay out of the account, with what it earned.
  void withdraw(double epsilon) {
    --stakes;
    --stays;
    balance -= earned(epsilon);
  }

  void settle(bool was_short) {
    --stakes;
    if (!was_short) return;
    balance -= kStay;
    ++short_stays;
  }
};

}  // namespace covey::charging
