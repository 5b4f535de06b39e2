#include "risk/certify/certificate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/option.h"
#include "risk/certify/share.h"

namespace covey {

const std::vector<std::string>& bound_names() {
  static const std::vector<std::string> kNames{"auto", "paper",     "ghost",   "finite",
                                               "rhs",  "posterior", "holdout", "profile"};
  return kNames;
}

const std::vector<std::string>& datasets_names() {
  static const std::vector<std::string> kNames{"private", "common", "independent", "stacked",
                                               "independent,stacked"};
  return kNames;
}

}  // namespace covey

namespace covey::certify {
namespace {

std::vector<std::string> assumptions(const CertificateOptions& options, bool site) {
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
  }
  if (fail_independently(options.datasets)) {
    all.emplace_back("What each agent meets is independent of what the others meet.");
  }
  if (has_independent_samples(options.datasets)) {
    all.emplace_back(
        "The agents drew their samples independently: not from the same days or events.");
  }
  all.emplace_back(
      site ? "Only the numbers declared uncertain vary; costs are exact."
           : "Only the rows declared uncertain vary; costs and shared limits are exact.");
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

// Agents with the same counts, once each. A large fleet has few kinds, and is assessed many times.
struct Kinds {
  explicit Kinds(std::span<const Facts> agents) {
    const auto key = [](const Facts& a) {
      return std::tie(a.site, a.samples, a.discards, a.right_sides, a.profiled, a.observed,
                      a.has_coefficients, a.paper, a.uncertain, a.coefficients);
    };
    const auto less = [&](const Facts* a, const Facts* b) { return key(*a) < key(*b); };
    std::map<const Facts*, std::size_t, decltype(less)> numbers(less);
    of.reserve(agents.size());
    for (const Facts& agent : agents) {
      const auto [known, added] = numbers.try_emplace(&agent, all.size());
      if (added) all.emplace_back(agent).copies = 0;
      all[of.emplace_back(known->second)].copies += agent.copies;
    }
  }

  std::vector<Facts> all;       // In the order of their first agents, so that the site is last.
  std::vector<std::size_t> of;  // Each agent's.
};

// The ways to combine the agents that the declaration allows, itself first.
std::vector<Datasets> ways_to_combine(const CertificateOptions& options, bool site) {
  // The limits' samples are made of the agents', so they are not independent of them.
  if (options.datasets == Datasets::kPrivate || (site && options.datasets != Datasets::kCommon))
    return {Datasets::kPrivate};
  if (options.bound != Bound::kAuto) return {options.datasets};
  if (options.datasets != Datasets::kIndependentStacked)
    return {options.datasets, Datasets::kPrivate};
  return {options.datasets, Datasets::kIndependent, Datasets::kPrivate};
}

// Adds the share, and gives the site its own risk. The two hold together, with half of β each.
void add_share(std::span<const Facts> kinds, const CertificateOptions& options, Needs needs,
               Certificate& out) {
  const bool site = kinds.back().site;
  const std::span<const Facts> agents = kinds.first(kinds.size() - (site ? 1 : 0));
  const double beta = site && !agents.empty() ? options.beta / 2 : options.beta;
  const auto settle = [&](std::span<const Facts> some, std::size_t first) {
    const auto share = [&](double least) { return failing_share(some, options, beta, least); };
    const double earned = share(0);
    if (needs == Needs::kSkip || !options.share || earned <= *options.share) return earned;
    const double needed = least_samples(share, *options.share);
    for (AgentCertificate& agent : std::span(out.agents).subspan(first, some.size()))
      agent.samples_needed = std::max(agent.samples_needed, needed);
    return earned;
  };
  out.requested_share = options.share;
  out.share = settle(agents, 0);
  if (site) {
    const double epsilon = settle(kinds.last(1), agents.size());
    out.site = out.agents.back();
    out.site->epsilon = epsilon;
    out.site->beta = beta;
  }
  if (options.share && !options.epsilon) out.target = *options.share;
  if (options.datasets == Datasets::kCommon && options.share) {
    const double most =
        std::ranges::max(out.agents, {}, &AgentCertificate::samples_needed).samples_needed;
    for (AgentCertificate& agent : out.agents) agent.samples_needed = most;
  }
  out.more_samples = missing_samples(kinds, out);
}

// What agents earn who do as their facts say. The certificate has an agent for each kind.
Certificate assess(std::span<const Facts> kinds, const CertificateOptions& options, Needs needs) {
  const Needs for_epsilon = options.share && !options.epsilon ? Needs::kSkip : needs;
  CertificateOptions way = options;
  std::vector<Certificate> all;
  for (const Datasets datasets : ways_to_combine(options, kinds.back().site)) {
    way.datasets = datasets;
    all.push_back(combine(kinds, way, for_epsilon));
  }
  Certificate best = std::ranges::min(all, {}, &Certificate::epsilon);
  const Certificate& soonest = *std::ranges::min_element(
      all, {}, [](const Certificate& one) { return std::pair(one.more_samples, one.epsilon); });
  if (soonest.epsilon == best.epsilon) best = soonest;
  for (std::size_t k = 0; k < kinds.size(); ++k)
    best.agents[k].samples_needed = soonest.agents[k].samples_needed;
  add_share(kinds, options, needs, best);
  return best;
}

// Chooses, from counts alone, who takes a profile and how many samples each may leave out.
class Design {
 public:
  Design(std::span<const Facts> agents, const CertificateOptions& options)
      : options_(options), agents_(agents.begin(), agents.end()) {
    if (options.bound == Bound::kProfile)
      agents_ = with_profiles(/*least_sides=*/1, may_share_scale());
    certificate_ = assess(Kinds(agents_).all, options, Needs::kCount);
    if (options.bound == Bound::kAuto && certificate_.short_of_request()) {
      // Each with its own scale needs the least margin, so that is tried first.
      try_profiles(with_profiles(/*least_sides=*/2, /*one_scale=*/false));
      if (certificate_.short_of_request() && may_share_scale())
        try_profiles(with_profiles(/*least_sides=*/1, /*one_scale=*/true));
    }
    if ((options.epsilon || options.share) && !certificate_.short_of_request()) spend_room();
  }

