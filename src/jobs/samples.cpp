#include "jobs/samples.h"

#include <cmath>
#include <numbers>

#include "base/fail.h"
#include "covey/report.h"
#include "formats/text_file.h"

namespace covey::jobs {
namespace {

// From 32, 2^1000 or 1e400, which need not fit in a number.
double log_of_count(std::string_view text, const std::string& label) {
  const std::size_t mark = text.find_first_of("^eE");
  const double first = io::parse_number(text.substr(0, mark)).value_or(-1);
  double result = std::log(first);
  if (mark != std::string_view::npos) {
    const double power = io::parse_number(text.substr(mark + 1)).value_or(std::nan(""));
    result = text[mark] == '^' ? power * result : result + power * std::numbers::ln10;
  }
  if (!(result >= 0 && result < kInfinity))
    fail(label, "{} is not a count. Write one such as 32, 2^1000 or 1e40.", quote(text));
  return result;
}

CertificateOptions overridden(CertificateOptions options, const SamplesRequest& request) {
  if (request.epsilon) options.epsilon = request.epsilon;
  if (request.share) options.share = request.share;
  // A question about one is not about the file's other.
  if (request.share && !request.epsilon) options.epsilon.reset();
  if (request.epsilon && !request.share) options.share.reset();
  options.beta = request.beta.value_or(options.beta);
  options.bound = request.bound.value_or(options.bound);
  options.datasets = request.datasets.value_or(options.datasets);
  options.discard = false;
  return options;
}

SamplesSummary answer_for_counts(const SamplesRequest& request) {
  const CertificateOptions options = overridden({}, request);
  const auto continuous = request.continuous;
  const auto log_combinations = request.log_combinations;
  // A count left out must not quietly make the problem look simpler than it is.
  const bool by_rows = options.bound == Bound::kRhs || options.bound == Bound::kProfile ||
                       options.bound == Bound::kPosterior;
  const bool complete = options.bound == Bound::kFinite ? log_combinations.has_value()
                                                        : request.rows && (by_rows || continuous);
  if (!complete && options.bound != Bound::kHoldout && !(continuous == 0 && log_combinations)) {
    fail("", "a count is missing. Give `continuous`, `rows` and `combinations`, or a fleet.");
  }
  const Complexity complexity{continuous.value_or(0), request.rows.value_or(0),
                              log_combinations.value_or(0)};
  SamplesSummary summary =
      count_samples({complexity, request.agents.value_or(1), request.samples, options});
  if (!continuous) summary.comparison = {summary.answer};
  return summary;
}

}  // namespace

Options options_of(SamplesRequest& request) {
  const auto combinations = [&request](const std::string& text, const std::string& label) {
    request.log_combinations = log_of_count(text, label);
  };
  const Options own{
      path("file", "FILE", request.source.file, "FLEET.toml, in place of the counts").positional(),
      integer("continuous", "N", request.continuous, kNotNegative,
              "An agent's continuous variables"),
      integer("rows", "K", request.rows, kNotNegative,
              "Its uncertain rows that hold one. For the bound rhs, its uncertain right sides"),
      parsed("combinations", "KD", combinations, "Of its integers' values, such as 2^24")
          .otherwise("1"),
      integer("agents", "M", request.agents, kNotNegative, "How many like agents there are")
          .otherwise("1"),
      integer("samples", "N", request.samples, kNotNegative, "How many samples each has"),
      number("epsilon", "E", request.epsilon, kAny, "The risk that any agent fails"),
      number("share", "S", request.share, kAny, "The share of agents that fail on an average day"),
      number("beta", "B", request.beta, kAny, "1 - confidence")
          .otherwise(fmt::format("the fleet's, or {}", CertificateOptions().beta)),
      choice("bound", request.bound, bound_names(), "Which bound to use"),
      choice("datasets", request.datasets, datasets_names(), "How the agents' samples relate"),
  };
  return own + common_options(request);
}

SamplesSummary run(SamplesRequest& request, const Host& /*host*/) {
  const FleetSource& source = request.source;
  std::optional<FleetInput> input;
  if (source.held || !source.file.empty()) {
    if (request.continuous || request.rows || request.log_combinations || request.agents ||
        request.samples) {
      fail("", "a fleet has its own counts. Give either, not both.");
    }
    input = source.held ? *source.held
                        : source.read({.threads = request.threads, .need_samples = false}).input;
    input->fleet.certificate = overridden(input->fleet.certificate, request);
  }
  std::optional<ResultFolder> folder;
  if (!request.out.empty()) {
    folder.emplace(request.out, ResultFolder::Job::kSamples,
                   input ? input->files : std::vector<std::filesystem::path>());
  }
  SamplesSummary summary =
      input ? count_samples(input->fleet, request.threads) : answer_for_counts(request);
  if (folder) folder->write(summary);
  return summary;
}

}  // namespace covey::jobs
