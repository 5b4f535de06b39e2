#include "risk/report/wording.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "page/words.h"

namespace covey::report {
namespace {

// "4 in 100 agents fall short (3.98%)"
std::string how_many_fail(const Certificate& certificate) {
  const auto agents = static_cast<double>(certificate.agents.size());
  const double whole = std::max(100.0, std::pow(10, std::ceil(-std::log10(certificate.share))));
  if (whole > agents) return at_most(certificate.share) + " of the agents fall short";
  return fmt::format("{} in {} agents fall short ({})", std::ceil(certificate.share * whole),
                     grouped(whole), at_most(certificate.share));
}

std::string what_is_missing(const Certificate& certificate) {
  double most = 0;
  const auto note = [&](const AgentCertificate& agent) {
    most = std::max(most, agent.samples_needed - static_cast<double>(agent.samples));
  };
  std::ranges::for_each(certificate.agents, note);
  if (certificate.site) note(*certificate.site);
  const bool for_share = certificate.requested_share && !certificate.requested;
  const std::string goal = certificate.requested && certificate.requested_share
                               ? "Both requests need"
                               : fmt::format("A {} of {} needs", for_share ? "share" : "risk",
                                             percent(certificate.target));
  if (most == certificate.more_samples)
    return fmt::format("{} about {}.", goal, counted(most, "more sample"));
  return fmt::format("{} about {}, up to {} for one agent.", goal,
                     counted(certificate.more_samples, "more sample"), grouped(most));
}

}  // namespace

std::string at_most(double risk) {
  // The hair keeps a risk of just 5% from being rounded up by the multiplication.
  return risk < 1 ? rounded_up(100 * risk * (1 - 1e-15)) + '%' : "no promise";
}

std::string confident(double beta) {
  constexpr int kMostDecimals = 10;
  const double doubt = std::max(100 * beta, std::pow(10, -kMostDecimals));
  const int decimals = std::min(kMostDecimals, static_cast<int>(std::ceil(-std::log10(doubt))) + 1);
  const double unit = std::pow(10, -std::max(0, decimals));
  return fmt::format("{:.12g}% confident", 100 - std::ceil(doubt / unit - 1e-6) * unit);
}

std::string failing_together(std::int64_t at_once, std::int64_t agents) {
  return fmt::format("On 99 days in 100, at most {} of the {} fail together.",
                     grouped(static_cast<double>(at_once)), grouped(static_cast<double>(agents)));
}

std::string amount(Sense sense) { return sense == Sense::kMinimize ? "cost" : "value"; }

std::string capital_amount(Sense sense) { return sense == Sense::kMinimize ? "Cost" : "Value"; }

bool leads_with_share(const Certificate& certificate) {
  constexpr double kUseless = 0.5;  // A risk that makes failing likelier than not.
  return certificate.agents.size() > 1 && certificate.share < 1 &&
         (certificate.epsilon > kUseless ||
          (certificate.requested_share && !certificate.requested));
}

std::vector<std::string> promises(const Certificate& certificate, std::string_view failure) {
  if (certificate.withheld) {
    return {"The certificate is withheld. " + certificate.withheld->reason,
            "Use samples of like days, or errors of a forecast. `covey certify --backtest` shows "
            "how plans from these would have fared."};
  }
  const bool shared = certificate.agents.size() > 1 && certificate.share < 1;
  const std::string certified = fmt::format("Certificate, {}: ", confident(certificate.beta));
  const std::string any =
      fmt::format("{} with a chance of at most {}", failure, at_most(certificate.epsilon));
  std::vector<std::string> all;
  if (leads_with_share(certificate)) {
    all.push_back(certified + "on an average day, at most " + how_many_fail(certificate) + '.');
    all.push_back(certificate.useful()
                      ? fmt::format("The chance that anything fails is at most {}.",
                                    at_most(certificate.epsilon))
                      : "There is no promise that none does.");
  } else if (certificate.useful()) {
    all.push_back(certified + any + '.');
    if (shared && certificate.share < certificate.epsilon)
      all.push_back("On an average day, at most " + how_many_fail(certificate) + '.');
  } else {
    all.emplace_back("No useful certificate from these samples.");
  }
  if (certificate.at_once)
    all.push_back(failing_together(*certificate.at_once, std::ssize(certificate.agents)));
  if (certificate.site && !certificate.agents.empty() && certificate.site->epsilon < 1) {
    all.push_back(fmt::format("A shared limit is passed with a chance of at most {}.",
                              at_most(certificate.site->epsilon)));
  }
  if (certificate.short_of_request()) {
    all.push_back("The samples fall short of the request. " + what_is_missing(certificate));
  } else if (!certificate.suffices()) {
    all.push_back(what_is_missing(certificate));
  }
  return all;
}

std::vector<std::string> precautions(const Certificate& certificate) {
  std::vector<std::string> all;
  if (!certificate.reserves.empty()) {
    const auto size = [](const Reserve& one) { return std::max(one.at_min, one.at_max); };
    const Reserve& most = *std::ranges::max_element(certificate.reserves, {}, size);
    all.push_back(fmt::format("Reserves are held on {}: the largest is {} on {}.",
                              counted(static_cast<double>(certificate.reserves.size()), "limit"),
                              figure_of(size(most)), quote(most.limit)));
  }
  double margins = 0;
  double profiled = 0;
  const auto note = [&](const AgentCertificate& agent) {
    if (agent.bound != Bound::kProfile) return;
    margins += agent.margin;
    ++profiled;
  };
  std::ranges::for_each(certificate.agents, note);
  if (certificate.site) note(*certificate.site);
  if (profiled > 0) {
    all.push_back(fmt::format(
        "So that many rows count as one, their margins are {:.2f} times what their worst samples "
        "need.{}",
        margins / profiled, certificate.levels.empty() ? " `levels` shows what that costs." : ""));
  }
  return all;
}

}  // namespace covey::report