  Certificate finish() {
    Certificate out = std::move(certificate_);
    const std::vector<AgentCertificate> kinds = std::exchange(out.agents, {});
    out.agents.reserve(agents_.size());
    for (std::size_t i = 0; const std::size_t kind : Kinds(agents_).of) {
      const Facts& agent = agents_[i++];
      if (agent.site && out.site) {
        out.site->samples_needed = kinds[kind].samples_needed;
      } else {
        out.agents.emplace_back(kinds[kind]).agent = agent.agent;
      }
    }
    out.one_scale = std::ranges::any_of(agents_, &Facts::one_scale);
    return out;
  }

 private:
  // One scale serves the risk that anything fails, and a share gains nothing by it.
  bool may_share_scale() const {
    return options_.datasets == Datasets::kCommon && (options_.epsilon || !options_.share);
  }

  // The site keeps a scale of its own, so that its margin does not answer for the agents' rows.
  std::vector<Facts> with_profiles(std::int64_t least_sides, bool one_scale) const {
    std::vector<Facts> agents = agents_;
    for (Facts& agent : agents) {
      agent.profiled = agent.right_sides >= least_sides;
      agent.one_scale = one_scale && agent.profiled && !agent.site;
    }
    return agents;
  }

  // Margins cost, so they are taken only if they meet the request. Else they may lower the needs.
  void try_profiles(std::vector<Facts> agents) {
    if (std::ranges::none_of(agents, &Facts::profiled)) return;
    const Kinds kinds(agents);
    Certificate other = assess(kinds.all, options_, Needs::kCount);
    if (!other.short_of_request()) {
      agents_ = std::move(agents);
      certificate_ = std::move(other);
    } else if (other.more_samples < certificate_.more_samples) {
      // Profiles follow from counts, so they leave the kinds as they were.
      for (std::size_t k = 0; k < kinds.all.size(); ++k)
        certificate_.agents[k].samples_needed = other.agents[k].samples_needed;
      certificate_.more_samples = other.more_samples;
    }
  }

  // Each agent's part of the discards. A profile always takes some: they lower its scale, though
  // every sample still holds unless discards were asked for.
  double weight(const Facts& agent) const {
    if (!agent.profiled && !options_.discard) return 0;
    return static_cast<double>(agent.profiled ? 1 : agent.right_sides) *
           static_cast<double>(agent.samples);
  }

