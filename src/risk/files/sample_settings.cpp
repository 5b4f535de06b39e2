#include "risk/files/sample_settings.h"

#include <algorithm>
#include <set>

#include "risk/certify/certificate.h"

namespace covey::io {
namespace {

// Declarations combine.
Datasets read_datasets(const Setting& setting) {
  std::set<Datasets> all;
  for (const Setting& item : setting.items())
    all.insert(static_cast<Datasets>(item.choice(datasets_names())));
  all.erase(Datasets::kPrivate);
  if (all.size() <= 1) return all.empty() ? Datasets::kPrivate : *all.begin();
  if (all.contains(Datasets::kCommon) &&
      std::ranges::any_of(all, certify::has_independent_samples)) {
    fail(
        setting.place(),
        R"("common" says that the samples are of the same days, and "stacked" that they are not. Keep one.)");
  }
  // Common draws of independent uncertainties are independent datasets.
  return Datasets::kIndependentStacked;
}

}  // namespace

CertificateOptions read_certificate(const Setting& table) {
  table.allow({"epsilon", "beta", "tolerance", "bound", "datasets", "discard", "share", "levels"});
  CertificateOptions options;
  table["epsilon"].read(options.epsilon);
  table["beta"].read(options.beta);
  table["tolerance"].read(options.tolerance);
  if (table["bound"]) options.bound = static_cast<Bound>(table["bound"].choice(bound_names()));
  options.datasets = read_datasets(table["datasets"]);
  table["share"].read(options.share);
  for (const Setting& level : table["levels"].items()) options.levels.push_back(level.number());
  table["discard"].read(options.discard);
  table.locating([&] { certify::check_options(options); });
  return options;
}

Kind read_kind(const Setting& table) {
  table.allow({"models", "rhs", "coefficients", "states"});
  Kind kind;
  for (const Setting& row : table["rhs"].entries()) {
    kind.rules.push_back({row.key(), ""});
    kind.formulas.push_back(row.formula());
  }
  for (const Setting& row : table["coefficients"].entries()) {
    const std::vector<Setting> variables = row.entries();
    if (variables.empty() || std::ranges::count(variables, "", &Setting::key) > 0) {
      fail(row.place(), R"({} names no variable. Write {{ "x_*" = "formula" }}.)",
           quote(row.key()));
    }
    for (const Setting& variable : variables) {
      kind.rules.push_back({row.key(), variable.key()});
      kind.formulas.push_back(variable.formula());
    }
  }
  for (const Setting& pattern : table["states"].items())
    kind.states.push_back({pattern.text(), pattern.place()});
  if (kind.rules.empty() && !kind.states.empty())
    fail(table["states"].place(),
         "states follow uncertain equalities, and there is no `rhs`. Add it.");
  return kind;
}

UncertainSite read_site(const Setting& table, const std::vector<Limit>& limits) {
  table.allow({"samples", "min", "max"});
  UncertainSite site;
  std::set<std::pair<int, bool>> marked;
  for (const bool max : {false, true}) {
    for (const Setting& rule : table[max ? "max" : "min"].entries()) {
      const std::size_t before = marked.size();
      for (int j = 0; j < std::ssize(limits); ++j) {
        if (!matches(rule.key(), limits[j].name)) continue;
        if (!marked.emplace(j, max).second)
          fail(rule.place(), "two patterns set the same side of {}. Narrow one.",
               quote(limits[j].name));
        site.uncertain.push_back({j, max, static_cast<int>(site.formulas.size())});
        site.formulas.push_back(formula_for(rule.formula(), rule.key(), limits[j].name));
      }
      if (marked.size() > before) continue;
      std::vector<std::string> names(limits.size());
      std::ranges::transform(limits, names.begin(), &Limit::name);
      fail(rule.place(), "{} matches no limit. {}", quote(rule.key()), suggest(rule.key(), names));
    }
  }
  if (table && site.uncertain.empty())
    fail(table.place(), R"(the site sets no limit. Add max = {{ "NAME" = "formula" }}, or min.)");
  return site;
}

}  // namespace covey::io
