#include "risk/scenario/evidence.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/fail.h"
#include "risk/certify/certificate.h"
#include "risk/scenario/copies.h"
#include "risk/scenario/counts.h"
#include "risk/scenario/dependence.h"
#include "risk/scenario/profile.h"
#include "risk/scenario/recheck.h"
#include "risk/scenario/reduce.h"
#include "risk/scenario/understood.h"
#include "risk/scenario/validate.h"

namespace covey {

void keep(Archive& archive, Complexity& counts) {
  archive("continuous", counts.continuous)("rows", counts.rows);
  archive("log_combinations", counts.log_combinations);
}

namespace scenario {

// All that the coordinator hears of an agent's samples.
struct Evidence::Testimony {
  certify::Facts facts;
  std::string source;
  std::vector<std::uint64_t> fingerprints;  // Only if the datasets are declared independent.
  OrderEvidence order;
  Repeats repeats;

  void keep(Archive& archive) {
    archive("agent", facts.agent)("samples", facts.samples)("paper", facts.paper);
    archive("uncertain", facts.uncertain)("coefficients", facts.coefficients);
    archive("has_coefficients", facts.has_coefficients)("right_sides", facts.right_sides);
    archive("observed", facts.observed)("observed_jointly", facts.observed_jointly);
    archive("source", source)("fingerprints", fingerprints);
    archive("order_wealth", order.wealth)("order", order.sign);
    archive("repeats", repeats.sign)("surely_repeats", repeats.certain);
  }

  std::string owner() const { return facts.site ? "the limits" : "agent " + quote(facts.agent); }
};

namespace {

// What the certificate asks of an agent.
struct Orders {
  std::int64_t discards = 0;
  bool profiled = false;

  static Orders of(const AgentCertificate& agent) {
    return {agent.discards,
            agent.bound == Bound::kProfile &&
                certify::calibration_samples(static_cast<double>(agent.samples)) > 0};
  }
  bool any() const { return discards > 0 || profiled; }
  void keep(Archive& archive) { archive("discards", discards)("profiled", profiled); }
};

// What every rank must know of the certificate.
struct Notice {
  bool any_orders = false;
  std::int64_t scale_discards = -1;  // If the agents' profiles have one scale.
  Orders site;

  void keep(Archive& archive) {
    archive("any_orders", any_orders)("scale_discards", scale_discards)("site", site);
  }
};

struct Obeyed {
  std::vector<std::size_t> discarded;
  double margin = 1;

