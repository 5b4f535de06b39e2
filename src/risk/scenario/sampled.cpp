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

double& number(Row& row, int term) {
  if (term != Uncertain::kRightSide) return row.terms[term].coefficient;
  return std::isfinite(row.upper) ? row.upper : row.lower;
}

void check(const Agent& agent, const Uncertain& uncertain, bool repeated) {
  const auto within = [](int index, const auto& list) {
    return index >= 0 && index < std::ssize(list);
  };
  const auto [index, term, formula] = uncertain;
  if (repeated || !within(index, agent.model.rows) || !within(formula, agent.formulas) ||
      (term != Uncertain::kRightSide && !within(term, agent.model.rows[index].terms))) {
    fail("", "agent {}: row {}, term {}, formula {} is unknown or repeated. List each once.",
         quote(agent.name), index, term, formula);
  }
  const Row& row = agent.model.rows[index];
  const std::string& origin = agent.formulas[formula].origin;
  if (row.lower == row.upper) {
    fail(origin,
         "row {} of agent {} is an equality, which cannot hold for two different samples. Make "
         "it an inequality; write a state such as a charge level as a running sum.",
         quote(row.name), quote(agent.name));
  }
  if (term == Uncertain::kRightSide && std::isfinite(row.lower) == std::isfinite(row.upper)) {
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
      forms_.push_back({affine ? parse(formula, expressions_.constant(0)) : whole, slope, affine});
    }
  }

  void add(const Uncertain& uncertain, Entry& entry) {
    const auto [base, slope, affine] = forms_[uncertain.formula];
    const double moved =
        uncertain.term == Uncertain::kRightSide ? agent_.model.rows[uncertain.row].moved : 0;
    const double nominal = std::exchange(number(entry.certain, uncertain.term), 0 - moved) + moved;
    add_part(base, affine ? 0 : nominal, uncertain, 1, entry);
    if (affine) add_part(slope, 0, uncertain, nominal, entry);
  }

 private:
  struct Form {
    formula::Id base, slope;
    bool affine;
  };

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

  void add_part(formula::Id id, double nominal, const Uncertain& uncertain, double factor,
                Entry& entry) {
    if (const formula::Node& node = expressions_[id];
        node.op == formula::Op::kConstant && std::abs(node.value) < kLargest) {
      number(entry.certain, uncertain.term) += factor * node.value;
      return;
    }
    const auto [known, added] = known_.try_emplace({id, nominal}, out_.features_.size());
    if (added) {
      out_.features_.push_back(
          {formula::Program(expressions_, {&id, 1}), nominal, uncertain.formula});
      out_.check_values(out_.features_.back());
    }
    if (factor == 0) return;
    auto part = std::ranges::find(entry.parts, known->second, &Part::feature);
    if (part == entry.parts.end()) part = entry.parts.insert(part, {known->second, {}});
    part->factors.push_back({uncertain.term, factor});
  }

  SampledRows& out_;
  const Agent& agent_;
  std::vector<std::string> headers_;
  formula::Expressions expressions_;
  std::map<int, int> inputs_;
  std::vector<Form> forms_;
  std::map<std::pair<formula::Id, double>, int> known_;
};

bool SampledRows::Entry::only_right_side() const {
  return std::ranges::all_of(parts, [](const Part& part) {
    return std::ranges::count(part.factors, Uncertain::kRightSide, &Term::index) ==
           std::ssize(part.factors);
  });
}

SampledRows::SampledRows(const Agent& agent, const Table& samples)
    : agent_(&agent), samples_(&samples) {
  if (agent.uncertain.empty()) return;
  std::vector<Uncertain> numbers = agent.uncertain;
  const auto place = [](const Uncertain& number) { return std::pair(number.row, number.term); };
  std::ranges::sort(numbers, {}, place);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    check(agent, numbers[k], k > 0 && place(numbers[k]) == place(numbers[k - 1]));
  }
  Compiler compiler(*this);
  for (const Uncertain& number : numbers) {
    if (rows_.empty() || rows_.back().row != number.row) {
      rows_.push_back({number.row, agent.model.rows[number.row]});
    }
    compiler.add(number, rows_.back());
  }
}

void SampledRows::run(const Feature& feature, std::size_t first, std::size_t count, double* values,
                      formula::Scratch& scratch) const {
  std::vector<formula::Lanes> inputs{{&feature.nominal, true}};
  for (const Column* column : columns_) inputs.push_back({&column->values[first], false});
  feature.program.run(inputs, count, values, count, scratch);
}

void SampledRows::check_values(const Feature& feature) const {
  std::vector<double> values;
  formula::Scratch scratch;
  for (std::size_t first = 0; first < samples().rows; first += kChunk) {
    values.resize(std::min(kChunk, samples().rows - first));
    run(feature, first, values.size(), values.data(), scratch);
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (std::abs(values[j]) < kLargest) continue;
      fail(place(samples(), first + j),
           "this sample of agent {} makes {} come to {}. Correct the sample or the formula, so "
           "that it stays below {:g} in size.",
           quote(agent_->name), quote(agent_->formulas[feature.formula].text), values[j], kLargest);
    }
  }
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
