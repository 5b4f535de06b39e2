// The commands `certify` and `samples`.
#include "jobs/certify.h"

#include "bind.h"
#include "jobs/samples.h"
#include "solve/files/result_files.h"
#include "tables.h"

namespace covey::python {
namespace {

CertifySummary run_certify(const FleetInput& input, const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  auto request = request_of<jobs::CertifyRequest>(given, {"plan", "holdout"});
  request.source.held = &input;
  if (const Given holdout = given["holdout"]; holdout && !holdout.is_path()) {
    request.options.holdout = holdout.tables();
    if (request.options.holdout.empty()) holdout.wrong("samples for each agent");
  }
  if (auto plan = plan_of(given["plan"], input.fleet)) request.plan = *std::move(plan);
  return carry_out(request, control, given);
}

SamplesSummary run_samples(const nb::dict& arguments, Control& control) {
  const Given given(arguments, "");
  auto request = request_of<jobs::SamplesRequest>(given, {"combinations"});
  if (const Given fleet = given["fleet"])
    request.source.held = &nb::cast<const FleetInput&>(fleet.value());
  if (const Given logarithm = given["log_combinations"])
    request.log_combinations = logarithm.number();
  return carry_out(request, control, given);
}

}  // namespace

std::optional<Plan> plan_of(const Given& given, const Fleet& fleet) {
  Plan plan;
  if (nb::isinstance<HeldFrame>(given.value())) {
    const io::Sheet sheet(nb::cast<const HeldFrame&>(given.value()).frame, given.place());
    unlocked([&] { plan = io::read_plan(sheet, fleet); });
    return plan;
  }
  if (!given || given.is_path()) return std::nullopt;
  for (const Given& item : given.items()) {
    const Numbers values(item);
    if (values.axes() != 1) values.wrong_shape("one value for each of the agent's variables");
    plan.emplace_back(values.values().begin(), values.values().end());
  }
  return plan;
}

void bind_certify(nb::module_& module) {
  bind_plain_summary<CertifySummary, ResultFolder>(module, "CertifySummary");
  bind_plain_summary<SamplesSummary, ResultFolder>(module, "SamplesSummary");
  bind_command<jobs::CertifyRequest>(module, "certify", run_certify);
  bind_command<jobs::SamplesRequest>(module, "samples", run_samples);
}

}  // namespace covey::python
