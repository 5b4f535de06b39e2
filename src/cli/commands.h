#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include <fmt/format.h>
#include "base/communicator.h"
#include "base/fail.h"
#include "covey/report.h"

namespace covey::cli {

enum ExitCode { kUsable = 0, kUnusable = 1, kBadInput = 2 };

struct CommonArguments {
  std::string file;
  std::optional<std::string> out;
  int threads = 0;
  bool json = false;
  const std::atomic<bool>* interrupt = nullptr;
  std::optional<std::string> messages;  // The file to log them in.
  Link* link = nullptr;                 // To the other ranks, if any.

  bool leads() const { return link == nullptr || link->rank() == 0; }
};

struct SolveArguments {
  std::optional<std::string> blocks;
  std::optional<std::string> start;
  std::optional<std::string> graph;
  SolveOptions options;
};

struct CertifyArguments {
  std::string plan;
  std::optional<std::string> holdout;
  bool local_only = false;
};

// For a fleet file, what is present overrides its settings.
struct SamplesArguments {
  std::optional<std::int64_t> continuous, rows, agents, samples;
  std::optional<std::string> combinations;
  std::optional<double> epsilon, beta;
  std::optional<Bound> bound;
  std::optional<Datasets> datasets;
};

struct TrackArguments {
  std::optional<int> steps;
  std::optional<std::uint64_t> seed;
  bool no_regret = false;
  bool live = false;
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_seconds;
};

template <class Summary>
ExitCode print(const CommonArguments& common, const Summary& summary) {
  fmt::print("{}", common.json ? to_json(summary) : to_text(summary));
  if (std::fflush(stdout) != 0) fail("", "cannot write to standard output. Make room.");
  return summary.usable() ? kUsable : kUnusable;
}

// These print the result and throw InputError.
ExitCode run_solve(const CommonArguments& common, const SolveArguments& arguments);
ExitCode run_certify(const CommonArguments& common, const CertifyArguments& arguments);
ExitCode run_samples(const CommonArguments& common, const SamplesArguments& arguments);
ExitCode run_track(const CommonArguments& common, const TrackArguments& arguments);

}  // namespace covey::cli
