#include "agents.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/threads.h"
#include "formats/text_file.h"
#include "risk/files/near_names.h"
#include "risk/scenario/validate.h"

namespace covey::python {
namespace {

using Limits = io::NameIndex<Limit>;

std::size_t size_of(const VariableGroup& group) { return group.size; }
std::size_t size_of(const RowGroup& group) { return group.matrix.rows; }

template <class Group>
std::size_t total_size(const std::vector<Group>& groups) {
  std::size_t total = 0;
  for (const Group& group : groups) total += size_of(group);
  return total;
}

template <class Item>
std::vector<std::string> names_of(const std::vector<Item>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.name);
  return names;
}

// A whole group, or one of its members.
template <class Group>
Mark::Range find_range(const std::vector<Group>& groups, const std::string& name,
                       std::string_view origin, std::string_view what) {
  std::size_t first = 0;
  for (const Group& group : groups) {
    if (group.name == name) return {first, size_of(group)};
    if (name.starts_with(group.name) && name.size() > group.name.size() + 2) {
      std::size_t k = 0;
      std::from_chars(&name[group.name.size() + 1], &name.back(), k);
      if (k < size_of(group) && name == member_name(group.name, k, size_of(group)))
        return {first + k, 1};
    }
    first += size_of(group);
  }
  fail(origin, "{} is none of the agent's own {}. {}", quote(name), what,
       suggest(name, names_of(groups)));
}

std::vector<Term> terms_of(const Matrix& matrix, std::size_t agent, std::size_t row) {
  const std::size_t at = (matrix.agents > 1 ? agent * matrix.rows : 0) + row;
  return {matrix.terms.data() + matrix.starts[at], matrix.terms.data() + matrix.starts[at + 1]};
}

Model make_model(const Agents& kind, std::size_t i) {
  Model model{{}, {}, at(kind.constant, i, 0), kind.sense};
  model.variables.reserve(total_size(kind.variables));
  for (const auto& [name, size, cost, min, max, integer, square] : kind.variables) {
    for (std::size_t k = 0; k < size; ++k) {
      model.variables.push_back({member_name(name, k, size), io::widen(at(min, i, k)),
                                 io::widen(at(max, i, k)), at(cost, i, k), at(integer, i, k) != 0});
      const int last = static_cast<int>(model.variables.size()) - 1;
      if (at(square, i, k) != 0) model.products.push_back({last, last, at(square, i, k)});
    }
  }
  for (std::size_t r = 0; r < kind.quadratic.rows; ++r) {
    for (const auto [k, value] : terms_of(kind.quadratic, i, r))
      model.products.push_back({static_cast<int>(r), k, value});
  }
  model.rows.reserve(total_size(kind.rows));
  for (const auto& [name, matrix, min, max] : kind.rows) {
    for (std::size_t r = 0; r < matrix.rows; ++r) {
      model.rows.push_back({member_name(name, r, matrix.rows), terms_of(matrix, i, r),
                            io::widen(at(min, i, r)), io::widen(at(max, i, r))});
    }
  }
  return model;
}

void mark_uncertain(const Agents& kind, Agent& agent) {
  agent.formulas = kind.uncertain.formulas;
  for (int k = 0; k < std::ssize(kind.marks); ++k) {
    const auto [rows, variables, shared] = kind.marks[k];
    std::vector<Uncertain>& numbers = shared ? agent.uncertain_shares : agent.uncertain;
    const std::size_t before = numbers.size();
    for (std::size_t r = rows.first; r < rows.first + rows.size; ++r) {
      const int row = static_cast<int>(r);
      if (variables.size == 0) numbers.push_back({row, Uncertain::kRightSide, k});
      const std::vector<Term>& terms = shared ? agent.shares[r].terms : agent.model.rows[r].terms;
      for (int t = 0; t < std::ssize(terms); ++t) {
        if (terms[t].index - variables.first < variables.size) numbers.push_back({row, t, k});
      }
    }
    if (numbers.size() > before) continue;
    fail(agent.formulas[k].origin,
         "all these coefficients of agent {} are zero, and so none is set. Give them a nominal "
         "value.",
         quote(agent.name));
  }
}

// Agents keep their numbers when others leave, so a newcomer's comes after all of those.
std::size_t first_free_number(const std::vector<Agent>& agents) {
  std::size_t first = agents.size();
  for (const Agent& agent : agents) {
    std::size_t number = 0;
    std::from_chars(agent.name.data(), agent.name.data() + agent.name.size(), number);
    if (agent.name == std::to_string(number)) first = std::max(first, number + 1);
  }
  return first;
}

// Builds a fleet, in which the shares of one name and size have the same limits for every agent.
class Assembly {
 public:
  Assembly(Fleet fleet, std::span<const Agents* const> kinds, std::span<const LimitGroup> coupling)
      : kinds_(kinds),
        firsts_{fleet.agents.size()},
        fleet_(std::move(fleet)),
        used_(fleet_.limits.size(), true) {
    for (int j = 0; j < std::ssize(fleet_.limits); ++j) limits_.add(j);
    for (const LimitGroup& group : coupling) add_limits(group);
    used_.resize(fleet_.limits.size());
    for (const Agents* kind : kinds) {
      for (const RowGroup& group : kind->shares) place(group);
      firsts_.push_back(firsts_.back() + kind->count);
    }
  }

