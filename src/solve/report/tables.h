// The tables in a result folder of `solve`.
#pragma once

#include "covey/solve.h"
#include "page/folder.h"

namespace covey::report {

std::vector<std::string> solve_table_names();  // All that may be written.
void write_tables(Folder& folder, const Fleet& fleet, const SolveSummary& summary);

}  // namespace covey::report
