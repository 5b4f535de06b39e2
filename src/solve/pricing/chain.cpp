#include "solve/pricing/chain.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace covey::fleet {
namespace {

constexpr double kMostModes = 16;
constexpr double kFarthest = 1e4;  // A wider range would be lost in rounding.

// A row with several continuous variables is a balance, and a variable in two of those is a state.
// Without the states, the rest falls into stages.
class ChainFinder {
 public:
  explicit ChainFinder(const Program& program)
      : program_(program),
        columns_(program.rows.transposed(program.variables())),
        parents_(program.variables()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::optional<std::vector<Stage>> find() {
    if (!classify() || !gather()) return std::nullopt;
    for (Group& group : groups_) {
      if (!list_modes(group)) return std::nullopt;
    }
    return in_order();
  }

 private:
  struct Group {
    Stage stage{};
    int balance = Stage::kNone;
    std::vector<int> rows{};  // The others.
    std::vector<Term> states{};
    bool placed = false;
  };

  bool is_balance(int row) const {
    return std::ranges::count_if(program_.rows[row],
                                 [&](Term t) { return program_.integer[t.index] == 0; }) > 1;
  }
  int root(int k) {
    while (parents_[k] != k) k = parents_[k] = parents_[parents_[k]];
    return k;
  }

  bool classify() {
    for (int k = 0; k < program_.variables(); ++k) {
      if (!(program_.least(k) > -kFarthest && program_.most(k) < kFarthest)) return false;
      const auto balances =
          std::ranges::count_if(columns_[k], [&](Term t) { return is_balance(t.index); });
      states_.push_back(program_.integer[k] == 0 && balances > 1);
      if (states_.back() && columns_[k].size() > 2) return false;
    }
    return std::ranges::count(states_, true) > 0;
  }

  bool gather() {
    std::vector<int> anchors(program_.rows.size(), Stage::kNone);
    for (int row = 0; row < program_.rows.size(); ++row) {
      if (program_.rows[row].empty()) return false;
      for (const Term term : program_.rows[row]) {
        if (states_[term.index]) continue;
        if (anchors[row] == Stage::kNone) anchors[row] = term.index;
        parents_[root(term.index)] = root(anchors[row]);
      }
    }
    std::vector<int> numbers(program_.variables(), Stage::kNone);
    const auto group_of = [&](int k) {
      int fresh = Stage::kNone;
      int& number = k == Stage::kNone ? fresh : numbers[root(k)];
      if (number == Stage::kNone) {
        number = static_cast<int>(groups_.size());
        groups_.emplace_back();
      }
      return number;
    };
    for (int row = 0; row < program_.rows.size(); ++row) {
      Group& group = groups_[groups_by_row_.emplace_back(group_of(anchors[row]))];
      if (!is_balance(row)) {
        group.rows.push_back(row);
        continue;
      }
      if (group.balance != Stage::kNone) return false;
      group.balance = row;
      group.stage.balance = {program_.row_lower[row], program_.row_upper[row]};
      std::ranges::copy_if(program_.rows[row], std::back_inserter(group.states),
                           [&](Term t) { return states_[t.index]; });
      if (group.states.size() > 2) return false;
    }
    for (int k = 0; k < program_.variables(); ++k) {
      if (states_[k]) continue;
      Group& group = groups_[group_of(k)];
      const auto entry = std::ranges::find(columns_[k], group.balance, &Term::index);
      (program_.integer[k] != 0 ? group.stage.switches : group.stage.flows)
          .push_back({k, entry == columns_[k].end() ? 0 : entry->coefficient});
    }
    return true;
  }

  bool list_modes(Group& group) {
    Stage& stage = group.stage;
    double count = 1;
    for (const Term one : stage.switches)
      count *= program_.upper[one.index] - program_.lower[one.index] + 1;
    if (!(count <= kMostModes)) return false;
    x_.resize(program_.variables());
    for (int number = 0; number < count; ++number) {
      Stage::Mode mode;
      for (int rest = number; const Term one : stage.switches) {
        const auto values =
            static_cast<int>(program_.upper[one.index] - program_.lower[one.index] + 1);
        mode.values.push_back(x_[one.index] = program_.lower[one.index] + rest % values);
        rest /= values;
      }
      for (const Term flow : stage.flows)
        mode.ranges.push_back({program_.least(flow.index), program_.most(flow.index)});
      if (std::ranges::all_of(group.rows, [&](int row) { return narrow(stage, row, mode); }))
        stage.modes.push_back(std::move(mode));
    }
    return true;
  }

  // False if the row rules the mode out.
  bool narrow(const Stage& stage, int row, Stage::Mode& mode) const {
    const double slack = std::clamp(program_.tolerance / 4, 1e-13, 1e-9);
    const std::span<const Term> terms = program_.rows[row];
    const double fixed = dot(terms, x_);
    const Interval sides{program_.row_lower[row] - fixed, program_.row_upper[row] - fixed};
    const auto flow =
        std::ranges::find_if(terms, [&](Term t) { return program_.integer[t.index] == 0; });
    if (flow == terms.end()) return sides.lower <= slack && sides.upper >= -slack;
    Interval& range = mode.ranges[std::ranges::find(stage.flows, flow->index, &Term::index) -
                                  stage.flows.begin()];
    const double a = flow->coefficient;
    const double from = std::max(range.lower, (a > 0 ? sides.lower : sides.upper) / a);
    const double to = std::min(range.upper, (a > 0 ? sides.upper : sides.lower) / a);
    range = {std::min(from, to), to};
    return from <= to + slack;
  }

  // Empty if the states form a ring.
  std::optional<std::vector<Stage>> in_order() {
    std::vector<Stage> stages;
    for (Group& first : groups_) {
      if (first.placed || first.states.size() == 2) continue;
      int state = Stage::kNone;
      for (Group* group = &first; group;) {
        group->placed = true;
        Stage& stage = stages.emplace_back(std::move(group->stage));
        for (const Term term : group->states)
          (term.index == state ? stage.before : stage.after) = term;
        state = stage.after.index;
        const int row = group->balance;
        group = nullptr;
        for (const Term entry : state == Stage::kNone ? std::span<const Term>() : columns_[state]) {
          if (entry.index != row) group = &groups_[groups_by_row_[entry.index]];
        }
      }
    }
    if (stages.size() < groups_.size()) return std::nullopt;
    return stages;
  }

  const Program& program_;
  const SparseRows columns_;
  std::vector<int> parents_;
  std::vector<bool> states_;
  std::vector<Group> groups_;
  std::vector<int> groups_by_row_;
  std::vector<double> x_;  // The switches of the mode in hand. The flows stay zero.
};

}  // namespace

std::optional<std::vector<Stage>> find_chain(const Program& program) {
  return ChainFinder(program).find();
}

}  // namespace covey::fleet
