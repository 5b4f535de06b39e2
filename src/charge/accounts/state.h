// All that one plan hands to the next.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "charge/accounts/account.h"
#include "covey/charging.h"

namespace covey::charging {

// A stay that is open.
struct Visit {
  int driver = 0;
  std::optional<Time> arrival{};
  Time first_plan = 0;
  Standing standing = Standing::kProtected;
  int wait = 0;  // Slots from the first plan to the ready-by time. 0: as early as it can.
  // The slots from the first plan by which it is gone with a chance of 10%, 20% … 90%.
  std::array<int, 9> deciles{};
  std::optional<Time> stated_departure{}, due{};

  double need_kwh = 0;
  bool estimated = false;
  double power_kw = 0;
  bool power_known = false;  // Stated or learned, and not merely the charger's.

  double delivered_kwh = 0;
  double offered_kwh = 0;  // What it would have taken if it were never full.
  bool held = false;       // Whether it has had less than its power while it was not full.

  // From the state's start.
  std::vector<double> kw{};
  std::optional<int> open_from{};  // The slot from which its charger stays on.

  // Not stored.
  int charger = -1;
  std::optional<double> stated_kw{}, learned_kw{};
  const Stay* record = nullptr;  // Once it is known when the car leaves.
  std::size_t position = 0;      // Among the caller's cars or stays.

  double remaining_kwh() const { return std::max(0.0, need_kwh - delivered_kwh); }
  bool finished() const { return remaining_kwh() < 1e-7; }
};

struct State {
  std::optional<Time> start{};  // Of the last plan.
  std::optional<Time> plan_before{};
  Time priced_until = 0;
  std::vector<Account> accounts{};  // For each driver.
  std::vector<Visit> visits{};      // In the order in which they were admitted.
  std::deque<double> gains{};       // What the latest arrivals stood to gain by waiting.
  int month = 0;
  double month_peak_kw = 0;
};

// As accounts.json has it. Reading adds the drivers whom `drivers` lacks, and throws InputError.
std::string to_json(const State& state, const std::vector<std::string>& drivers,
                    const Clock& clock);
State state_from_json(const std::string& text, std::vector<std::string>& drivers,
                      const Clock& clock);

}  // namespace covey::charging