  // The heaviest agent gets `level` discards and the others in proportion. The first `favoured`
  // then get one more.
  bool holds_with(double heaviest, std::int64_t level, std::int64_t favoured) {
    for (Facts& agent : agents_) {
      agent.discards =
          static_cast<std::int64_t>(static_cast<double>(level) * weight(agent) / heaviest);
      if (weight(agent) > 0 && !agent.one_scale && favoured-- > 0) ++agent.discards;
      // A share can be met though one agent's risk is 1, but no agent may lose all its samples.
      agent.discards = std::min(agent.discards, agent.samples / 2);
    }
    return !assess(Kinds(agents_).all, options_, Needs::kSkip).short_of_request();
  }

  // The largest count below `high` that holds. Zero is known to.
  template <class Holds>
  static std::int64_t most(std::int64_t high, Holds holds) {
    std::int64_t low = 0;
    while (high - low > 1) {
      const std::int64_t middle = (low + high) / 2;
      (holds(middle) ? low : high) = middle;
    }
    return low;
  }

  void spend_room() {
    const auto top =
        std::ranges::max_element(agents_, {}, [&](const Facts& agent) { return weight(agent); });
    const double heaviest = weight(*top);
    if (heaviest == 0) return;
    const std::int64_t level =
        most(top->samples, [&](std::int64_t n) { return holds_with(heaviest, n, 0); });
    const std::int64_t favoured =
        options_.epsilon && options_.discard
            ? most(std::ssize(agents_),
                   [&](std::int64_t n) { return holds_with(heaviest, level, n); })
            : 0;
    holds_with(heaviest, level, favoured);
    certificate_ = assess(Kinds(agents_).all, options_, Needs::kCount);
  }

  const CertificateOptions& options_;
  std::vector<Facts> agents_;
  Certificate certificate_;  // With an agent for each kind.
};

}  // namespace

void check_options(const CertificateOptions& options) {
  const auto check_risk = [](std::string_view name, double risk) {
    require(risk >= 1e-12 && risk < 1, name, risk,
            "a probability from 1e-12 to below 1, such as 0.05");
  };
  check_risk("epsilon", options.epsilon.value_or(kUsualRisk));
  check_risk("share", options.share.value_or(kUsualRisk));
  for (const double level : options.levels) check_risk("levels", level);
  constexpr std::size_t kMostLevels = 10;  // Each is a whole solve.
  require(options.levels.size() <= kMostLevels, "levels", "too long a list", "at most 10");
  require(options.beta >= 1e-100 && options.beta < 1, "beta", options.beta,
          "a probability from 1e-100 to below 1, such as 1e-6");
  require(options.tolerance >= 1e-9 && options.tolerance <= 0.1, "tolerance", options.tolerance,
          "a number from 1e-9 to 0.1");
  const bool by_right_sides = options.bound == Bound::kAuto || options.bound == Bound::kRhs ||
                              options.bound == Bound::kProfile;
  if (options.discard && (!(options.epsilon || options.share) || !by_right_sides)) {
    throw OptionError("discard",
                      "discards spend what is left of a requested risk, under the bound \"rhs\". "
                      "Set epsilon or share, and leave the bound to be chosen.");
  }
}

Certificate certify(std::span<const Facts> agents, const CertificateOptions& options) {
  if (agents.empty()) {
    Certificate certain = combine(agents, options, Needs::kSkip);
    certain.requested_share = options.share;
    certain.assumptions = {"No row is declared uncertain: the model's numbers are exact."};
    return certain;
  }
  if (options.datasets == Datasets::kCommon) check_common(agents);
  Certificate out = Design(agents, options).finish();

  const CertificateOptions paper{{}, options.beta, options.tolerance, Bound::kPaper, out.datasets};
  out.paper_epsilon = combine(Kinds(agents).all, paper, Needs::kSkip).epsilon;
  double count = 0;
  for (const Facts& agent : agents) count += agent.site ? 0 : static_cast<double>(agent.copies);
  if (fail_independently(options.datasets) && count > 1 && out.share < 1) {
    constexpr double kRareDay = 0.01;
    out.at_once = static_cast<std::int64_t>(most_at_once(count, out.share, kRareDay));
  }
  out.assumptions = assumptions(options, out.site.has_value());
  return out;
}

}  // namespace covey::certify