  void keep(Archive& archive) { archive("discarded", discarded)("margin", margin); }
  void note_in(AgentCertificate& agent) {
    agent.discarded = std::move(discarded);
    agent.margin = margin;
  }
};

Obeyed hold(const Profile& profile, SampledRows& sampled, double scale, bool discards) {
  Profile::Outcome outcome = profile.hold(sampled, scale, discards);
  return {std::move(outcome.discarded), outcome.margin};
}

Obeyed obey(SampledRows& sampled, Orders orders, bool discards) {
  if (!orders.profiled) return orders.any() ? Obeyed{discard(sampled, orders.discards)} : Obeyed{};
  const Profile profile(sampled);
  return hold(profile, sampled, calibrate(profile.calibration_scores(), orders.discards), discards);
}

template <class Testimonies>
void judge_independence(const Testimonies& all, Certificate& certificate) {
  const auto others = [&](auto shows) {
    const auto count = std::ranges::count_if(all, shows) - 1;
    return count > 0 ? fmt::format(", and {} more show such signs", count) : "";
  };
  double wealth = 0;
  for (const auto* one : all) wealth += one->order.wealth;
  const auto copied = [](const auto* one) { return one->repeats.certain; };
  const auto doubted = [](const auto* one) { return !one->repeats.sign.empty(); };
  if (const auto one = std::ranges::find_if(all, copied); one != all.end()) {
    withhold(fmt::format("The samples of {} are duplicated: {}{}.", (*one)->owner(),
                         (*one)->repeats.sign, others(copied)),
             certificate);
  } else if (!all.empty() && wealth >= kRefutingWealth * static_cast<double>(all.size())) {
    const auto* worst =
        std::ranges::max(all, {}, [](const auto* own) { return own->order.wealth; });
    withhold(fmt::format("The samples of {} are not independent draws: {}{}.", worst->owner(),
                         worst->order.sign,
                         others([](const auto* own) { return !own->order.sign.empty(); })),
             certificate);
  } else if (const auto first = std::ranges::find_if(all, doubted); first != all.end()) {
    certificate.warnings.push_back(
        fmt::format("The samples of {} may have been resampled, which voids a certificate: {}{}.",
                    (*first)->owner(), (*first)->repeats.sign, others(doubted)));
  }
}

}  // namespace

void withhold(std::string reason, Certificate& certificate) {
  certificate.withheld = {std::move(reason), certificate.epsilon, certificate.share};
  certificate.epsilon = certificate.paper_epsilon = certificate.share = 1;
  certificate.at_once.reset();
  for (AgentCertificate& agent : certificate.agents) agent.epsilon = 1;
  if (certificate.site) certificate.site->epsilon = 1;
}

Evidence::Evidence(const Fleet& fleet, Workers& workers, Communicator communicator,
                   std::span<const Table> tables)
    : fleet_(fleet),
      workers_(workers),
      communicator_(std::move(communicator)),
      site_samples_(tables.size() > fleet.agents.size() ? tables.back() : fleet.site.samples),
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

void Evidence::find_site(const Plan* plan) {
  if (!site_)
    site_ = SampledLimits::find(fleet_, site_samples_, sampled_, plan, communicator_, workers_);
}

std::size_t Evidence::fewest_samples() const {
  std::uint64_t fewest = site_ ? site_->sampled().samples().rows : SIZE_MAX;
  for (const std::size_t i : uncertain_)
    fewest = std::min<std::uint64_t>(fewest, sampled_[i].samples().rows);
  communicator_.reduce("fewest samples", fewest,
                       [](auto& own, auto other) { own = std::min(own, other); });
  return fewest;
}

std::vector<std::vector<std::uint8_t>> Evidence::failures(const Plan& plan) {
  find_site(&plan);
  const double tolerance = fleet_.certificate.tolerance;
  std::vector<std::vector<std::uint8_t>> all(uncertain_.size());
  workers_.for_each(all.size(), [&](std::size_t k, int) {
    all[k] = find_broken(sampled_[uncertain_[k]], plan[uncertain_[k]], tolerance);
  });
  if (site_) all.push_back(find_broken(site_->sampled(), site_->use(plan), tolerance));
  return all;
}

std::vector<certify::Facts> Evidence::facts(const CertificateOptions& options, const Plan* plan) {
  find_site(plan);
  const bool joint = certify::is_joint(options.datasets) && certify::reads_values(options.bound);
  const std::size_t fewest = joint ? fewest_samples() : SIZE_MAX;
  std::vector<certify::Facts> all(uncertain_.size() + (site_ ? 1 : 0));
  workers_.for_each(all.size(), [&](std::size_t k, int) {
    const SampledRows& sampled = k < uncertain_.size() ? sampled_[uncertain_[k]] : site_->sampled();
    all[k] = count(sampled);
    all[k].site = k == uncertain_.size();
    // Each agent's bound then stands on the lines that all have, whichever way they are combined.
    const std::size_t used = std::min(fewest, sampled.samples().rows);
    if (joint && options.datasets != Datasets::kCommon)
      all[k].samples = static_cast<std::int64_t>(used);
    if (options.bound == Bound::kPosterior) all[k].observed = count_support(sampled, used);
  });
  if (options.bound != Bound::kHoldout || !plan || all.empty()) return all;

  // A line on which several agents fail is one failure of the fleet.
  std::vector<std::uint8_t> any(joint ? fewest : 0);
  for (std::size_t k = 0; const std::vector<std::uint8_t>& broken : failures(*plan)) {
    all[k++].observed =
        std::count(broken.begin(), broken.begin() + std::min(fewest, broken.size()), 1);
    for (std::size_t j = 0; j < any.size(); ++j) any[j] |= broken[j];
  }
  const std::int64_t lines = joint ? std::ranges::count(any, 1) : -1;
  for (certify::Facts& agent : all) agent.observed_jointly = lines;
  return all;
}

void Evidence::require_samples() const {
  for (std::size_t i = 0; i < sampled_.size(); ++i) {
    if (!fleet_.agents[i].needs_samples() || sampled_[i].samples().rows > 0) continue;
    fail(sampled_[i].samples().source,
         "agent {} has uncertain rows but no samples. Add one a line.",
         quote(fleet_.agents[i].name));
  }
  if (!fleet_.site.uncertain.empty() && site_samples_.rows == 0)
    fail(site_samples_.source, "the site has uncertain limits but no samples. Add one a line.");
}

// Gives the leader an entry for each agent, and one more for the site.
std::vector<std::optional<Evidence::Testimony>> Evidence::testify(
    std::vector<certify::Facts> counts, bool stacked) {
  const auto examine = [&](certify::Facts& facts, const SampledRows& sampled, Series series) {
    return Testimony{std::move(facts), sampled.samples().source,
                     stacked ? fingerprints(series) : std::vector<std::uint64_t>(),
                     bet_on_order(series), find_repeats(series, sampled.samples())};
  };
  std::vector<std::optional<Testimony>> heard(sampled_.size());
  workers_.for_each(uncertain_.size(), [&](std::size_t k, int) {
    const SampledRows& sampled = sampled_[uncertain_[k]];
    heard[uncertain_[k]] = examine(counts[k], sampled, sampled.columns());
  });
  heard = communicator_.collect("counts", std::move(heard));
  if (site_ && communicator_.leads())
    heard.emplace_back(examine(counts.back(), site_->sampled(), site_->series()));
  return heard;
}

void Evidence::refuse_related_samples(std::span<const std::optional<Testimony>> heard) const {
  constexpr std::string_view kCure =
      R"(Drop "stacked" from datasets, or say "common" if their lines are the same days.)";
  std::vector<const Column*> firsts;
  for (const std::size_t i : uncertain_) {
    if (!sampled_[i].columns().empty()) firsts.push_back(sampled_[i].columns()[0]);
  }
  const bool together = move_together(firsts, fewest_samples(), communicator_);
  std::unordered_map<std::uint64_t, const Testimony*> owners;
  for (const std::optional<Testimony>& testimony : heard) {
    if (!testimony) continue;
    const Testimony& agent = *testimony;
    for (const std::uint64_t print : agent.fingerprints) {
      const auto [first, added] = owners.emplace(print, &agent);
      if (added || agent.facts.site) continue;
      fail(agent.source, "{} has the same samples as {}, but for their order or scale at most. {}",
           agent.owner(), first->second->owner(), kCure);
    }
  }
  if (together && communicator_.leads()) {
    fail("",
         "the agents' samples are high and low on the same lines, so they were not drawn "
         "independently. {}",
         kCure);
  }
}

std::string Evidence::refutation(std::vector<certify::Facts> counts) {
  const std::vector<std::optional<Testimony>> heard = testify(std::move(counts), /*stacked=*/false);
  std::vector<const Testimony*> witnesses;
  for (const std::optional<Testimony>& testimony : heard) {
    if (testimony) witnesses.push_back(&*testimony);
  }
  Certificate certificate;
  judge_independence(witnesses, certificate);
  return certificate.withheld.value_or(Withheld{}).reason;
}

Certificate Evidence::certify(const CertificateOptions& options, const Plan* plan) {
  if (options.bound == Bound::kHoldout && !plan) {
    fail("", "the bound \"holdout\" judges a finished plan. Use `covey certify` with --holdout.");
  }
  require_samples();
  const bool stacked = certify::has_independent_samples(options.datasets);
  const std::vector<std::optional<Testimony>> heard = testify(facts(options, plan), stacked);
  if (stacked) refuse_related_samples(heard);

  std::vector<const Testimony*> witnesses;
  std::vector<certify::Facts> counts;
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i < heard.size(); ++i) {
    const std::optional<Testimony>& testimony = heard[i];
    if (!testimony) continue;
    counts.push_back(witnesses.emplace_back(&*testimony)->facts);
    if (!counts.back().site) numbers.push_back(i);
  }
  Certificate certificate;
  if (communicator_.leads()) {
    certificate = certify::certify(counts, options);
    judge_independence(witnesses, certificate);
    certificate.understood = show_as_understood(fleet_);
  }
  if (options.epsilon || options.share || options.bound == Bound::kProfile)
    carry_out(numbers, options.discard, certificate);
  if (site_ && !(plan && options.bound == Bound::kHoldout)) hold_reserves(certificate);
  return certificate;
}

// Has each agent discard its samples and take its margins. On the leader, `numbers` are those of
// the certificate's agents.
void Evidence::carry_out(const std::vector<std::size_t>& numbers, bool discard,
                         Certificate& certificate) {
  Notice notice;
  std::vector<Orders> orders(communicator_.leads() ? communicator_.agents() : 0);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const Orders own = orders[numbers[k]] = Orders::of(certificate.agents[k]);
    notice.any_orders = notice.any_orders || own.any();
    if (certificate.one_scale && own.profiled) notice.scale_discards = own.discards;
  }
  if (certificate.site) notice.site = Orders::of(*certificate.site);
  // The tree of a reduction has the leader at its root, so the leader's stays.
  communicator_.reduce("notice", notice, [](Notice& /*own*/, const Notice& /*other*/) {});
  if (site_) {
    Obeyed obeyed = obey(site_->sampled(), notice.site, discard);
    if (certificate.site) obeyed.note_in(*certificate.site);
  }
  if (!notice.any_orders) return;

