// The commands `certify` and `samples`.
#include <cmath>
#include <numbers>

#include "cli/commands.h"
#include "covey/files.h"
#include "formats/text_file.h"
#include "jobs/requests.h"

namespace covey::cli {
namespace {

template <class Summary>
ExitCode publish(const CommonArguments& common, const Summary& summary,
                 const std::vector<std::filesystem::path>& inputs) {
  if (common.out) ResultFolder(*common.out, ResultFolder::Job::kSummaryOnly, inputs).write(summary);
  return print(common, summary);
}

// From 32, 2^1000 or 1e400, which need not fit in a number.
double log_of_count(std::string_view text) {
  const std::size_t mark = text.find_first_of("^eE");
  const double first = io::parse_number(text.substr(0, mark)).value_or(-1);
  double result = std::log(first);
  if (mark != std::string_view::npos) {
    const double power = io::parse_number(text.substr(mark + 1)).value_or(std::nan(""));
    result = text[mark] == '^' ? power * result : result + power * std::numbers::ln10;
  }
  if (!(result >= 0 && result < kInfinity)) {
    fail("--combinations", "{} is not a count. Write one such as 32, 2^1000 or 1e40.", quote(text));
  }
  return result;
}

}  // namespace

ExitCode run_certify(const CommonArguments& common, const CertifyArguments& arguments) {
  FleetInput input =
      read_fleet(common.file, {common.threads, !arguments.holdout, arguments.holdout.value_or("")});
  input.files.emplace_back(arguments.plan);
  const CertifyOptions options{std::move(input.holdout), arguments.local_only, common.threads};
  return publish(common, certify_plan(input.fleet, read_plan(arguments.plan, input.fleet), options),
                 input.files);
}

ExitCode run_samples(const CommonArguments& common, const SamplesArguments& arguments) {
  const auto override_in = [&](CertificateOptions options) {
    if (arguments.epsilon) options.epsilon = arguments.epsilon;
    options.beta = arguments.beta.value_or(options.beta);
    options.bound = arguments.bound.value_or(options.bound);
    options.datasets = arguments.datasets.value_or(options.datasets);
    options.discard = false;
    return options;
  };
  if (!common.file.empty()) {
    FleetInput input = read_fleet(common.file, {common.threads, false});
    input.fleet.certificate = override_in(input.fleet.certificate);
    return publish(common, count_samples(input.fleet, common.threads), input.files);
  }
  jobs::Counts counts{
      arguments.continuous, arguments.rows, {}, arguments.agents, arguments.samples};
  if (arguments.combinations) counts.log_combinations = log_of_count(*arguments.combinations);
  return publish(common, jobs::count_samples(counts, override_in({})), {});
}

}  // namespace covey::cli
