#pragma once

#include "cli/options.h"

namespace covey::cli {

// Adds `charge plan` and `charge backtest`. Parsing one of them sets `action`.
void add_charge(CLI::App& app, CommonArguments& common, Action& action);

}  // namespace covey::cli
