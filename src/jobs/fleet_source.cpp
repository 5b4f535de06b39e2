#include "jobs/fleet_source.h"

#include <utility>

#include "base/fail.h"
#include "formats/text_file.h"
#include "solve/files/fleet_file.h"

namespace covey::jobs {
namespace {

// Nothing in a single model is private: every rank reads it, and keeps its own part.
io::Spread<FleetInput> deal_blocks(FleetInput whole, Link* link) {
  Placement placement{link};
  const Communicator communicator(placement, 0);
  std::vector<Agent> agents = std::exchange(whole.fleet.agents, {});
  for (int i = 0; i < std::ssize(agents); ++i) {
    placement.names.push_back(agents[i].name);
    if (placement.ranks.emplace_back(i % communicator.size()) == communicator.rank())
      whole.fleet.agents.push_back(std::move(agents[i]));
  }
  return {std::move(whole), std::move(placement)};
}

}  // namespace

io::Spread<FleetInput> FleetSource::read(const FleetFileOptions& options, Link* link) const {
  if (io::extension(file) == ".toml") {
    if (!blocks.empty()) fail(file.string(), "a fleet file names its own agents. Drop the blocks.");
    return io::read_fleet(file, options, link);
  }
  return deal_blocks(read_blocks(file, blocks), link);
}

const FleetInput& FleetSource::load(const FleetFileOptions& options, Link* link) {
  if (!held) return (loaded_ = read(options, link)).input;
  loaded_ = {};
  for (const Agent& agent : held->fleet.agents) loaded_.placement.names.push_back(agent.name);
  return *held;
}

}  // namespace covey::jobs
