// Readers for the formats in docs/. Each throws InputError, naming the file, the line and the cure.
#pragma once

#include <filesystem>
#include <vector>

#include "covey/fleet.h"
#include "covey/track.h"

namespace covey {

// An MPS (free or fixed) or LP file, by its extension.
Model read_model(const std::filesystem::path& file);

// A CSV or Parquet file, by its extension.
Table read_table(const std::filesystem::path& file);

struct FleetInput {
  Fleet fleet;
  std::vector<std::filesystem::path> files;  // All that were read.
  std::vector<Table> holdout{};              // If asked for.
};

// One model, split into agents by a .dec file or, without one, by the blocks that are found.
FleetInput read_blocks(const std::filesystem::path& model,
                       const std::filesystem::path& blocks = {});

struct FleetFileOptions {
  int threads = 0;           // 0: all.
  bool need_samples = true;  // Whether an uncertain agent without a file of samples is an error.
  std::filesystem::path holdout{};  // A folder with NAME.csv or NAME.parquet for each such agent.
};

// A fleet file, with the models and samples that it names.
FleetInput read_fleet(const std::filesystem::path& file, const FleetFileOptions& options = {});

// A table of agent,variable,value that lists every variable once.
Plan read_plan(const std::filesystem::path& file, const Fleet& fleet);

// The multipliers.csv of an earlier run, for SolveOptions. A limit that it does not list starts at
// 0.
std::vector<double> read_prices(const std::filesystem::path& file, const Fleet& fleet);

// "ring", "complete", "erdos-renyi", "grid", or a CSV file of edges.
Network read_network(const std::filesystem::path& shape_or_file);

struct TrackingInput {
  TrackingProblem problem;
  TrackOptions options;
  std::vector<std::filesystem::path> files;  // All that were read.
};

TrackingInput read_tracking(const std::filesystem::path& file);

}  // namespace covey
