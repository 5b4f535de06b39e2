#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "covey/fleet.h"
#include "formats/name_index.h"

namespace covey::io {

// What one [[agents]] table of a fleet file declares uncertain.
struct Kind {
  struct Rule {
    std::string rows;       // Patterns, in which * stands for any text and ? for one character.
    std::string variables;  // Empty for the right side.
  };
  std::vector<Rule> rules;
  std::vector<Formula> formulas;  // One for each rule.
  std::vector<Formula> states{};  // Patterns of variables, each with its place.
};

// Brackets are ordinary characters, as they are in the names of indexed variables.
bool matches(std::string_view pattern, std::string_view name);

// The formula, with {} replaced by the part of the name that the pattern's one * matches.
Formula formula_for(Formula formula, std::string_view pattern, std::string_view name);

// Reads NAME.lp or NAME.mps.
Agent read_agent(const std::filesystem::path& file, const Kind& kind,
                 const NameIndex<Limit>& limits);

// Sets the agent's states from the kind's patterns. `source` names its model in messages.
void mark_states(const std::string& source, const Kind& kind, Agent& agent);

// Reads NAME.csv or NAME.parquet from the folder. Unless it is required, it may be absent.
Table read_samples(const std::filesystem::path& folder, const std::string& name, bool required);

// The file in the folder that is named as the site's own, or site.csv if that is no file.
Table read_site_samples(const std::filesystem::path& folder, const UncertainSite& site);

std::string agent_name(const std::filesystem::path& model);

}  // namespace covey::io
