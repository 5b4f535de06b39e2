#pragma once

#include <filesystem>

#include "covey/files.h"
#include "formats/spread.h"

namespace covey::jobs {

// Where a command's fleet comes from: files, or the caller's memory.
class FleetSource {
 public:
  std::filesystem::path file;  // A fleet file, or a single model.
  std::filesystem::path blocks;
  const FleetInput* held = nullptr;

  // Every rank calls these, and gets its own agents. A null link is one process.
  io::Spread<FleetInput> read(const FleetFileOptions& options, Link* link = nullptr) const;
  // What is held, or else what is read. It lasts as long as this does.
  const FleetInput& load(const FleetFileOptions& options, Link* link = nullptr);
  const Placement& placement() const { return loaded_.placement; }

 private:
  io::Spread<FleetInput> loaded_;
};

}  // namespace covey::jobs
