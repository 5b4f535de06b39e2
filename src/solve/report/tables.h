// The tables in a result folder of `solve`.
#pragma once

#include "covey/solve.h"
#include "page/folder.h"

namespace covey::report {

// All that a run on these inputs may write.
std::vector<std::string> solve_table_names(const std::vector<std::filesystem::path>& inputs);
void write_tables(Folder& folder, const Fleet& fleet, const SolveSummary& summary);

}  // namespace covey::report
