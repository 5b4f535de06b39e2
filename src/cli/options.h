// What the commands' options have in common.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "cli/commands.h"

namespace covey::cli {

// What the command that the user chose will do. It throws InputError.
using Action = std::function<ExitCode()>;

// CLI11's own range checks let NaN through.
CLI::Validator at_least(double least);

CLI::Validator not_empty();

// `names` is in the order of the enumeration.
template <class Value, class Target>
void add_choice(CLI::App& command, const std::string& flag, Target& target, const std::string& help,
                const std::vector<std::string>& names) {
  const auto choose = [&target, names](const std::string& name) {
    target = static_cast<Value>(std::ranges::find(names, name) - names.begin());
  };
  command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(names));
}

// Returns a flag that the first signal sets, to ask for the best answer so far. A second ends the
// process.
const std::atomic<bool>* catch_signals();

// Adds --threads, --out and --json. Call it after the command's own options.
void add_common(CLI::App& command, CommonArguments& common);

}  // namespace covey::cli
