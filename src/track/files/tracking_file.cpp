#include <algorithm>
#include <cmath>

#include "formats/roster.h"
#include "formats/text_file.h"
#include "risk/files/sample_settings.h"
#include "track/algorithm/settings.h"
#include "track/files/footprint.h"
#include "track/files/history_file.h"
#include "track/files/tracking_file.h"
#include "track/files/user_settings.h"
#include "track/state/identity.h"

namespace covey {
namespace {

using io::Setting;

constexpr std::int64_t kMostAgents = 100'000'000;

// The path, which must exist, noted among the inputs.
std::filesystem::path named_file(const Setting& setting, TrackingInput& input) {
  const std::filesystem::path path = setting.path();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    fail(setting.place(), "there is no file {}. Give its path from this file's folder.",
         quote(path.string()));
  }
  return input.files.emplace_back(path);
}

std::optional<Formula> optional_formula(const Setting& setting) {
  return setting ? std::optional(setting.formula()) : std::nullopt;
}

Decision read_decision(const Setting& entry) {
  entry.allow({"start", "min", "max", "size", "centre", "radius"});
  Decision decision{entry.key(),
                    1,
                    optional_formula(entry["start"]).value_or(Formula{"0", entry.place()}),
                    optional_formula(entry["min"]),
                    optional_formula(entry["max"]),
                    optional_formula(entry["centre"]),
                    optional_formula(entry["radius"])};
  entry["size"].read(decision.size);
  return decision;
}

Constraint read_constraint(const Setting& entry) {
  entry.allow({"row", "min", "max"});
  if (!entry["min"] && !entry["max"])
    fail(entry.place(), "{} has neither a min nor a max. Give one.", quote(entry.key()));
  return {entry["row"].formula(), optional_formula(entry["min"]), optional_formula(entry["max"])};
}

AggregateLimit read_limit(const Setting& entry) {
  entry.allow({"min", "max"});
  if (!entry["min"] && !entry["max"])
    fail(entry.place(), "{} has neither a min nor a max. Give one.", quote(entry.key()));
  return {entry.key(), optional_formula(entry["min"]), optional_formula(entry["max"])};
}

// In the path of the models, * stands for an agent's number within its kind.
void read_sets(const Setting& table, const Communicator& communicator, int first, AgentKind& kind,
               TrackingInput& input) {
  const io::Kind rules = io::read_kind(table);
  const std::string pattern = table["models"].path().string();
  const std::size_t star = pattern.rfind('*');
  if (star == std::string::npos)
    fail(table["models"].place(), "the path has no *. Put one where the agent's number goes.");
  const std::vector<Limit> none;
  kind.sets.resize(kind.agents.rows);
  for (int i = 0; i < std::ssize(kind.sets); ++i) {
    if (communicator.rank_of(first + i) != communicator.rank()) continue;
    const std::filesystem::path file =
        input.files.emplace_back(std::string(pattern).replace(star, 1, std::to_string(i)));
    Agent& set = kind.sets[i] = io::read_agent(file, rules, io::NameIndex(none));
    if (set.uncertain.empty()) continue;
    set.samples = io::read_samples(file.parent_path(), set.name, true);
    input.files.emplace_back(set.samples.source);
  }
}

// `shared` holds the definitions that every kind may use.
AgentKind read_agent_kind(const Setting& table, const Setting& shared, TrackingInput& input) {
  AgentKind kind;
  if (const Setting agents = table["agents"]; agents.is_text() || !agents) {
    kind.agents = read_table(named_file(agents, input));
    if (kind.agents.rows == 0)
      fail(kind.agents.source, "there are no agents. Add one line for each.");
  } else {
    kind.agents.rows = agents.integer(1, kMostAgents);
  }
  for (const Setting& entry : table["random"].entries()) {
    entry.allow({"min", "max", "size"});
    kind.random.push_back(
        {entry.key(), entry["min"].number(), entry["max"].number(), 1, entry.place()});
    entry["size"].read(kind.random.back().size);
  }
  for (const Setting& definitions : {shared, table["define"]}) {
    for (const Setting& entry : definitions.entries())
      kind.definitions.push_back({entry.key(), entry.formula()});
  }
  for (const Setting& entry : table["aggregate"].entries())
    kind.aggregates.push_back({entry.key(), entry.formula()});
  for (const Setting& entry : table["decision"].entries())
    kind.decisions.push_back(read_decision(entry));
  for (const Setting& entry : table["constraint"].entries())
    kind.constraints.push_back(read_constraint(entry));
  table["cost"].allow({"known"});
  kind.known_cost = table["cost"]["known"].formula();
  if (const Setting user = table["user"]) {
    User& added = kind.user.emplace(io::read_user(user, input.options.method));
    if (const Setting history = user["history"]) {
      added.history = io::read_history(history.frame() ? io::Sheet(history.frame(), history.place())
                                                       : io::Sheet(named_file(history, input)),
                                       kind);
    }
  }
  return kind;
}

void read_edge_list(const Setting& list, Network& network) {
  for (const Setting& item : list.items()) {
    const std::vector<Setting> parts = item.items();
    if (network.edges.empty()) network.weighted = parts.size() == 3;
    if (parts.size() != (network.weighted ? 3 : 2)) {
      fail(item.place(), "a bad edge. Write all as [from, to], or all as [from, to, weight].");
    }
    network.edges.push_back({static_cast<int>(parts[0].integer(0, kMostAgents)),
                             static_cast<int>(parts[1].integer(0, kMostAgents)),
                             network.weighted ? parts[2].number() : 0});
  }
}

Network read_graph(const Setting& table, TrackingInput& input) {
  table.allow({"graph", "probability", "loss", "duplication", "delay", "outage", "outage_steps",
               "patience", "join", "leave"});
  const Setting graph = table["graph"];
  if (graph.is_text() && graph.path().has_extension())
    return read_network(named_file(graph, input));
  Network network;
  if (graph.is_list()) {
    network.shape = Network::Shape::kEdges;
    read_edge_list(graph, network);
  } else if (graph) {
    const std::string name = graph.text();
    try {
      network = read_network(name);
    } catch (const InputError& error) {
      throw_input_error(graph.place(), error.what());
    }
  }
  network.origin = graph.place();
  table["probability"].read(network.probability);
  return network;
}

std::optional<Faults> read_faults(const Setting& table) {
  const auto is_fault = [](const Setting& entry) {
    return entry.key() != "graph" && entry.key() != "probability";
  };
  if (std::ranges::none_of(table.entries(), is_fault)) return std::nullopt;
  Faults faults{.origin = table.place()};
  table["loss"].read(faults.loss);
  table["duplication"].read(faults.duplication);
  table["delay"].read(faults.delay, 0);
  table["outage"].read(faults.outage);
  table["outage_steps"].read(faults.outage_steps);
  table["patience"].read(faults.patience);
  for (const auto& [key, changes] :
       {std::pair("join", &faults.joins), std::pair("leave", &faults.leaves)}) {
    for (const Setting& item : table[key].items()) {
      item.allow({"step", "agents"});
      auto& change = changes->emplace_back(static_cast<int>(item["step"].integer(1, INT32_MAX)));
      const Setting agents = item["agents"];
      for (const Setting& agent : agents ? agents.items() : std::vector{agents})
        change.agents.push_back(static_cast<int>(agent.integer(0, kMostAgents)));
    }
  }
  table.locating([&] { network::check_faults(faults); });
  return faults;
}

// Without a roster each kind is cut into even runs, which keeps a ring's or grid's edges together.
Placement place_agents(const Setting& roster, Link* link, TrackingInput& input) {
  const int agents = network::count_agents(input.problem);
  const int size = link ? link->size() : 1;
  Placement placement{link};
  if (!roster) {
    for (const AgentKind& kind : input.problem.kinds) {
      for (std::size_t i = 0; size > 1 && i < kind.agents.rows; ++i)
        placement.ranks.push_back(static_cast<int>(i * size / kind.agents.rows));
    }
    return placement;
  }
  placement.ranks.assign(agents, -1);
  for (const auto& [name, rank, place] : io::read_roster(named_file(roster, input), size)) {
    const double agent = io::parse_number(name).value_or(-1);
    if (agent < 0 || agent >= agents || agent != std::floor(agent) ||
        std::exchange(placement.ranks[static_cast<int>(agent)], rank) >= 0) {
      fail(place, "agent {} is unknown or listed twice. Number them from 0 to {}.", quote(name),
           agents - 1);
    }
  }
  if (const auto left = std::ranges::find(placement.ranks, -1); left != placement.ranks.end()) {
    fail(roster.path().string(), "agent {} is not listed. Add a line for it.",
         left - placement.ranks.begin());
  }
  return placement;
}

}  // namespace

