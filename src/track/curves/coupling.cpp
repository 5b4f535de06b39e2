#include "track/curves/coupling.h"

#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "base/wide.h"
#include "track/learn/preference.h"

namespace covey::tracking {
namespace {

using formula::Expressions;
using formula::Id;
using formula::join;
using formula::Op;
using formula::Vector;
using newton::Statement;

// A group's curve grows as the square of its size, and its clearing as the cube. Past this size,
// curves leave out an agent's rows. That overstates its answer to a price, which is slower but
// safe.
constexpr std::size_t kLargestGroup = 100;

struct Split {
  Id own;
  std::map<Id, Id> shared;  // For each weight, which may differ among agents, its function of s.
};

// Follows sums and constant factors down from the cost, to the terms that are neither.
Split split_cost(const Costs& costs, Expressions& all, Id cost, bool keep_quadratics) {
  const Costs::Formulas& formulas = costs.formulas;
  const std::vector<bool> on_x = all.dependents(formulas.decisions);
  const std::vector<bool> on_s = all.dependents(formulas.aggregates);
  const std::vector<bool> on_agent = all.dependents(formulas.own_parameters);
  const auto fixed = [&](Id id) { return !on_x[id] && !on_s[id]; };
  const Id one = all.constant(1);
  std::map<Id, Id, std::greater<>> factors{{cost, one}};
  const auto add = [&](auto& sums, Id key, Id term) {
    const auto [entry, added] = sums.emplace(key, term);
    if (!added) entry->second = all.apply(Op::kAdd, entry->second, term);
  };
  Split split{all.constant(0), {}};
  std::vector<std::pair<Id, Id>> terms;
  for (; !factors.empty(); factors.erase(factors.begin())) {
    const auto [id, factor] = *factors.begin();
    const auto [op, a, b, value] = all[id];
    const bool open = on_s[id];
    if (open && (op == Op::kAdd || op == Op::kSubtract)) {
      add(factors, a, factor);
      add(factors, b, op == Op::kAdd ? factor : all.apply(Op::kNegate, factor));
    } else if (open && op == Op::kNegate) {
      add(factors, a, all.apply(Op::kNegate, factor));
    } else if (open && (op == Op::kMultiply || op == Op::kDivide) && fixed(b)) {
      add(factors, a, all.apply(op, factor, b));
    } else if (open && op == Op::kMultiply && fixed(a)) {
      add(factors, b, all.apply(op, factor, a));
    } else if (open && !on_x[id] && !on_agent[id] &&
               !(keep_quadratics && all.degree(Vector{id}, formulas.aggregates) <= 2)) {
      terms.emplace_back(factor, id);
    } else if (!fixed(id)) {
      split.own = all.apply(Op::kAdd, split.own, all.apply(Op::kMultiply, factor, id));
    }
  }
  const std::vector<bool> weighted = all.dependents(formulas.own_parameters);
  for (const auto& [factor, id] : terms) {
    const bool apart = weighted[factor] || keep_quadratics;
    add(split.shared, apart ? factor : one, apart ? id : all.apply(Op::kMultiply, factor, id));
  }
  return split;
}

// Builds sums and products in a statement.
class Writer {
 public:
  explicit Writer(Statement& statement) : statement_(statement), all_(statement.all) {}

  Vector inputs(std::size_t count) {
    Vector added(count);
    for (Id& id : added) id = statement_.add_input();
    return added;
  }
  Id times(Id a, Id b) { return all_.apply(Op::kMultiply, a, b); }
  Id half_square(Id a, Id b) {
    const Id offset = all_.apply(Op::kSubtract, a, b);
    return times(all_.constant(0.5), times(offset, offset));
  }
  Id dot(const Vector& a, const Vector& b) {
    Id sum = all_.constant(0);
    for (std::size_t k = 0; k < a.size(); ++k) sum = all_.apply(Op::kAdd, sum, times(a[k], b[k]));
    return sum;
  }
  void add(Id term) { statement_.objective = all_.apply(Op::kAdd, statement_.objective, term); }

  // Adds a quadratic, with new inputs for its anchor, its slope and its Hessian's entries.
  void add_quadratic(const Vector& point, std::span<const newton::Entry> entries) {
    Vector offsets = inputs(point.size());
    for (std::size_t k = 0; k < point.size(); ++k)
      offsets[k] = all_.apply(Op::kSubtract, point[k], offsets[k]);
    Vector factors = inputs(point.size());
    for (const auto [row, column] : entries) {
      const Id bend = times(all_.constant(row == column ? 0.5 : 1), statement_.add_input());
      factors[row] = all_.apply(Op::kAdd, factors[row], times(bend, offsets[column]));
    }
    add(dot(offsets, factors));
  }

