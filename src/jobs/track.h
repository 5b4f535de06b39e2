#pragma once

#include "covey/files.h"
#include "jobs/request.h"

namespace covey::jobs {

struct TrackRequest : Request {
  std::filesystem::path file;  // Or else `held`.
  const TrackingInput* held = nullptr;
  // What is present overrides the problem's settings.
  std::optional<int> steps;
  std::optional<int> rounds;
  std::optional<std::uint64_t> seed;
  std::optional<bool> regret;
  std::filesystem::path checkpoint;
  std::optional<double> checkpoint_seconds;
  std::filesystem::path log_messages;

  bool live = false;
  // Takes a live run through its steps. Without it, a problem that needs one is refused.
  std::function<TrackSummary(Tracker&)> drive;
  std::function<void(const TrackStep&)> on_step;
  bool replays = false;  // Whether `on_step` also wants the steps from before a restart.
};

Options options_of(TrackRequest& request);
TrackSummary run(TrackRequest& request, const Host& host);

// A problem's own options, with what the request overrides.
TrackOptions overridden(TrackOptions options, const TrackRequest& request);

}  // namespace covey::jobs
