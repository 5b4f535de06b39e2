#include "solve/files/fleet_members.h"

#include <glob.h>

#include <algorithm>
#include <unordered_map>

#include "formats/roster.h"
#include "formats/unicode.h"
#include "risk/files/agent_file.h"

namespace covey::io {
namespace {

std::vector<std::filesystem::path> find_models(const std::filesystem::path& folder,
                                               const std::string& relative) {
  std::string pattern;
  for (const char c : relative.starts_with('/') ? "" : (folder / "").string()) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  glob_t found{};
  glob((pattern + relative).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (names.empty() && decomposed(relative) != relative)
    return find_models(folder, decomposed(relative));
  std::ranges::sort(names, {}, composed);
  return {names.begin(), names.end()};
}

// Those that this rank can see. A pattern must match something on some rank.
std::vector<Members::Own> find_all(const std::filesystem::path& folder, const Setting& root,
                                   const Communicator& communicator) {
  std::vector<Members::Own> found;
  std::vector<Setting> patterns;
  std::vector<double> matches;
  for (std::size_t kind = 0; const Setting& table : root["agents"].items()) {
    const Setting models = table["models"];
    for (const Setting& pattern : models.items().empty() ? std::vector{models} : models.items()) {
      const std::size_t before = found.size();
      for (auto& model : find_models(folder, pattern.relative_path()))
        found.push_back({std::move(model), kind});
      patterns.push_back(pattern);
      matches.push_back(static_cast<double>(found.size() - before));
    }
    ++kind;
  }
  if (patterns.empty()) fail(root.place(), "there are no agents. Add an [[agents]] table.");
  communicator.take_largest("matches", matches);
  for (std::size_t k = 0; k < patterns.size(); ++k) {
    if (matches[k] > 0) continue;
    fail(patterns[k].place(), "{} matches no file. Give the models' path from this file's folder.",
         quote(patterns[k].text()));
  }
  return found;
}

}  // namespace

Members find_members(const std::filesystem::path& file, const Setting& root, Link* link) {
  const Communicator communicator({link}, 0);
  std::vector<Members::Own> found = find_all(file.parent_path(), root, communicator);
  std::vector<RosterLine> lines;
  std::unordered_map<std::string, std::size_t> named;
  for (std::size_t i = 0; i < found.size(); ++i) {
    // Dealt in turn, as agents with like names often take like time.
    lines.push_back({agent_name(found[i].model), static_cast<int>(i % communicator.size()), {}});
    if (const auto [other, added] = named.emplace(lines[i].agent, i); !added) {
      fail(found[i].model.string(), "agent {} was already read from {}. Match each name once.",
           quote(lines[i].agent), found[other->second].model.string());
    }
  }
  if (root["roster"]) lines = read_roster(root["roster"].path(), communicator.size());

  Members members{{link}, {}};
  for (auto& [agent, rank, place] : lines) {
    const auto entry = named.extract(agent);
    if (rank == communicator.rank() && !entry) {
      fail(place,
           "no pattern of `models` finds agent {} here. Add its model, or correct this line.",
           quote(agent));
    }
    if (rank == communicator.rank()) members.own.push_back(std::move(found[entry.mapped()]));
    members.placement.ranks.push_back(rank);
    members.placement.names.push_back(std::move(agent));
  }
  if (!named.empty()) {
    const auto& [agent, index] = *std::ranges::min_element(named);
    fail(root["roster"].path().string(), "agent {}, of {}, is not listed. Add a line for it.",
         quote(agent), found[index].model.string());
  }
  const auto& [unused, ranks, names] = members.placement;
  if (communicator.size() > 1 &&
      !communicator.agrees("agents", checksum(pack(names), checksum(pack(ranks))))) {
    fail(file.string(),
         "the ranks find different agents. Where they share no disk, give all of "
         "them one `roster`.");
  }
  return members;
}

}  // namespace covey::io