 private:
  Statement& statement_;
  Expressions& all_;
};

Expansion add_expansion(Writer& writer, const Vector& point, bool coupled, LocalProblem& local) {
  Expansion added{local.terms, local.terms + point.size(), local.terms + 2 * point.size()};
  for (std::uint32_t row = 0; row < point.size(); ++row) {
    for (std::uint32_t column = coupled ? 0 : row; column <= row; ++column)
      added.entries.push_back({row, column});
  }
  writer.add_quadratic(point, added.entries);
  local.terms = added.bend + added.entries.size();
  return added;
}

// Adds the prices, the terms and the rows to a kind's own cost.
void complete(const Context& kind, Statement& statement, LocalProblem& local) {
  const Costs::Formulas& formulas = kind.costs.formulas;
  const Vector point = join(formulas.decisions, formulas.aggregates);
  Writer writer(statement);
  statement.passive = writer.inputs(kind.costs.m);
  statement.prices = kind.costs.m;
  writer.add(writer.dot(statement.passive, formulas.shares));
  if (kind.costs.has_functions(kind.asking.user.learner == Learner::kExact))
    local.function = add_expansion(writer, point, true, local);
  if (kind.asking.fits_quadratic())
    local.learned = add_expansion(writer, point, point.size() <= learn::kMostCoupled, local);
  if (kind.asking.learns()) {
    local.hold = local.terms;
    local.wish = local.hold + kind.costs.n;
    local.terms = local.wish + 2;
    for (std::size_t k = 0; k < kind.costs.n; ++k)
      writer.add(writer.times(statement.add_input(),
                              writer.half_square(point[k], formulas.boxed_start[k])));
    const Vector wish = writer.inputs(2);
    Vector squares;
    for (const Id felt : formulas.felt) squares.push_back(writer.half_square(felt, wish[0]));
    writer.add(writer.times(wish[1], writer.dot(squares, formulas.presence)));
  }
  statement.rows = formulas.rows;
  // No more rows than there are decisions can hold the answer, but more save iterations.
  local.cuts = kind.costs.kind.sets.empty() ? 0 : 2 * kind.costs.n + 2;
  for (std::size_t cut = 0; cut < local.cuts; ++cut)
    statement.rows.push_back(writer.dot(writer.inputs(kind.costs.n), formulas.decisions));
}

void compile(const Costs& costs, std::span<const std::size_t> limited, Statement statement,
             LocalProblem& local) {
  local.free = std::make_unique<newton::Minimizer>(statement);
  statement.passive.resize(statement.prices);
  if (!limited.empty()) {
    Statement least = statement;
    least.objective = Writer(least).dot(least.passive, costs.formulas.shares);
    local.least = std::make_unique<newton::Minimizer>(std::move(least));
  }
  for (const std::size_t component : limited)
    statement.rows.push_back(costs.formulas.shares[component]);
  if (!limited.empty()) local.guarded = std::make_unique<newton::Minimizer>(statement);
  Writer writer(statement);
  statement.objective = statement.all.constant(0);
  for (std::size_t k = 0; k < costs.n; ++k)
    writer.add(writer.half_square(statement.variables[k], costs.formulas.start[k]));
  local.nearest = std::make_unique<newton::Minimizer>(std::move(statement));
}

std::uint64_t hash_of(const Expressions& all) {
  Archive out;
  for (Id id = 0; std::cmp_less(id, all.size()); ++id)
    out.put("", all[id].op).put("", all[id].a).put("", all[id].b).put("", all[id].value);
  return checksum(out.bytes());
}

}  // namespace

Coupling::Coupling(std::span<const Context> kinds, bool unlike)
    : m(kinds[0].costs.m), cross(unlike) {
  find_sides(kinds[0].costs);
  Statement clearing{.all = {}, .origin = kinds[0].costs.kind.known_cost.origin};
  Writer writer(clearing);
  clearing.variables = writer.inputs(m);
  clearing.objective = clearing.all.constant(0);
  Vector terms;
  std::vector<Statement> statements;
  for (const Context& kind : kinds) {
    const Costs::Formulas& formulas = kind.costs.formulas;
    Statement& statement =
        statements.emplace_back(formulas.all, kind.costs.inputs(), formulas.decisions);
    statement.origin = kind.costs.kind.known_cost.origin;
    const bool exact = kind.asking.user.learner == Learner::kExact;
    const Split split = split_cost(kind.costs, statement.all,
                                   exact ? formulas.true_cost : formulas.known_cost, unlike);
    Vector weights;
    Vector functions;
    for (const auto [weight, function] : split.shared) {
      weights.push_back(weight);
      functions.push_back(function);
    }
    LocalProblem& local = locals.emplace_back();
    local.weights = formula::Program(statement.all, weights);
    local.first_weight = terms.size();
    const auto share_input = [&](Id id, Id, Id) -> std::optional<Id> {
      if (statement.all[id].op != Op::kInput) return std::nullopt;
      const auto found = std::ranges::find(formulas.aggregates, id);
      if (found != formulas.aggregates.end())
        return clearing.variables[found - formulas.aggregates.begin()];
      shared.push_back({&kind.costs, statement.all[id].a});
      return clearing.add_input();
    };
    terms = join(terms, clearing.all.rewrite(statement.all, functions, share_input));
    statement.objective = split.own;
    complete(kind, statement, local);
    cross = cross || statement.all.degree(join(statement.rows, {statement.objective}),
                                          formulas.aggregates) > 0;
  }
  passive = cross ? 2 * m : m;
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    if (cross)
      statements[k].passive = join(statements[k].passive, kinds[k].costs.formulas.aggregates);
    compile(kinds[k].costs, limited, std::move(statements[k]), locals[k]);
  }
  find_groups(unlike);

