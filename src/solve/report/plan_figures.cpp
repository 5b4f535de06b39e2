#include "solve/report/plan_figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "page/words.h"

namespace covey::report {
namespace {

// What fits a screen, with a cell that can still be pointed at on a phone.
constexpr std::size_t kMostAgentsDrawn = 24;
constexpr std::size_t kMostLimitsDrawn = 96;
// These keep the page to a few megabytes.
constexpr std::size_t kMostAgentsListed = 100'000;
constexpr std::size_t kMostUsesListed = 300'000;
constexpr std::size_t kMostValuesListed = 100'000;
constexpr double kNothing = 1e-9;  // Rounding errors are no use of a limit.

using Items = std::vector<Directory::Item>;

// Each agent's use of the limits, by their positions.
std::vector<Items> uses_of(const Fleet& fleet, const Plan& plan) {
  std::vector<Items> uses(plan.size());
  for (std::size_t i = 0; i < plan.size(); ++i) {
    for (const Share& share : fleet.agents[i].shares) {
      double use = share.constant;
      for (const Term term : share.terms) use += term.coefficient * plan[i][term.index];
      if (std::abs(use) > kNothing) uses[i].push_back({static_cast<std::size_t>(share.limit), use});
    }
    std::ranges::sort(uses[i], {}, &Directory::Item::label);
  }
  return uses;
}

// In the fleet's order. An agent's weight is its parts of the limits' whole use, added up, so that
// a limit in large units does not decide.
std::vector<std::size_t> largest_users(const std::vector<Items>& uses,
                                       const std::vector<int>& columns) {
  std::vector<double> totals(columns.size());
  for (const Items& own : uses) {
    for (const auto [limit, use] : own) totals[limit] += std::abs(use);
  }
  std::vector<double> weights(uses.size());
  for (std::size_t i = 0; i < uses.size(); ++i) {
    for (const auto [limit, use] : uses[i])
      weights[i] += columns[limit] < 0 ? 0 : std::abs(use) / totals[limit];
  }
  std::vector<std::size_t> agents(uses.size());
  std::iota(agents.begin(), agents.end(), 0);
  std::ranges::stable_sort(agents, std::greater(), [&](std::size_t i) { return weights[i]; });
  agents.resize(std::min(agents.size(), kMostAgentsDrawn));
  std::ranges::sort(agents);
  return agents;
}

void add_uses(const Fleet& fleet, const std::vector<Items>& uses, std::vector<std::size_t> limits,
              ReportContent& page) {
  using Mark = RowChart::Layer::Mark;
  limits.resize(std::min(limits.size(), kMostLimitsDrawn));
  std::ranges::sort(limits);
  RowChart chart{{"limit", Scale::kWhole}};
  std::vector<int> columns(fleet.limits.size(), -1);
  for (const std::size_t j : limits) {
    columns[j] = static_cast<int>(chart.x.names.size());
    chart.x.names.push_back(fleet.limits[j].name);
  }
  chart.layers = {{"uses", {}, Mark::kCell, Colour::kBlue},
                  {"gives back", {}, Mark::kCell, Colour::kOrange}};
  for (const std::size_t i : largest_users(uses, columns)) {
    for (const auto [limit, use] : uses[i]) {
      if (const double at = columns[limit]; at >= 0)
        chart.layers[use > 0 ? 0 : 1].spans.push_back({chart.rows.size(), at, at, std::abs(use)});
    }
    chart.rows.push_back({fleet.agents[i].name});
  }
  std::erase_if(chart.layers, [](const RowChart::Layer& layer) { return layer.spans.empty(); });
  if (chart.layers.empty()) return;
  std::string caption =
      "A row is an agent and a column a limit. The strongest colour in a column is its largest "
      "use, and a blank is none.";
  if (chart.rows.size() < uses.size()) {
    caption += fmt::format(" These are the {} largest users of {}.", chart.rows.size(),
                           grouped(static_cast<double>(uses.size())));
  }
  if (limits.size() < fleet.limits.size()) {
    caption += fmt::format(" The limits are the {} that press most, of {}.", limits.size(),
                           grouped(static_cast<double>(fleet.limits.size())));
  }
  page.figures.push_back({"Who uses each limit", caption, {std::move(chart)}});
}

// Empty if the agent has no objective, or the fleet is only the names that ranks have sent.
std::string objective_of(const Model& model, const std::vector<double>& values) {
  if (std::ranges::all_of(model.variables, [](const Variable& x) { return x.cost == 0; }) &&
      model.products.empty())
    return {};
  double total = model.constant;
  for (std::size_t k = 0; k < values.size(); ++k) total += model.variables[k].cost * values[k];
  for (const auto [first, second, coefficient] : model.products)
    total += coefficient * values[first] * values[second];
  return (model.sense == Sense::kMinimize ? "cost " : "value ") + figure_of(total, 6);
}

void add_directory(const Fleet& fleet, const Plan& plan, std::vector<Items> uses,
                   ReportContent& page) {
  const auto counts = [](double value) { return std::abs(value) > kNothing; };
  const std::size_t agents = std::min(plan.size(), kMostAgentsListed);
  std::size_t all_uses = 0;
  std::size_t all_values = 0;
  for (std::size_t i = 0; i < agents; ++i) {
    all_uses += uses[i].size();
    all_values += std::ranges::count_if(plan[i], counts);
  }
  const bool with_uses = all_uses <= kMostUsesListed;
  const bool with_values = all_values <= kMostValuesListed;
  Directory directory{"Agent", {"Its use of the limits", "Its variables"}};
  std::unordered_map<std::string_view, std::size_t> labels;
  const auto label = [&](const std::string& name) {
    const auto [found, added] = labels.emplace(name, labels.size());
    if (added) directory.labels.push_back(name);
    return found->second;
  };
  for (std::size_t i = 0; i < agents; ++i) {
    const Model& model = fleet.agents[i].model;
    if (!with_uses) uses[i].clear();
    for (Directory::Item& use : uses[i]) use.label = label(fleet.limits[use.label].name);
    Items values;
    for (std::size_t k = 0; with_values && k < plan[i].size(); ++k) {
      if (counts(plan[i][k])) values.push_back({label(model.variables[k].name), plan[i][k]});
    }
    directory.entries.push_back({fleet.agents[i].name,
                                 objective_of(model, plan[i]),
                                 {std::move(uses[i]), std::move(values)}});
  }
  Figure figure{"One agent's plan", "Type a name, or part of one. Zeros are left out."};
  if (!with_uses || !with_values || agents < plan.size())
    figure.caption += " The whole plan is too large for this page: plan.csv has it.";
  figure.directory = std::move(directory);
  page.figures.push_back(std::move(figure));
}

}  // namespace

void add_plan(const Fleet& fleet, const Plan& plan, std::vector<std::size_t> pressing,
              ReportContent& page) {
  if (plan.empty()) return;
  std::vector<Items> uses = uses_of(fleet, plan);
  add_uses(fleet, uses, std::move(pressing), page);
  add_directory(fleet, plan, std::move(uses), page);
}

}  // namespace covey::report