io::Spread<TrackingInput> io::read_tracking(const std::filesystem::path& file, Link* link) {
  return read_tracking(SettingsFile(file), link);
}

io::Spread<TrackingInput> io::read_tracking(const SettingsFile& settings, Link* link) {
  const Setting root = settings.root();
  if (root["kinds"]) {
    root.allow({"steps", "seed", "method", "regret", "series", "parameters", "define", "kinds",
                "certificate", "network", "step", "roster", "rounds", "limit"});
  } else {
    root.allow({"steps",  "seed",      "method", "regret", "series",      "parameters",
                "define", "kinds",     "agents", "random", "decision",    "constraint",
                "set",    "aggregate", "cost",   "user",   "certificate", "network",
                "step",   "roster",    "rounds", "limit"});
  }
  TrackingInput input;
  if (!settings.name().empty()) input.files.emplace_back(settings.name());
  TrackingProblem& problem = input.problem;
  TrackOptions& options = input.options;

  root["steps"].read(options.steps);
  if (root["rounds"]) options.rounds = static_cast<int>(root["rounds"].integer(1, 1'000'000));
  root["regret"].read(options.regret);
  if (root["seed"]) options.seed = root["seed"].integer(0, std::int64_t{1} << 53);
  if (root["method"]) {
    options.method =
        static_cast<TrackMethod>(root["method"].choice({"default", "pat", "ann-pat", "gradient"}));
  }
  const Setting step = root["step"];
  step.allow({"alpha", "delta", "drift"});
  step["alpha"].read(options.alpha);
  step["delta"].read(options.delta);
  step["drift"].read(options.drift);
  step.locating([&] { tracking::check_options(options); });

  if (const Setting series = root["series"]) problem.series = read_table(named_file(series, input));
  for (const Setting& entry : root["parameters"].entries()) {
    LiveParameter& parameter =
        problem.parameters.emplace_back(entry.key(), std::vector<double>(), entry.place());
    for (const Setting& item : entry.items()) parameter.values.push_back(item.number());
  }
  for (const Setting& entry : root["limit"].entries()) problem.limits.push_back(read_limit(entry));
  problem.network = read_graph(root["network"], input);
  problem.faults = read_faults(root["network"]);
  problem.certificate = io::read_certificate(root["certificate"]);
  if (!root["kinds"]) problem.kinds.push_back(read_agent_kind(root, root["kinds"], input));
  for (const Setting& table : root["kinds"].items()) {
    table.allow({"agents", "random", "define", "decision", "constraint", "set", "aggregate", "cost",
                 "user"});
    problem.kinds.push_back(read_agent_kind(table, root["define"], input));
  }

  const std::vector<Setting> tables = root["kinds"] ? root["kinds"].items() : std::vector{root};
  for (std::size_t k = 0; k < tables.size(); ++k) {
    io::check_footprint(problem.kinds[k], options.method, link ? link->size() : 1,
                        tables[k]["agents"].place());
  }
  Placement placement = place_agents(root["roster"], link, input);
  const Communicator communicator(placement, 0);
  Archive shared;
  for (int k = 0, first = 0; k < std::ssize(tables); first += problem.kinds[k++].agents.rows) {
    shared.put("", static_cast<bool>(tables[k]["set"]));
    if (tables[k]["set"]) read_sets(tables[k]["set"], communicator, first, problem.kinds[k], input);
  }
  shared.put("", placement.ranks).put("", options.steps).put("", options.regret);
  if (communicator.size() > 1 &&
      !communicator.agrees("settings",
                           checksum(shared.bytes(), network::Identity(problem, options).hash()))) {
    fail(settings.name(),
         "the ranks' copies of this file, its series, graph or roster differ. Give all the same.");
  }
  return {std::move(input), std::move(placement)};
}

TrackingInput read_tracking(const std::filesystem::path& file) {
  return io::read_tracking(file, nullptr).input;
}

}  // namespace covey
