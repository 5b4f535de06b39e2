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
};

// Reads NAME.lp or NAME.mps.
Agent read_agent(const std::filesystem::path& file, const Kind& kind,
                 const NameIndex<Limit>& limits);

// Reads NAME.csv or NAME.parquet from the folder. Unless it is required, it may be absent.
Table read_samples(const std::filesystem::path& folder, const std::string& name, bool required);

std::string agent_name(const std::filesystem::path& model);

}  // namespace covey::io
