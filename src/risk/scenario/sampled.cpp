#include "risk/scenario/sampled.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/fail.h"
#include "base/formula/parser.h"
#include "base/table.h"

namespace covey::scenario {
namespace {

// Solvers take larger numbers for infinite, or refuse them.
constexpr double kLargest = 1e15;

// In order, after checking that each is one of the rows' numbers.
template <class Rows>
std::vector<Uncertain> sorted_numbers(const Agent& agent, std::vector<Uncertain> numbers,
                                      const Rows& rows) {
  const auto within = [](int index, const auto& list) {
    return index >= 0 && index < std::ssize(list);
  };
  const auto place = [](const Uncertain& number) { return std::pair(number.row, number.term); };
  std::ranges::sort(numbers, {}, place);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const auto [row, term, formula] = numbers[k];
    if ((k > 0 && place(numbers[k]) == place(numbers[k - 1])) || !within(row, rows) ||
        !within(formula, agent.formulas) ||
        (term != Uncertain::kRightSide && !within(term, rows[row].terms))) {
      fail("", "agent {}: row {}, term {}, formula {} is unknown or repeated. List each once.",
           quote(agent.name), row, term, formula);
    }
  }
  return numbers;
}

void check_sides(const Agent& agent, const Uncertain& uncertain) {
  const Row& row = agent.model.rows[uncertain.row];
  const std::string& origin = agent.formulas[uncertain.formula].origin;
  const bool right_side = uncertain.term == Uncertain::kRightSide;
  if (row.lower == row.upper && !right_side) {
    fail(origin,
         "row {} of agent {} is an equality, which cannot hold for two different coefficients. "
         "Make it an inequality; write a state such as a charge level as a running sum.",
         quote(row.name), quote(agent.name));
  }
  if (row.lower == row.upper && agent.states.empty()) {
    fail(origin,
         "row {} of agent {} is an equality, which cannot hold for two different samples unless a "
         "state gives way. Name the variables that such rows determine, as in states = "
         "\"temp_*\", or make it an inequality.",
         quote(row.name), quote(agent.name));
  }
  if (right_side && row.lower != row.upper &&
      std::isfinite(row.lower) == std::isfinite(row.upper)) {
    fail(origin, "row {} of agent {} does not have exactly one right side. Write one row a side.",
         quote(row.name), quote(agent.name));
  }
}

}  // namespace

// Splits each formula into features: A + nominal × B where it has that form, and else one feature
// for each nominal value.
class SampledRows::Compiler {
 public:
  explicit Compiler(SampledRows& out)
      : out_(out), agent_(*out.agent_), headers_(headers(out.samples())) {
    const formula::Id nominal = expressions_.input(0);
    for (const Formula& formula : agent_.formulas) {
      const formula::Id whole = parse(formula, nominal);
      const formula::Id slope = expressions_.gradient(whole, {&nominal, 1})[0];
      const bool affine = !formula::Program(expressions_, {&slope, 1}).reads(0);
      const bool relative = formula::Program(expressions_, {&whole, 1}).reads(0);
      const formula::Id base =
          affine && relative ? parse(formula, expressions_.constant(0)) : whole;
      forms_.push_back({base, slope, affine, relative});
    }
  }

  void add(const Uncertain& uncertain, Entry& entry) {
    const auto [base, slope, affine, relative] = forms_[uncertain.formula];
    const double moved = uncertain.term == Uncertain::kRightSide ? entry.certain.moved : 0;
    const double nominal = std::exchange(number(entry.certain, uncertain.term), 0 - moved) + moved;
    const Range values = add_part(base, affine ? 0 : nominal, uncertain, 1, entry);
    if (affine) add_part(slope, 0, uncertain, nominal, entry);
    if (!relative && &out_.samples() == &agent_.samples)
      check_sign(nominal, values, uncertain, entry.certain);
  }

 private:
  struct Form {
    formula::Id base, slope;
    bool affine;
    bool relative;  // Whether it uses `nominal`.
  };
  using Range = std::pair<double, double>;  // The least and the most, over the samples.

  // Modelling tools swap a row's sides, and a formula written for the row as its author saw it then
  // sets the wrong number.
  void check_sign(double nominal, Range values, const Uncertain& uncertain, const Row& row) const {
    const auto [least, most] = values;
    if (!(nominal < 0 && least >= 0 && most > 0) && !(nominal > 0 && most <= 0 && least < 0))
      return;
    const Formula& formula = agent_.formulas[uncertain.formula];
    fail(formula.origin,
         "{} of {} is {:g} in the model of agent {}, but {} gives it from {:g} to {:g}. If the "
         "row's sides were swapped when it was written, use \"-({})\". If the sign is meant, give "
         "the model a typical value.",
         uncertain.term == Uncertain::kRightSide
             ? "the right side"
             : "the coefficient of " +
                   quote(agent_.model.variables[row.terms[uncertain.term].index].name),
         row.name.empty() ? "a share" : "row " + quote(row.name), nominal, quote(agent_.name),
         quote(formula.text), least, most, formula.text);
  }