  FleetInput finish(int threads) {
    const std::size_t first_number = first_free_number(fleet_.agents);
    fleet_.agents.resize(firsts_.back());
    if (fleet_.agents.empty()) fail("", "the fleet has no agents. Add at least one.");
    scenario::validate_limits(fleet_);
    const io::NearNames near_names(fleet_.limits);
    Threads(threads).for_each(firsts_.back() - firsts_[0], [&](std::size_t added, int) {
      const std::size_t number = firsts_[0] + added;
      const std::size_t k = std::ranges::upper_bound(firsts_, number) - firsts_.begin() - 1;
      const std::size_t i = number - firsts_[k];
      fleet_.agents[number] = make_agent(*kinds_[k], i, first_number + added);
      if (!kinds_[k]->models.empty())
        near_names.check(fleet_.agents[number], kinds_[k]->models[i].string());
    });
    check();
    FleetInput input{std::move(fleet_), {}};
    for (const Agents* kind : kinds_)
      input.files.insert(input.files.end(), kind->models.begin(), kind->models.end());
    for (Agent& agent : input.fleet.agents) {
      if (!agent.samples.source.empty()) {
        input.files.emplace_back(agent.samples.source);
      } else if (agent.needs_samples()) {
        agent.samples.source = fmt::format("the samples of agent {}", quote(agent.name));
      }
    }
    return input;
  }

 private:
  void add_limits(const LimitGroup& group) {
    std::size_t size = std::max(group.min.size, group.max.size);
    for (auto kind = kinds_.begin(); size == 1 && kind != kinds_.end(); ++kind) {
      const auto share = std::ranges::find((*kind)->shares, group.name, &RowGroup::name);
      if (share == (*kind)->shares.end()) continue;
      size = share->matrix.rows;
      break;
    }
    for (std::size_t k = 0; k < size; ++k) {
      fleet_.limits.push_back({member_name(group.name, k, size), io::widen(at(group.min, 0, k)),
                               io::widen(at(group.max, 0, k))});
      if (!limits_.add(static_cast<int>(fleet_.limits.size()) - 1))
        fail("coupling", "{} is listed twice. Keep one.", quote(fleet_.limits.back().name));
    }
  }

  void place(const RowGroup& group) {
    const std::size_t rows = group.matrix.rows;
    const auto [known, added] = places_.try_emplace({group.name, rows});
    for (std::size_t r = 0; added && r < rows; ++r) {
      const std::string name = member_name(group.name, r, rows);
      const int limit = known->second.emplace_back(limits_.find(name));
      if (limit < 0) {
        fail("shares", "there is no limit {} in `coupling`. {}", quote(name),
             suggest(name, names_of(fleet_.limits)));
      }
      used_[limit] = true;
    }
    if (added && limits_.find(fmt::format("{}[{}]", group.name, rows)) >= 0) {
      fail("shares", "{} has {} rows, and more limits of that name. Give it a row for each.",
           quote(group.name), rows);
    }
  }

  Agent make_agent(const Agents& kind, std::size_t i, std::size_t number) const {
    if (kind.translated) return place_translated(kind, number);
    const bool from_file = !kind.models.empty();
    Agent agent = from_file ? io::read_agent(kind.models[i], kind.uncertain, limits_)
                            : Agent{std::to_string(number), make_model(kind, i)};
    if (from_file && kind.samples.empty() && agent.needs_samples())
      agent.samples = io::read_samples(kind.models[i].parent_path(), agent.name, false);
    if (!kind.names.empty()) agent.name = kind.names[i];
    if (!kind.samples.empty()) agent.samples = kind.samples[i];
    if (from_file) return agent;

    // Marks count every member of a share, so the empty ones then stay.
    const bool every_share = std::ranges::any_of(kind.marks, &Mark::shared);
    agent.shares.reserve(total_size(kind.shares));
    for (const RowGroup& group : kind.shares) {
      const std::vector<int>& limits = places_.at({group.name, group.matrix.rows});
      for (std::size_t r = 0; r < limits.size(); ++r) {
        std::vector<Term> terms = terms_of(group.matrix, i, r);
        if (every_share || !terms.empty()) agent.shares.push_back({limits[r], std::move(terms)});
      }
    }
    mark_uncertain(kind, agent);
    io::mark_states("the agents", kind.uncertain, agent);
    return agent;
  }

