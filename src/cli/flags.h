#pragma once

#include <CLI/CLI.hpp>

#include "jobs/option.h"

namespace covey::cli {

// Gives a command the options of a table. Parsing then sets their fields.
void add_flags(CLI::App& command, const jobs::Options& options);

}  // namespace covey::cli