  writer.add(writer.dot(writer.inputs(terms.size()), terms));
  std::vector<newton::Entry> pairs;
  for (const std::vector<std::size_t>& group : groups) {
    for (std::size_t a = 0; a < group.size(); ++a) {
      for (std::size_t b = 0; b <= a; ++b) pairs.emplace_back(group[a], group[b]);
    }
  }
  writer.add_quadratic(clearing.variables, pairs);
  layout.bend = layout.slope + passive;
  layout.weights = layout.bend + blocks.entries;
  layout.stake = layout.weights + terms.size();
  layout.over = layout.stake + 1;
  layout.range = layout.over + 1;
  layout.needs = layout.range + m;
  layout.width = sides.empty() ? layout.stake : layout.needs + 2 * sides.size();
  fingerprint = hash_of(clearing.all) + layout.width;
  market = std::make_unique<newton::Minimizer>(std::move(clearing));
}

void Coupling::find_sides(const Costs& costs) {
  for (std::size_t j = 0; j < m; ++j) {
    const auto [has_min, has_max] = costs.formulas.limited[j];
    if (has_min) sides.push_back({j, -1});
    if (has_max) sides.push_back({j, 1});
    if (has_min || has_max) limited.push_back(j);
  }
}

void Coupling::find_groups(bool unlike) {
  for (const bool rows_join : {true, false}) {
    boost::disjoint_sets_with_storage<> sets(m);
    for (const LocalProblem& local : locals) {
      const std::vector<std::size_t> firsts = local.free->components(rows_join);
      for (std::size_t p = 0; p < passive; ++p) sets.union_set(p % m, unlike ? 0 : firsts[p] % m);
    }
    std::map<std::size_t, std::size_t> numbers;
    groups.clear();
    for (std::size_t j = 0; j < m; ++j) {
      const auto [found, added] = numbers.try_emplace(sets.find_set(j), groups.size());
      if (added) groups.emplace_back();
      groups[found->second].push_back(j);
    }
    blocks.rows_join = rows_join;
    if (std::ranges::all_of(groups,
                            [](const auto& group) { return group.size() <= kLargestGroup; }))
      break;
  }
  blocks.places.resize(passive);
  for (std::vector<std::size_t> members : groups) {
    for (std::size_t k = 0, prices = members.size(); cross && k < prices; ++k)
      members.push_back(m + members[k]);
    for (std::uint32_t rank = 0; rank < members.size(); ++rank) {
      blocks.places[members[rank]] = {rank, static_cast<std::uint32_t>(entries.size())};
      for (std::size_t other = 0; other <= rank; ++other)
        entries.emplace_back(members[rank], members[other]);
    }
    blocks.widest = std::max(blocks.widest, members.size());
  }
  blocks.entries = entries.size();
}

COVEY_WIDE void Coupling::add_product(const newton::LaneArray& bend, std::size_t first_row,
                                      const newton::LaneArray& point, double factor,
                                      std::size_t count, newton::LaneArray& sum) const {
  newton::with_count<newton::kFewLanes>(count, [&](auto lanes) {
    for (std::size_t e = first_row; const newton::Entry at : entries) {
      const double* entry = bend[e++];
      newton::each(
          lanes, [&](std::size_t j) { sum[at.row][j] += factor * entry[j] * point[at.column][j]; });
      if (at.row == at.column) continue;
      newton::each(
          lanes, [&](std::size_t j) { sum[at.column][j] += factor * entry[j] * point[at.row][j]; });
    }
  });
}

}  // namespace covey::tracking