  Agent place_translated(const Agents& kind, std::size_t number) const {
    Agent agent = kind.translated.value_or(Agent{});
    agent.name = kind.names.empty() ? std::to_string(number) : kind.names[0];
    if (!kind.samples.empty()) agent.samples = kind.samples[0];
    auto share = agent.shares.begin();
    for (const RowGroup& group : kind.shares) {
      for (const int limit : places_.at({group.name, group.matrix.rows})) (share++)->limit = limit;
    }
    return agent;
  }

  void check() {
    io::NameIndex names(fleet_.agents);
    for (int i = 0; i < std::ssize(fleet_.agents); ++i) {
      const Agent& agent = fleet_.agents[i];
      if (!names.add(i)) fail("", "two agents are named {}. Rename one.", quote(agent.name));
      scenario::validate_agent(fleet_, agent);
      for (const Share& share : agent.shares) used_[share.limit] = true;
    }
    const std::size_t unused = std::ranges::find(used_, false) - used_.begin();
    if (unused == used_.size()) return;
    const std::string& name = fleet_.limits[unused].name;
    fail("coupling", "no agent has a share or row named {}, so this limit would bind nothing. {}",
         quote(name), suggest(name, names_of(fleet_.agents[0].model.rows)));
  }

  std::span<const Agents* const> kinds_;
  std::vector<std::size_t> firsts_;  // Each kind's first agent, and then their number.
  Fleet fleet_;
  Limits limits_{fleet_.limits};
  std::vector<bool> used_;
  std::map<std::pair<std::string_view, std::size_t>, std::vector<int>> places_;
};

}  // namespace

std::string member_name(const std::string& name, std::size_t k, std::size_t size) {
  std::string result = name;
  if (size == 1) return result;
  std::array<char, 24> index{'['};
  char* const end = std::to_chars(&index[1], &index.back(), k).ptr;
  *end = ']';
  return std::move(result.append(index.data(), end + 1));
}

void find_marks(Agents& agents) {
  for (std::size_t k = 0; k < agents.uncertain.rules.size(); ++k) {
    const auto& [rows, variables] = agents.uncertain.rules[k];
    const std::string& origin = agents.uncertain.formulas[k].origin;
    const auto holds = [&](const RowGroup& group) {
      return rows == group.name || rows.starts_with(group.name + '[');
    };
    const bool shared =
        std::ranges::none_of(agents.rows, holds) && std::ranges::any_of(agents.shares, holds);
    agents.marks.push_back(
        {find_range(shared ? agents.shares : agents.rows, rows, origin, "rows"), {}, shared});
    if (!variables.empty())
      agents.marks.back().variables = find_range(agents.variables, variables, origin, "variables");
  }
}

FleetInput assemble(std::span<const Agents* const> kinds, std::span<const LimitGroup> coupling,
                    int threads) {
  return Assembly({}, kinds, coupling).finish(threads);
}

FleetInput enlarge(FleetInput input, std::span<const Agents* const> kinds, int threads) {
  FleetInput larger = Assembly(std::move(input.fleet), kinds, {}).finish(threads);
  std::set<std::filesystem::path> files(input.files.begin(), input.files.end());
  files.insert(larger.files.begin(), larger.files.end());
  larger.files.assign(files.begin(), files.end());
  return larger;
}

void change_limits(std::vector<Limit>& limits, std::span<const LimitGroup> coupling) {
  Limits index(limits);
  for (int j = 0; j < std::ssize(limits); ++j) index.add(j);
  for (const auto& [name, min, max] : coupling) {
    std::vector<int> members;
    const auto add = [&](const std::string& member) {
      if (index.find(member) >= 0) members.push_back(index.find(member));
      return index.find(member) >= 0;
    };
    if (!add(name)) {
      while (add(fmt::format("{}[{}]", name, members.size()))) {
      }
    }
    if (members.empty())
      fail("coupling", "there is no limit {}. {}", quote(name), suggest(name, names_of(limits)));
    if (const std::size_t size = std::max(min.size, max.size); size > 1 && size != members.size()) {
      fail("coupling", "{} has {} values for {} limits. Give one, or one for each.", quote(name),
           size, members.size());
    }
    for (std::size_t k = 0; k < members.size(); ++k) {
      limits[members[k]].min = io::widen(at(min, 0, k));
      limits[members[k]].max = io::widen(at(max, 0, k));
    }
  }
}

}  // namespace covey::python
