#include "risk/scenario/evidence.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "risk/certify/certificate.h"
#include "risk/scenario/counts.h"
#include "risk/scenario/dependence.h"
#include "risk/scenario/recheck.h"
#include "risk/scenario/reduce.h"
#include "risk/scenario/validate.h"

namespace covey {

void keep(Archive& archive, Complexity& counts) {
  archive("continuous", counts.continuous)("rows", counts.rows);
  archive("log_combinations", counts.log_combinations);
}

namespace scenario {
namespace {

// All that the coordinator hears of an agent's samples.
struct Testimony {
  certify::Facts facts;
  std::string source;
  std::optional<std::uint64_t> fingerprint;  // Only if the datasets are declared independent.
  std::string time_order, repeats;           // Signs of dependence, if any.

  void keep(Archive& archive) {
    archive("agent", facts.agent)("samples", facts.samples)("paper", facts.paper);
    archive("uncertain", facts.uncertain)("coefficients", facts.coefficients);
    archive("has_coefficients", facts.has_coefficients)("right_sides", facts.right_sides);
    archive("observed", facts.observed)("source", source)("fingerprint", fingerprint);
    archive("time_order", time_order)("repeats", repeats);
  }
};

void refuse_shared_samples(const std::vector<Testimony>& agents) {
  std::map<std::uint64_t, std::string> owners;
  for (const auto& [facts, source, print, time_order, repeats] : agents) {
    if (!print || owners.emplace(*print, facts.agent).second) continue;
    fail(source,
         "agent {} has the same samples as agent {}, so they are not independent. Set datasets to "
         "\"common\" or \"private\".",
         quote(facts.agent), quote(owners[*print]));
  }
}

// One warning for each kind of sign, however many agents show it.
std::vector<std::string> find_warnings(const std::vector<Testimony>& agents) {
  std::vector<std::string> warnings;
  for (const auto& [sign, look] : {std::pair(&Testimony::time_order, "ordered in time or sorted"),
                                   std::pair(&Testimony::repeats, "duplicated")}) {
    const auto first = std::ranges::find_if_not(agents, &std::string::empty, sign);
    if (first == agents.end()) continue;
    const auto others = std::ssize(agents) - std::ranges::count(agents, "", sign) - 1;
    warnings.push_back(fmt::format(
        "The samples of agent {}{} look {}: {}. The certificate holds only for independent draws.",
        quote(first->facts.agent), others > 0 ? fmt::format(" and {} more", others) : "", look,
        (*first).*sign));
  }
  return warnings;
}

}  // namespace

Evidence::Evidence(const Fleet& fleet, Workers& workers, Communicator communicator,
                   std::span<const Table> tables)
    : fleet_(fleet),
      workers_(workers),
      communicator_(std::move(communicator)),
      sampled_(fleet.agents.size()) {
  certify::check_options(fleet.certificate);
  if (communicator_.agents() == 0) fail("", "the fleet has no agents. Add at least one.");
  validate_limits(fleet);
  workers.for_each(sampled_.size(), [&](std::size_t i, int) {
    const Agent& agent = fleet.agents[i];
    validate_agent(fleet, agent);
    sampled_[i] = SampledRows(agent, tables.empty() ? agent.samples : tables[i]);
  });
  for (std::size_t i = 0; i < sampled_.size(); ++i) {
    if (!sampled_[i].rows().empty()) uncertain_.push_back(i);
  }
}

std::vector<certify::Facts> Evidence::facts(const CertificateOptions& options, const Plan* plan) {
  std::uint64_t fewest = SIZE_MAX;
  if (certify::is_joint(options.datasets)) {
    for (const std::size_t i : uncertain_)
      fewest = std::min<std::uint64_t>(fewest, sampled_[i].samples().rows);
    communicator_.reduce("fewest samples", fewest,
                         [](auto& own, auto other) { own = std::min(own, other); });
  }
  std::vector<certify::Facts> all(uncertain_.size());
  workers_.for_each(all.size(), [&](std::size_t k, int) {
    const SampledRows& sampled = sampled_[uncertain_[k]];
    all[k] = count(sampled);
    const std::size_t used = std::min<std::uint64_t>(fewest, sampled.samples().rows);
    if (options.bound == Bound::kPosterior) all[k].observed = count_support(sampled, used);
    if (options.bound == Bound::kHoldout && plan)
      all[k].observed = count_broken(sampled, (*plan)[uncertain_[k]], options.tolerance, used);
  });
  return all;
}

Certificate Evidence::certify(const CertificateOptions& options, const Plan* plan) {
  if (options.bound == Bound::kHoldout && !plan) {
    fail("", "the bound \"holdout\" judges a finished plan. Use `covey certify` with --holdout.");
  }
  for (const std::size_t i : uncertain_) {
    if (sampled_[i].samples().rows > 0) continue;
    fail(sampled_[i].samples().source,
         "agent {} has uncertain rows but no samples. Add one a line.",
         quote(fleet_.agents[i].name));
  }
  std::vector<certify::Facts> counts = facts(options, plan);
  const bool apart =
      options.datasets == Datasets::kStacked || options.datasets == Datasets::kIndependent;
  std::vector<std::optional<Testimony>> heard(sampled_.size());
  workers_.for_each(counts.size(), [&](std::size_t k, int) {
    const SampledRows& sampled = sampled_[uncertain_[k]];
    heard[uncertain_[k]] = {std::move(counts[k]), sampled.samples().source,
                            apart ? fingerprint(sampled) : std::nullopt, find_time_order(sampled),
                            find_repeats(sampled)};
  });
  heard = communicator_.collect("counts", std::move(heard));

  std::vector<Testimony> agents;
  std::vector<std::size_t> numbers;
  counts.clear();
  for (std::size_t i = 0; i < heard.size(); ++i) {
    std::optional<Testimony>& testimony = heard[i];
    if (!testimony) continue;
    numbers.push_back(i);
    counts.push_back(agents.emplace_back(*std::move(testimony)).facts);
  }
  refuse_shared_samples(agents);
  Certificate certificate =
      communicator_.leads() ? certify::certify(counts, options) : Certificate{};
  certificate.warnings = find_warnings(agents);
  if (!options.discard) return certificate;

  std::vector<std::int64_t> discards(heard.size());
  for (std::size_t k = 0; k < numbers.size(); ++k)
    discards[numbers[k]] = certificate.agents[k].discards;
  discards = communicator_.deal("discards", std::move(discards));
  std::vector<std::vector<std::size_t>> discarded(sampled_.size());
  workers_.for_each(sampled_.size(), [&](std::size_t i, int) {
    if (discards[i] > 0) discarded[i] = discard(sampled_[i], discards[i]);
  });
  discarded = communicator_.collect("discarded", std::move(discarded));
  for (std::size_t k = 0; k < numbers.size(); ++k)
    certificate.agents[k].discarded = std::move(discarded[numbers[k]]);
  return certificate;
}

std::string Evidence::recheck(const Plan& plan, bool with_samples) {
  std::vector<std::string> faults(plan.size());
  workers_.for_each(plan.size(), [&](std::size_t i, int) {
    faults[i] = recheck_agent(sampled_[i], plan[i], fleet_.certificate.tolerance, with_samples);
  });
  const auto fault = std::ranges::find_if_not(faults, &std::string::empty);
  return fault == faults.end() ? "" : *fault;
}

}  // namespace scenario
}  // namespace covey
