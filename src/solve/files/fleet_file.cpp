#include <algorithm>

#include "base/model_archive.h"
#include "base/threads.h"
#include "formats/sheet.h"
#include "formats/text_file.h"
#include "risk/files/near_names.h"
#include "risk/files/sample_settings.h"
#include "solve/files/cost_settings.h"
#include "solve/files/fleet_file.h"
#include "solve/files/fleet_members.h"

namespace covey {
namespace {

using io::Setting;

// Returns each limit's place in the file.
std::vector<std::string> read_limits(const std::filesystem::path& file,
                                     std::vector<Limit>& limits) {
  const io::Sheet sheet(file);
  const int name = sheet.require("row");
  const int min = sheet.require("min");
  const int max = sheet.require("max");
  std::vector<std::string> places;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    Limit limit{std::string(sheet.text(row, name))};
    if (!sheet.text(row, min).empty()) limit.min = io::widen(sheet.number(row, min));
    if (!sheet.text(row, max).empty()) limit.max = io::widen(sheet.number(row, max));
    if (sheet.text(row, min).empty() && sheet.text(row, max).empty()) {
      fail(sheet.place(row), "{} has neither a min nor a max. Give one; inf means no limit.",
           quote(limit.name));
    }
    if (limit.min > limit.max || limit.min == kInfinity || limit.max == -kInfinity) {
      fail(sheet.place(row), "nothing lies between {} and {}. Give a min that is at most the max.",
           limit.min, limit.max);
    }
    limits.push_back(std::move(limit));
    places.push_back(sheet.place(row));
  }
  return places;
}

void check_senses(const Fleet& fleet, const io::Members& members,
                  const Communicator& communicator) {
  std::array<std::string, 2> examples;  // A model that minimizes, and one that maximizes.
  for (std::size_t i = 0; i < fleet.agents.size(); ++i) {
    std::string& example = examples[fleet.agents[i].model.sense == Sense::kMaximize ? 1 : 0];
    if (example.empty()) example = members.own[i].model.string();
  }
  communicator.reduce("senses", examples, [](auto& own, const auto& other) {
    own = {own[0].empty() ? other[0] : own[0], own[1].empty() ? other[1] : own[1]};
  });
  if (examples[0].empty() || examples[1].empty()) return;
  if (!fleet.agents.empty() && fleet.agents[0].model.sense == Sense::kMaximize)
    std::swap(examples[0], examples[1]);
  fail(examples[1],
       "its objective has the opposite sense to that of {}. Make all minimize, or all maximize.",
       examples[0]);
}

void check_limits_are_used(const Fleet& fleet, const std::vector<std::string>& places,
                           const Communicator& communicator) {
  std::vector<double> used(fleet.limits.size());
  for (const Agent& agent : fleet.agents) {
    for (const Share& share : agent.shares) used[share.limit] = 1;
  }
  communicator.take_largest("limits in use", used);
  const std::size_t unused = std::ranges::find(used, 0) - used.begin();
  if (unused == used.size()) return;
  std::vector<std::string> rows;
  for (const Row& row : fleet.agents.empty() ? std::vector<Row>() : fleet.agents[0].model.rows)
    rows.push_back(row.name);
  fail(places[unused], "no agent has a row named {}, so this limit would bind nothing. {}",
       quote(fleet.limits[unused].name), suggest(fleet.limits[unused].name, rows));
}

// Every rank works the limits out from its own copy of the site's samples.
std::uint64_t checksum_of(const UncertainSite& site) {
  Archive all;
  for (const auto [limit, max, formula] : site.uncertain)
    all.put("", limit).put("", max).put("", site.formulas[formula].text);
  for (const Column& column : site.samples.columns) {
    if (column.fault.empty()) all.put("", column.name).put("", column.values);
  }
  return checksum(all.bytes());
}

std::uint64_t checksum_of_costs(const Fleet& fleet, std::uint64_t before) {
  Archive all;
  for (const auto& [limit, square, target, prices, breaks] : fleet.use_costs)
    all.put("", limit).put("", square).put("", target).put("", prices).put("", breaks);
  for (const auto& [limits, price, above] : fleet.peak_charges)
    all.put("", limits).put("", price).put("", above);
  return checksum(all.bytes(), before);
}

}  // namespace

