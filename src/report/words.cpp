#include "report/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace covey::report {
namespace {

constexpr std::size_t kMostListed = 8;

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

std::string risk(double epsilon) { return epsilon < 1 ? rounded_up(epsilon) : "no promise"; }

std::string figure_of(double value, int digits) {
  if (!std::isfinite(value)) return "none";
  const double size = std::abs(value);
  if (size < std::min(999.5, std::pow(10, digits) - 0.5) || size >= 1e15)
    return fmt::format("{:.{}g}", value + 0.0, digits);
  const int decimals = std::max(0, digits - 1 - static_cast<int>(std::log10(size)));
  std::string text = fmt::format("{:.{}f}", size, decimals);
  const std::size_t whole = std::min(text.find('.'), text.size());
  text.resize(std::max(whole, text.find_last_not_of("0.") + 1));
  for (std::size_t at = whole; at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return (value < 0 ? "-" : "") + text;
}

std::string percent(double share) {
  return figure_of(100 * share, 3) + (std::isfinite(share) ? "%" : "");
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

double missing(const AgentCertificate& agent) {
  return agent.samples_needed - static_cast<double>(agent.samples);
}

std::vector<const AgentCertificate*> riskiest(const Certificate& certificate, std::size_t most) {
  std::vector<const AgentCertificate*> worst;
  worst.reserve(certificate.agents.size());
  for (const AgentCertificate& agent : certificate.agents) worst.push_back(&agent);
  if (worst.size() <= most) return worst;
  std::ranges::partial_sort(worst, worst.begin() + most, {}, [](const AgentCertificate* agent) {
    return std::tuple(-agent->epsilon, -missing(*agent), agent);
  });
  worst.resize(most);
  return worst;
}

Rows agent_table(const Certificate& certificate, std::size_t most) {
  const bool short_of = certificate.short_of_request() || !certificate.useful();
  Rows table{{"agent", "risk", "bound", "samples", "discarded"}};
  if (short_of) table[0].emplace_back("more needed");
  for (const AgentCertificate* agent : riskiest(certificate, most)) {
    table.push_back({agent->agent, agent->epsilon < 1 ? rounded_up(agent->epsilon) : "none",
                     std::string(name(agent->bound)), grouped(static_cast<double>(agent->samples)),
                     grouped(static_cast<double>(agent->discards))});
    if (short_of) table.back().push_back(grouped(missing(*agent)));
  }
  if (most < certificate.agents.size())
    table.push_back({fmt::format("and {} more", certificate.agents.size() - most)});
  return table;
}

void describe(const Certificate& certificate, Digest& digest, std::string_view failure) {
  if (certificate.agents.empty()) return;
  digest.table = agent_table(certificate, kMostListed);
  std::vector<std::string>& notes = digest.notes;
  const auto stress = [&](const std::string& note) {
    notes.push_back(digest.lead.emplace_back(note));
  };
  const std::string more = fmt::format(
      "about {} more are needed, over {}, for a risk of {:g}.", grouped(certificate.more_samples),
      counted(static_cast<double>(certificate.agents.size()), "agent"), certificate.target);
  if (certificate.useful()) {
    stress(fmt::format("Certificate: with confidence 1 - {}, {} with probability at most {}.",
                       rounded_up(certificate.beta), failure, rounded_up(certificate.epsilon)));
    if (certificate.short_of_request()) stress("The samples fall short of the request; " + more);
    if (common_bound(certificate) != name(Bound::kPaper)) {
      notes.push_back(certificate.paper_epsilon < 1
                          ? "The paper's bound would give " +
                                rounded_up(certificate.paper_epsilon) + '.'
                          : "The paper's bound would give no certificate.");
    }
  } else {
    stress("No useful certificate from these samples; " + more);
  }
  for (const std::string& warning : certificate.warnings) stress("Warning: " + warning);
  notes.emplace_back("A certificate assumes:");
  for (const std::string& assumption : certificate.assumptions)
    notes.push_back("  - " + assumption);
}

}  // namespace covey::report
