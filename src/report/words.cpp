#include "report/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace covey::report {
namespace {

constexpr std::size_t kMostListed = 8;

void list_agents(const Certificate& certificate, Digest& digest) {
  std::vector<const AgentCertificate*> worst;
  worst.reserve(certificate.agents.size());
  for (const AgentCertificate& agent : certificate.agents) worst.push_back(&agent);
  const auto missing = [](const AgentCertificate* a) {
    return a->samples_needed - static_cast<double>(a->samples);
  };
  const bool short_of = certificate.short_of_request() || !certificate.useful();
  if (worst.size() > kMostListed) {
    std::ranges::stable_sort(worst, {},
                             [&](const auto* a) { return std::pair(-a->epsilon, -missing(a)); });
    worst.resize(kMostListed);
  }
  digest.table = {{"agent", "risk", "bound", "samples", "discarded"}};
  if (short_of) digest.table[0].emplace_back("more needed");
  for (const AgentCertificate* agent : worst) {
    digest.table.push_back({agent->agent, agent->epsilon < 1 ? rounded_up(agent->epsilon) : "none",
                            std::string(name(agent->bound)),
                            grouped(static_cast<double>(agent->samples)),
                            grouped(static_cast<double>(agent->discards))});
    if (short_of) digest.table.back().push_back(grouped(missing(agent)));
  }
  if (worst.size() < certificate.agents.size()) {
    digest.table.push_back({fmt::format("and {} more", certificate.agents.size() - worst.size())});
  }
}

}  // namespace

std::string rounded_up(double value) {
  std::string nearest = fmt::format("{:.3g}", value);
  if (std::stod(nearest) >= value) return nearest;
  return fmt::format("{:.3g}",
                     std::stod(nearest) + std::pow(10, std::floor(std::log10(value)) - 2));
}

std::string grouped(double count) {
  if (count >= 1e15) return rounded_up(count);
  return fmt::format("{}", fmt::group_digits(static_cast<std::int64_t>(count)));
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string figure_of(double value) {
  if (!std::isfinite(value)) return "none";
  const bool large = std::abs(value) >= 999.95 && std::abs(value) < 1e15;
  if (large) return (value < 0 ? "-" : "") + grouped(std::round(std::abs(value)));
  return fmt::format("{:.4g}", value + 0.0);
}

std::string percent(double share) {
  const double value = 100 * share;
  return (std::abs(value) < 100 ? fmt::format("{:.3g}", value + 0.0) : figure_of(value)) + '%';
}

void append(std::string& text, std::string_view sentence) {
  if (!text.empty() && !sentence.empty()) text += ' ';
  text += sentence;
}

std::string common_bound(const Certificate& certificate) {
  if (certificate.agents.empty()) return "none";
  const Bound first = certificate.agents[0].bound;
  const auto same = [&](const AgentCertificate& agent) { return agent.bound == first; };
  return std::string(std::ranges::all_of(certificate.agents, same) ? name(first) : "several");
}

void describe(const Certificate& certificate, Digest& digest, std::string_view failure) {
  if (certificate.agents.empty()) return;
  list_agents(certificate, digest);
  std::vector<std::string>& notes = digest.notes;
  const std::string more = fmt::format(
      "about {} more are needed, over {}, for a risk of {:g}.", grouped(certificate.more_samples),
      counted(static_cast<double>(certificate.agents.size()), "agent"), certificate.target);
  if (certificate.useful()) {
    notes.push_back(
        fmt::format("Certificate: with confidence 1 - {}, {} with probability at most {}.",
                    rounded_up(certificate.beta), failure, rounded_up(certificate.epsilon)));
    if (certificate.short_of_request())
      notes.push_back("The samples fall short of the request; " + more);
    if (common_bound(certificate) != name(Bound::kPaper)) {
      notes.push_back(certificate.paper_epsilon < 1
                          ? "The paper's bound would give " +
                                rounded_up(certificate.paper_epsilon) + '.'
                          : "The paper's bound would give no certificate.");
    }
  } else {
    notes.push_back("No useful certificate from these samples; " + more);
  }
  for (const std::string& warning : certificate.warnings) notes.push_back("Warning: " + warning);
  notes.emplace_back("A certificate assumes:");
  for (const std::string& assumption : certificate.assumptions)
    notes.push_back("  - " + assumption);
}

}  // namespace covey::report