io::Spread<FleetInput> io::read_fleet(const std::filesystem::path& file,
                                      const FleetFileOptions& options, Link* link) {
  const io::SettingsFile settings(file);
  const Setting root = settings.root();
  root.allow({"coupling", "certificate", "agents", "roster", "site", "costs"});
  FleetInput input{{.agents = {}, .certificate = io::read_certificate(root["certificate"])},
                   {file}};
  Fleet& fleet = input.fleet;

  const auto places = read_limits(input.files.emplace_back(root["coupling"].path()), fleet.limits);
  io::NameIndex limits(fleet.limits);
  for (int j = 0; j < std::ssize(fleet.limits); ++j) {
    if (!limits.add(j)) {
      fail(places[j], "{} is listed twice. Put its min and max on one line.",
           quote(fleet.limits[j].name));
    }
  }
  io::read_costs(root["costs"], fleet);

  const Communicator communicator({link}, 0);
  std::vector<io::Kind> kinds;
  fleet.site = io::read_site(root["site"], fleet.limits);
  if (root["site"]) {
    const std::filesystem::path samples = root["site"]["samples"].path();
    if (std::error_code error; options.need_samples || exists(samples, error))
      fleet.site.samples = read_table(input.files.emplace_back(samples));
    fleet.site.samples.source = samples.string();
  }
  std::uint64_t patterns = checksum_of_costs(fleet, checksum_of(fleet.site));
  for (const Setting& table : root["agents"].items()) {
    const io::Kind& kind = kinds.emplace_back(io::read_kind(table));
    patterns = checksum(pack(table["models"].items().size()), patterns);
    for (std::size_t k = 0; k < kind.rules.size(); ++k) {
      const auto& [rows, variables] = kind.rules[k];
      patterns = checksum(pack(std::array{rows, variables, kind.formulas[k].text}), patterns);
    }
    for (const Formula& states : kind.states) patterns = checksum(pack(states.text), patterns);
  }
  if (!communicator.agrees("settings",
                           checksum(pack(std::pair(fleet.limits, fleet.certificate)), patterns)))
    fail(file.string(), "the ranks' copies of this file or its limits differ. Give all the same.");
  io::Members members = io::find_members(file, root, link);
  if (root["roster"]) input.files.push_back(root["roster"].path());

  fleet.agents.resize(members.own.size());
  input.holdout.resize(options.holdout.empty() ? 0 : fleet.agents.size());
  const io::NearNames near_names(fleet.limits);
  Threads(options.threads).for_each(fleet.agents.size(), [&](std::size_t i, int) {
    const auto& [model, kind] = members.own[i];
    Agent& agent = fleet.agents[i] = io::read_agent(model, kinds[kind], limits);
    near_names.check(agent, model.string());
    if (!agent.needs_samples()) return;
    agent.samples = io::read_samples(model.parent_path(), agent.name, options.need_samples);
    if (!input.holdout.empty())
      input.holdout[i] = io::read_samples(options.holdout, agent.name, true);
  });
  if (!options.holdout.empty() && root["site"])
    input.holdout.push_back(io::read_site_samples(options.holdout, fleet.site));
  check_senses(fleet, members, communicator);
  check_limits_are_used(fleet, places, communicator);
  for (const Agent& agent : fleet.agents) {
    if (!agent.samples.source.empty()) input.files.emplace_back(agent.samples.source);
  }
  for (io::Members::Own& own : members.own) input.files.push_back(std::move(own.model));
  return {std::move(input), std::move(members.placement)};
}

FleetInput read_fleet(const std::filesystem::path& file, const FleetFileOptions& options) {
  return io::read_fleet(file, options, nullptr).input;
}

}  // namespace covey
