#include "risk/scenario/understood.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/fail.h"
#include "base/text.h"

namespace covey::scenario {
namespace {

constexpr std::size_t kMostTerms = 5;
constexpr std::size_t kMostFamilies = 4;  // Of rows, of shares and of limits.

// Lines, of which those whose names differ only in their digits are shown once.
class Families {
 public:
  template <class Write>
  void add(const std::string& name, Write write) {
    std::string stem = name;
    std::erase_if(stem, is_digit);
    const auto known = std::ranges::find(families_, stem, &Family::stem);
    if (known != families_.end()) {
      ++known->others;
    } else if (families_.size() < kMostFamilies) {
      families_.push_back({std::move(stem), name + ": " + write()});
    } else {
      ++left_out_;
    }
  }

  void append_to(std::vector<std::string>& lines) const {
    for (const auto& [stem, line, others] : families_)
      lines.push_back(others > 0 ? fmt::format("{} (and {} more so named)", line, others) : line);
    if (left_out_ > 0) lines.push_back(fmt::format("and {} more", left_out_));
  }

 private:
  struct Family {
    std::string stem, line;
    int others = 0;
  };
  std::vector<Family> families_;
  int left_out_ = 0;
};

// The formulas of one row or share.
class Numbers {
 public:
  Numbers(const Agent& agent, std::span<const Uncertain> all, int row) : agent_(agent) {
    std::ranges::copy_if(all, std::back_inserter(own_),
                         [&](Uncertain at) { return at.row == row; });
  }

  // In brackets; empty if the number is certain.
  std::string formula(int term) const {
    const auto found = std::ranges::find(own_, term, &Uncertain::term);
    return found == own_.end() ? "" : '[' + agent_.formulas[found->formula].text + ']';
  }

  std::string left_side(const std::vector<Term>& terms, double constant) const {
    std::string text;
    const auto add = [&](bool negative, const std::string& term) {
      if (text.empty()) {
        text = (negative ? "-" : "") + term;
      } else {
        text += (negative ? " - " : " + ") + term;
      }
    };
    for (std::size_t t = 0; t < std::min(terms.size(), kMostTerms); ++t) {
      const auto [index, coefficient] = terms[t];
      const std::string& name = agent_.model.variables[index].name;
      if (const std::string own = formula(static_cast<int>(t)); !own.empty()) {
        add(false, fmt::format("{} {}", own, name));
      } else {
        const double size = std::abs(coefficient);
        add(coefficient < 0, size == 1 ? name : fmt::format("{:g} {}", size, name));
      }
    }
    if (terms.size() > kMostTerms) text += " ...";
    if (constant != 0 || text.empty()) add(constant < 0, fmt::format("{:g}", std::abs(constant)));
    return text;
  }

 private:
  const Agent& agent_;
  std::vector<Uncertain> own_;
};

std::string write_row(const Agent& agent, int index) {
  const Row& row = agent.model.rows[index];
  const Numbers numbers(agent, agent.uncertain, index);
  const std::string left = numbers.left_side(row.terms, row.moved);
  if (std::isfinite(row.upper - row.lower) && row.lower != row.upper)
    return fmt::format("{:g} <= {} <= {:g}", row.lower + row.moved, left, row.upper + row.moved);
  const std::string_view inequality = std::isfinite(row.upper) ? "<=" : ">=";
  const std::string_view sense = row.lower == row.upper ? "=" : inequality;
  const double right = (std::isfinite(row.upper) ? row.upper : row.lower) + row.moved;
  const std::string formula = numbers.formula(Uncertain::kRightSide);
  if (formula.empty()) return fmt::format("{} {} {:g}", left, sense, right);
  return fmt::format("{} {} {}, in place of {:g}", left, sense, formula, right);
}

std::string write_share(const Agent& agent, int index) {
  const Share& share = agent.shares[index];
  const Numbers numbers(agent, agent.uncertain_shares, index);
  const std::string formula = numbers.formula(Uncertain::kRightSide);
  if (formula.empty()) return "uses " + numbers.left_side(share.terms, share.constant);
  return fmt::format("uses {} - {}, in place of {:g}", numbers.left_side(share.terms, share.moved),
                     formula, share.moved - share.constant);
}

}  // namespace

std::vector<std::string> show_as_understood(const Fleet& fleet) {
  auto found = std::ranges::find_if(fleet.agents, &Agent::needs_samples);
  // In a single model the shares are the model's own rows.
  if (found == fleet.agents.end() && !fleet.may_pool)
    found =
        std::ranges::find_if(fleet.agents, [](const Agent& one) { return !one.shares.empty(); });
  if (found == fleet.agents.end()) return {};
  const Agent& agent = *found;
  std::vector<std::string> lines{fmt::format("Agent {} was read as:", quote(agent.name))};

  std::vector<bool> uncertain(agent.model.rows.size());
  for (const Uncertain& number : agent.uncertain) uncertain[number.row] = true;
  Families rows;
  for (int r = 0; r < std::ssize(uncertain); ++r) {
    if (uncertain[r]) rows.add(agent.model.rows[r].name, [&] { return write_row(agent, r); });
  }
  rows.append_to(lines);
  Families shares;
  for (int k = 0; k < std::ssize(agent.shares); ++k)
    shares.add(fleet.limits[agent.shares[k].limit].name, [&] { return write_share(agent, k); });
  shares.append_to(lines);
  Families limits;
  for (const UncertainLimit& side : fleet.site.uncertain) {
    const Limit& limit = fleet.limits[side.limit];
    limits.add((side.max ? "the max of " : "the min of ") + limit.name, [&] {
      return fmt::format("[{}], in place of {:g}", fleet.site.formulas[side.formula].text,
                         side.max ? limit.max : limit.min);
    });
  }
  limits.append_to(lines);
  return lines;
}

}  // namespace covey::scenario
