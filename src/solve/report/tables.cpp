#include "solve/report/tables.h"

#include <algorithm>

#include "page/csv.h"
#include "solve/blocks/duals.h"
#include "solve/blocks/split.h"

namespace covey::report {
namespace {

constexpr auto kPlan = "plan.csv";
constexpr auto kPrices = "multipliers.csv";
constexpr auto kDuals = "duals.csv";
constexpr auto kRounds = "rounds.csv";
constexpr auto kBlocks = "blocks.dec";

void write_plan(Folder& folder, const Fleet& fleet, const Plan& plan) {
  Csv csv(folder, kPlan, {"agent", "variable", "value"});
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Agent& agent = fleet.agents[i];
    for (std::size_t k = 0; k < plan[i].size(); ++k)
      csv.row(agent.name, agent.model.variables[k].name, plan[i][k]);
  }
  csv.finish();
}

void write_prices(Folder& folder, const Fleet& fleet, const std::vector<double>& prices) {
  Csv csv(folder, kPrices, {"row", "price"});
  for (std::size_t j = 0; j < prices.size(); ++j) csv.row(fleet.limits[j].name, prices[j]);
  csv.finish();
}

// A model that stayed whole has no prices. Over ranks, its rows are not at hand.
void write_duals(Folder& folder, const Fleet& fleet, const SolveSummary& summary) {
  const std::vector<Row>& rows = fleet.agents[0].model.rows;
  if (!fleet.split || fleet.agents.size() > 1 || !fleet.limits.empty() || rows.empty()) return;
  const std::optional<blocks::Duals> duals = blocks::find_duals(fleet, summary, /*threads=*/1);
  if (!duals) return;
  Csv csv(folder, kDuals, {"row", "dual"});
  for (std::size_t r = 0; r < rows.size(); ++r) csv.row(rows[r].name, duals->rows[r] + 0.0);
  csv.finish();
}

void write_rounds(Folder& folder, const std::vector<SolveProgress>& history) {
  Csv csv(folder, kRounds, {"round", "objective", "bound"});
  for (const SolveProgress& round : history) csv.row(round.rounds, round.objective, round.bound);
  csv.finish();
}

}  // namespace

std::vector<std::string> solve_table_names(const std::vector<std::filesystem::path>& inputs) {
  std::vector<std::string> names{kPlan, kPrices, kDuals, kRounds};
  // A run that is given its blocks writes none, and may be given those of the run before.
  if (std::ranges::count(inputs, kBlocks, &std::filesystem::path::filename) == 0)
    names.emplace_back(kBlocks);
  return names;
}

void write_tables(Folder& folder, const Fleet& fleet, const SolveSummary& summary) {
  if (summary.objective) write_plan(folder, fleet, summary.plan);
  if (!summary.prices.empty()) write_prices(folder, fleet, summary.prices);
  if (summary.objective) write_duals(folder, fleet, summary);
  if (!summary.history.empty()) write_rounds(folder, summary.history);
  if (fleet.split && fleet.split->found) folder.append(kBlocks, blocks::dec_text(fleet));
}

}  // namespace covey::report
