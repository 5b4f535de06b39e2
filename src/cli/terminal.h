#pragma once

#include <atomic>
#include <thread>

#include "jobs/progress.h"

namespace covey::cli {

// Returns a flag that the first signal sets, to ask for the best answer so far. A second ends the
// process.
const std::atomic<bool>* catch_signals();

// Shows the board on standard error for as long as the thread lives.
std::jthread show_progress(const jobs::ProgressBoard& board);

}  // namespace covey::cli
