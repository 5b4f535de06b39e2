#include "risk/certify/certificate.h"

#include <algorithm>

#include "base/option.h"

namespace covey {

const std::vector<std::string>& bound_names() {
  static const std::vector<std::string> kNames{"auto", "paper",     "ghost",  "finite",
                                               "rhs",  "posterior", "holdout"};
  return kNames;
}

const std::vector<std::string>& datasets_names() {
  static const std::vector<std::string> kNames{"private", "common", "independent", "stacked"};
  return kNames;
}

}  // namespace covey

namespace covey::certify {
namespace {

std::vector<std::string> assumptions(const CertificateOptions& options) {
  std::vector<std::string> all{
      "Each agent's samples are independent draws from the distribution that it will meet."};
  if (options.bound == Bound::kHoldout) {
    all.emplace_back("The held-out samples played no part in the plan, and tested no other plan.");
  } else {
    all.emplace_back(
        "The model, the options and the number of samples were fixed before the samples were "
        "seen.");
  }
  if (options.datasets == Datasets::kCommon) {
    all.emplace_back("The same line of every agent's samples comes from the same draw.");
  } else if (options.datasets == Datasets::kIndependent) {
    all.emplace_back("What each agent meets is independent of what the others meet.");
  } else if (options.datasets == Datasets::kStacked) {
    all.emplace_back(
        "The agents drew their samples independently: not from the same days or events.");
  }
  all.emplace_back("Only the rows declared uncertain vary; costs and shared limits are exact.");
  all.push_back(
      fmt::format("A row counts as holding when it is passed by at most {:g}.", options.tolerance));
  return all;
}

void check_common(std::span<const Facts> agents) {
  const auto other =
      std::ranges::find_if(agents, [&](const Facts& a) { return a.samples != agents[0].samples; });
  if (other == agents.end()) return;
  fail("",
       "a common dataset has the same draws for all, but agent {} has {} samples and agent {} "
       "has {}. Give each one line for every draw, or drop datasets = \"common\".",
       quote(agents[0].agent), agents[0].samples, quote(other->agent), other->samples);
}

}  // namespace

void check_options(const CertificateOptions& options) {
  const double epsilon = options.epsilon.value_or(kUsualRisk);
  require(epsilon >= 1e-12 && epsilon < 1, "epsilon", epsilon,
          "a probability from 1e-12 to below 1, such as 0.05");
  require(options.beta >= 1e-100 && options.beta < 1, "beta", options.beta,
          "a probability from 1e-100 to below 1, such as 1e-6");
  require(options.tolerance >= 1e-9 && options.tolerance <= 0.1, "tolerance", options.tolerance,
          "a number from 1e-9 to 0.1");
  if (options.discard &&
      (!options.epsilon || (options.bound != Bound::kAuto && options.bound != Bound::kRhs))) {
    throw OptionError("discard",
                      "discards spend what is left of a requested epsilon, under the bound "
                      "\"rhs\". Set epsilon, and leave the bound to be chosen.");
  }
}

Certificate certify(std::span<const Facts> agents, const CertificateOptions& options) {
  if (options.datasets == Datasets::kCommon) check_common(agents);
  CertificateOptions plain = options;
  plain.discard = false;
  Certificate best = combine(agents, plain);
  if (agents.empty()) {
    best.assumptions = {"No row is declared uncertain: the model's numbers are exact."};
    return best;
  }
  // Theorem 2 always holds; and independent agents' samples, line by line, are common draws.
  if (options.bound == Bound::kAuto && options.datasets != Datasets::kPrivate) {
    plain.datasets =
        options.datasets == Datasets::kIndependent ? Datasets::kCommon : Datasets::kPrivate;
    Certificate other = combine(agents, plain);
    if (std::pair(other.epsilon, other.more_samples) < std::pair(best.epsilon, best.more_samples)) {
      best = std::move(other);
    }
  }
  plain.datasets = best.datasets;
  plain.discard = options.discard;
  if (options.discard) best = combine(agents, plain);

  const CertificateOptions paper{1 - 1e-9, options.beta, options.tolerance, Bound::kPaper,
                                 best.datasets};
  best.paper_epsilon = combine(agents, paper).epsilon;
  plain.datasets = best.datasets == Datasets::kPrivate ? best.datasets : options.datasets;
  best.assumptions = assumptions(plain);
  return best;
}

}  // namespace covey::certify