  formula::Id parse(const Formula& formula, formula::Id nominal) {
    const Table& samples = out_.samples();
    const auto find = [&](std::string_view name) -> formula::Vector {
      int column = find_header(headers_, name, samples.source);
      if (column < 0 && name == "nominal") return {nominal};
      if (column < 0 && name == "pi") return {};
      if (column < 0 && samples.rows == 0) {
        headers_.emplace_back(name);
        column = static_cast<int>(headers_.size()) - 1;
      }
      if (column < 0) {
        fail(samples.source, "agent {} has no column {}, which {} uses. {}", quote(agent_.name),
             quote(name), formula.origin.empty() ? quote(formula.text) : formula.origin,
             suggest(name, headers_));
      }
      if (name == "nominal") {
        fail(samples.source, "`nominal` means the model's own value. Rename the column.");
      }
      const auto [entry, added] = inputs_.try_emplace(column, 1 + inputs_.size());
      if (added && samples.rows > 0) {
        numbers(samples, column);
        out_.columns_.push_back(&samples.columns[column]);
      }
      return {expressions_.input(entry->second)};
    };
    const formula::Vector value = formula::parse(formula, {find, {}}, expressions_);
    if (value.size() != 1) {
      fail(formula.origin, "{} is a vector. Write a single number.", quote(formula.text));
    }
    return value[0];
  }

  Range add_part(formula::Id id, double nominal, const Uncertain& uncertain, double factor,
                 Entry& entry) {
    if (const formula::Node& node = expressions_[id];
        node.op == formula::Op::kConstant && std::abs(node.value) < kLargest) {
      number(entry.certain, uncertain.term) += factor * node.value;
      return {node.value, node.value};
    }
    const auto [known, added] = known_.try_emplace({id, nominal}, out_.features_.size());
    if (added) {
      out_.features_.push_back(
          {formula::Program(expressions_, {&id, 1}), nominal, uncertain.formula});
      ranges_.push_back(out_.check_values(out_.features_.back()));
    }
    add_factor(entry, known->second, uncertain.term, factor);
    return ranges_[known->second];
  }

  SampledRows& out_;
  const Agent& agent_;
  std::vector<std::string> headers_;
  formula::Expressions expressions_;
  std::map<int, int> inputs_;
  std::vector<Form> forms_;
  std::map<std::pair<formula::Id, double>, int> known_;
  std::vector<Range> ranges_;  // Of each feature.
};

double& SampledRows::number(Row& row, int term) {
  if (term != Uncertain::kRightSide) return row.terms[term].coefficient;
  return std::isfinite(row.upper) ? row.upper : row.lower;
}

// A feature's factors on one number are added up, as their sum's sign says which way it tightens.
void SampledRows::add_factor(Entry& entry, int feature, int term, double factor) {
  if (factor == 0) return;
  auto part = std::ranges::find(entry.parts, feature, &Part::feature);
  if (part == entry.parts.end()) part = entry.parts.insert(part, {feature, {}});
  std::vector<Term>& factors = part->factors;
  // Terms come in order, and the right side first or last.
  const auto same = term == Uncertain::kRightSide || factors.empty()
                        ? std::ranges::find(factors, term, &Term::index)
                        : std::ranges::find(factors.end() - 1, factors.end(), term, &Term::index);
  if (same == factors.end()) {
    factors.push_back({term, factor});
    return;
  }
  same->coefficient += factor;
  if (same->coefficient == 0) {
    factors.erase(same);
    if (factors.empty()) entry.parts.erase(part);
  }
}

bool SampledRows::Entry::only_right_side() const {
  return std::ranges::all_of(parts, [](const Part& part) {
    return std::ranges::count(part.factors, Uncertain::kRightSide, &Term::index) ==
           std::ssize(part.factors);
  });
}

SampledRows::SampledRows(const Agent& agent, const Table& samples)
    : agent_(&agent), samples_(&samples) {
  if (!agent.needs_samples()) return;
  const std::vector<Uncertain> in_rows = sorted_numbers(agent, agent.uncertain, agent.model.rows);
  const std::vector<Uncertain> in_shares =
      sorted_numbers(agent, agent.uncertain_shares, agent.shares);
  for (const Uncertain& number : in_rows) check_sides(agent, number);
  Compiler compiler(*this);
  for (const Uncertain& number : in_rows) {
    if (rows_.empty() || rows_.back().row != number.row)
      rows_.push_back({number.row, agent.model.rows[number.row]});
    compiler.add(number, rows_.back());
  }
  for (const Uncertain& number : in_shares) {
    if (shares_.empty() || shares_.back().row != number.row)
      shares_.push_back({number.row, row_of(agent.shares[number.row])});
    compiler.add(number, shares_.back());
  }
  if (!agent.states.empty()) solve_for_states();
}

