#include "risk/files/sample_settings.h"

#include <algorithm>

#include "risk/certify/certificate.h"

namespace covey::io {

CertificateOptions read_certificate(const Setting& table) {
  table.allow({"epsilon", "beta", "tolerance", "bound", "datasets", "discard"});
  CertificateOptions options;
  table["epsilon"].read(options.epsilon);
  table["beta"].read(options.beta);
  table["tolerance"].read(options.tolerance);
  if (table["bound"]) options.bound = static_cast<Bound>(table["bound"].choice(bound_names()));
  if (table["datasets"])
    options.datasets = static_cast<Datasets>(table["datasets"].choice(datasets_names()));
  table["discard"].read(options.discard);
  table.locating([&] { certify::check_options(options); });
  return options;
}

Kind read_kind(const Setting& table) {
  table.allow({"models", "rhs", "coefficients"});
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
  return kind;
}

}  // namespace covey::io