  orders = communicator_.deal("discards", std::move(orders));
  std::vector<Obeyed> obeyed(sampled_.size());
  std::vector<std::optional<Profile>> profiles(notice.scale_discards >= 0 ? sampled_.size() : 0);
  workers_.for_each(sampled_.size(), [&](std::size_t i, int) {
    if (orders[i].profiled && !profiles.empty()) {
      profiles[i].emplace(sampled_[i]);
    } else {
      obeyed[i] = obey(sampled_[i], orders[i], discard);
    }
  });
  if (notice.scale_discards >= 0) {
    const double lines = certify::calibration_samples(static_cast<double>(fewest_samples()));
    std::vector<double> scores(static_cast<std::size_t>(lines), -kInfinity);
    for (const std::optional<Profile>& profile : profiles) {
      if (!profile) continue;
      std::ranges::transform(scores, profile->calibration_scores(), scores.begin(),
                             std::ranges::max);
    }
    communicator_.take_largest("scores", scores);
    const double scale = calibrate(std::move(scores), notice.scale_discards);
    workers_.for_each(sampled_.size(), [&](std::size_t i, int) {
      if (const std::optional<Profile>& profile = profiles[i])
        obeyed[i] = hold(*profile, sampled_[i], scale, discard);
    });
  }
  obeyed = communicator_.collect("discarded", std::move(obeyed));
  for (std::size_t k = 0; k < numbers.size(); ++k)
    obeyed[numbers[k]].note_in(certificate.agents[k]);
}

void Evidence::hold_reserves(Certificate& certificate) {
  tightened_ = site_->tightened();
  const auto gap = [](double high, double low) { return high == low ? 0 : high - low; };
  for (std::size_t j = 0; j < tightened_.size(); ++j) {
    const auto& [name, min, max] = fleet_.limits[j];
    const Reserve reserve{name, gap(tightened_[j].min, min), gap(max, tightened_[j].max)};
    if (tightened_[j].min > tightened_[j].max) {
      fail("",
           "limit {} is from {:g} to {:g}, and its samples take {:g} off its min and {:g} off its "
           "max, which leaves no room. Widen it, or allow more risk.",
           quote(name), min, max, reserve.at_min, reserve.at_max);
    }
    if (reserve.at_min != 0 || reserve.at_max != 0) certificate.reserves.push_back(reserve);
  }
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