Row SampledRows::row_of(const Share& share) {
  return {"", share.terms, -kInfinity, -share.constant, share.moved};
}

void SampledRows::tighten(std::size_t row, double margin) {
  Row& certain = rows_[row].certain;
  number(certain, Uncertain::kRightSide) += std::isfinite(certain.upper) ? -margin : margin;
}

void SampledRows::subtract(std::size_t row, const Column& amounts) {
  features_.push_back({.table = amounts.values.data()});
  add_factor(rows_[row], static_cast<int>(features_.size()) - 1, Uncertain::kRightSide, -1);
}

void SampledRows::run(const Feature& feature, std::size_t first, std::size_t count, double* values,
                      formula::Scratch& scratch) const {
  if (feature.table) {
    std::copy_n(feature.table + first, count, values);
    return;
  }
  std::vector<formula::Lanes> inputs{{&feature.nominal, true}};
  for (const Column* column : columns_) inputs.push_back({&column->values[first], false});
  feature.program.run(inputs, count, values, count, scratch);
}

std::pair<double, double> SampledRows::check_values(const Feature& feature) const {
  std::pair range(kInfinity, -kInfinity);
  std::vector<double> values;
  formula::Scratch scratch;
  for (std::size_t first = 0; first < samples().rows; first += kChunk) {
    values.resize(std::min(kChunk, samples().rows - first));
    run(feature, first, values.size(), values.data(), scratch);
    for (std::size_t j = 0; j < values.size(); ++j) {
      range = {std::min(range.first, values[j]), std::max(range.second, values[j])};
      if (std::abs(values[j]) < kLargest) continue;
      fail(place(samples(), first + j),
           "this sample of agent {} makes {} come to {}. Correct the sample or the formula, so "
           "that it stays below {:g} in size.",
           quote(agent_->name), quote(agent_->formulas[feature.formula].text), values[j], kLargest);
    }
  }
  return range;
}

void SampledRows::evaluate(const Entry& entry, std::size_t first, std::size_t count,
                           std::vector<double>& values, formula::Scratch& scratch) const {
  values.resize(entry.parts.size() * count);
  for (std::size_t k = 0; k < entry.parts.size(); ++k) {
    run(features_[entry.parts[k].feature], first, count, &values[k * count], scratch);
  }
}

Row SampledRows::realize(const Entry& entry, std::size_t sample) const {
  std::vector<double> values;
  formula::Scratch scratch;
  evaluate(entry, sample, 1, values, scratch);
  Row row = entry.certain;
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (const auto [term, factor] : entry.parts[k].factors)
      number(row, term) += factor * values[k];
  }
  return row;
}

void SampledRows::for_each_excess(
    const Entry& entry, std::span<const double> x, bool direction,
    const std::function<void(std::size_t, std::span<const double>)>& visit) const {
  const Row& row = entry.certain;
  double base = 0;
  for (const auto [index, coefficient] : row.terms) base += coefficient * x[index];
  const double upper = direction && std::isfinite(row.upper) ? 0 : row.upper;
  const double lower = direction && std::isfinite(row.lower) ? 0 : row.lower;
  // Left side minus right is base + Σ weight × feature.
  std::vector<double> weights;
  for (const Part& part : entry.parts) {
    double& weight = weights.emplace_back();
    for (const auto [term, factor] : part.factors) {
      const double right = direction ? 0 : -1;
      weight += factor * (term == Uncertain::kRightSide ? right : x[row.terms[term].index]);
    }
  }
  auto ignored = entry.ignored.begin();
  std::vector<double> values;
  std::vector<double> activity;
  formula::Scratch scratch;
  for (std::size_t first = 0; first < samples().rows; first += kChunk) {
    const std::size_t count = std::min(kChunk, samples().rows - first);
    evaluate(entry, first, count, values, scratch);
    activity.assign(count, base);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      for (std::size_t j = 0; j < count; ++j) activity[j] += weights[k] * values[k * count + j];
    }
    for (double& value : activity) value = std::max(value - upper, lower - value);
    for (; ignored != entry.ignored.end() && *ignored < first + count; ++ignored) {
      activity[*ignored - first] = -kInfinity;
    }
    visit(first, activity);
  }
}

Excess SampledRows::worst_excess(const Entry& entry, std::span<const double> x,
                                 bool direction) const {
  Excess worst;
  for_each_excess(entry, x, direction, [&](std::size_t first, std::span<const double> amounts) {
    for (std::size_t j = 0; j < amounts.size(); ++j) {
      // An overflow to NaN counts as broken.
      if (!(amounts[j] <= worst.amount)) [[unlikely]] {
        worst = {first + j, std::isnan(amounts[j]) ? kInfinity : amounts[j]};
      }
    }
  });
  return worst;
}

}  // namespace covey::scenario
