#include "base/formula/expressions.h"

#include <algorithm>
#include <bit>

namespace covey::formula {
namespace {

constexpr Id kNone = -1;
// A Jacobian may visit this many nodes, which takes a few seconds and some hundreds of megabytes.
constexpr std::size_t kMostVisits = 4'000'000;

}  // namespace

Vector join(Vector first, const Vector& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Id Expressions::intern(const Node& node) {
  const auto [entry, added] =
      known_.try_emplace({node.op, node.a, node.b, std::bit_cast<std::uint64_t>(node.value)},
                         static_cast<Id>(nodes_.size()));
  if (added) nodes_.push_back(node);
  return entry->second;
}

Id Expressions::constant(double value) { return intern({Op::kConstant, 0, 0, value}); }
Id Expressions::input(int number) { return intern({Op::kInput, number, number}); }

bool Expressions::is(Id id, double value) const {
  return nodes_[id].op == Op::kConstant && nodes_[id].value == value;
}

Id Expressions::simplify(Op op, Id a, Id b) {
  if (op == Op::kAdd && is(a, 0)) return b;
  if ((op == Op::kAdd || op == Op::kSubtract) && is(b, 0)) return a;
  if ((op == Op::kMultiply || op == Op::kGate) && is(a, 1)) return b;
  if ((op == Op::kMultiply || op == Op::kGate || op == Op::kDivide) && is(a, 0)) return a;
  if ((op == Op::kMultiply || op == Op::kGate) && is(b, 0)) return b;
  if ((op == Op::kMultiply || op == Op::kGate || op == Op::kDivide) && is(b, 1)) return a;
  if (op == Op::kNegate && nodes_[a].op == Op::kNegate) return nodes_[a].a;
  if (op == Op::kPower) {
    if (is(b, 1)) return a;
    if (is(b, 2)) return apply(Op::kMultiply, a, a);
    if (is(b, 3)) return apply(Op::kMultiply, a, apply(Op::kMultiply, a, a));
    if (is(b, 4)) return apply(Op::kPower, apply(Op::kMultiply, a, a), constant(2));
  }
  return kNone;
}

Id Expressions::apply(Op op, Id a, Id b) {
  if (nodes_[a].op == Op::kConstant && nodes_[b].op == Op::kConstant) {
    return constant(with_function(op, [&](auto f) { return f(nodes_[a].value, nodes_[b].value); }));
  }
  const Id simpler = simplify(op, a, b);
  return simpler != kNone ? simpler : intern({op, a, b});
}

// seed × the derivative of node `id` by its first or second operand.
Id Expressions::chain(Id id, Id seed, bool first) {
  const auto [op, a, b, value] = nodes_[id];
  const auto times = [&](Id factor) { return apply(Op::kMultiply, seed, factor); };
  const auto negated = [&](Id term) { return apply(Op::kNegate, term); };
  const Id one = constant(1);
  switch (op) {
    case Op::kAdd:
      return seed;
    case Op::kSubtract:
      return first ? seed : negated(seed);
    case Op::kMultiply:
    case Op::kGate:
      // Gated, so that a norm has gradient 0 at 0, where sqrt alone has none.
      return apply(Op::kGate, first ? b : a, seed);
    case Op::kDivide:
      return apply(Op::kDivide, first ? seed : negated(times(id)), b);
    case Op::kPower:
      return times(first ? apply(Op::kGate, b, apply(Op::kPower, a, apply(Op::kSubtract, b, one)))
                         : apply(Op::kGate, id, apply(Op::kLog, a)));
    case Op::kMin:
    case Op::kMax: {
      // At a tie the first operand counts.
      const Id taken = op == Op::kMax ? apply(Op::kAtLeast, a, b) : apply(Op::kAtLeast, b, a);
      return apply(Op::kGate, first ? taken : apply(Op::kSubtract, one, taken), seed);
    }
    case Op::kNegate:
      return negated(seed);
    case Op::kSqrt:
      return apply(Op::kGate, seed, apply(Op::kDivide, constant(0.5), id));
    case Op::kExp:
      return times(id);
    case Op::kLog:
      return apply(Op::kDivide, seed, a);
    case Op::kSin:
      return times(apply(Op::kCos, a));
    case Op::kCos:
      return negated(times(apply(Op::kSin, a)));
    case Op::kTanh:
      return times(apply(Op::kSubtract, one, apply(Op::kMultiply, id, id)));
    case Op::kAbs:
      return apply(Op::kGate, apply(Op::kSign, a), seed);
    default:  // The rest are steps.
      return constant(0);
  }
}

Vector Expressions::pull_back(std::span<const Id> outputs, std::span<const Id> seeds,
                              std::span<const Id> inputs) {
  const Id zero = constant(0);
  const Id count = static_cast<Id>(nodes_.size());
  const std::vector<bool> varies = dependents(inputs);
  Vector adjoint(count, zero);
  const auto add = [&](Id id, Id term) { adjoint[id] = apply(Op::kAdd, adjoint[id], term); };
  for (std::size_t k = 0; k < outputs.size(); ++k) add(outputs[k], seeds[k]);
  for (Id id = count - 1; id >= 0; --id) {
    const Node node = nodes_[id];
    if (adjoint[id] == zero || node.op >= Op::kConstant) continue;
    if (varies[node.a]) add(node.a, chain(id, adjoint[id], true));
    if (node.op < Op::kNegate && varies[node.b]) add(node.b, chain(id, adjoint[id], false));
  }
  Vector result;
  for (const Id id : inputs) result.push_back(adjoint[id]);
  return result;
}

std::vector<bool> Expressions::dependents(std::span<const Id> inputs) const {
  std::vector<bool> varies(nodes_.size());
  for (const Id id : inputs) varies[id] = true;
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    if (nodes_[id].op < Op::kConstant) varies[id] = varies[nodes_[id].a] || varies[nodes_[id].b];
  }
  return varies;
}

// Reverse mode for each output, over only the nodes that it uses.
std::optional<std::vector<Derivative>> Expressions::jacobian(std::span<const Id> outputs,
                                                             std::span<const Id> inputs) {
  const std::vector<bool> varies = dependents(inputs);
  std::map<Id, std::size_t> positions;
  for (const Id id : inputs) positions.emplace(id, positions.size());
  std::vector<Derivative> entries;
  std::size_t visits = 0;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const std::size_t first = entries.size();
    std::map<Id, Id, std::greater<>> adjoints;
    const auto add = [&](Id id, Id term) {
      const auto [entry, added] = adjoints.emplace(id, term);
      if (!added) entry->second = apply(Op::kAdd, entry->second, term);
    };
    if (varies[outputs[output]]) add(outputs[output], constant(1));
    for (; !adjoints.empty(); adjoints.erase(adjoints.begin())) {
      if (++visits > kMostVisits) return std::nullopt;
      const auto [id, adjoint] = *adjoints.begin();
      const Node node = nodes_[id];
      if (is(adjoint, 0)) continue;
      if (node.op == Op::kInput) {
        entries.push_back({output, positions[id], adjoint});
        continue;
      }
      if (varies[node.a]) add(node.a, chain(id, adjoint, true));
      if (node.op < Op::kNegate && varies[node.b]) add(node.b, chain(id, adjoint, false));
    }
    std::ranges::sort(std::span(entries).subspan(first), {}, &Derivative::input);
  }
  return entries;
}

Vector Expressions::rewrite(const Expressions& from, std::span<const Id> outputs,
                            const Replace& replace) {
  const auto count = static_cast<Id>(from.size());
  std::vector<bool> used(count);
  for (const Id id : outputs) used[id] = true;
  for (Id id = count - 1; id >= 0; --id) {
    if (used[id] && from[id].op < Op::kConstant) used[from[id].a] = used[from[id].b] = true;
  }
  Vector copies(count);
  for (Id id = 0; id < count; ++id) {
    if (!used[id]) continue;
    const Node node = from[id];
    const bool leaf = node.op >= Op::kConstant;
    const Id a = leaf ? kNone : copies[node.a];
    const Id b = leaf ? kNone : copies[node.b];
    if (const std::optional<Id> other = replace(id, a, b)) {
      copies[id] = *other;
    } else {
      copies[id] = leaf ? constant(node.value) : apply(node.op, a, b);
    }
  }
  Vector result;
  for (const Id id : outputs) result.push_back(copies[id]);
  return result;
}

int Expressions::degree(std::span<const Id> outputs, std::span<const Id> inputs) const {
  constexpr int kNoPolynomial = 100;
  std::vector<int> degrees(nodes_.size());
  for (const Id id : inputs) degrees[id] = 1;
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    const auto [op, a, b, value] = nodes_[id];
    if (op >= Op::kConstant || degrees[a] + degrees[b] == 0) continue;
    degrees[id] = kNoPolynomial;
    if (op == Op::kAdd || op == Op::kSubtract || op == Op::kNegate) {
      degrees[id] = std::max(degrees[a], degrees[b]);
    } else if (op == Op::kMultiply || (op == Op::kDivide && degrees[b] == 0)) {
      degrees[id] = std::min(kNoPolynomial, degrees[a] + degrees[b]);
    }
  }
  int highest = 0;
  for (const Id id : outputs) highest = std::max(highest, degrees[id]);
  return highest;
}

Vector Expressions::gradient(Id output, std::span<const Id> inputs) {
  const Id one = constant(1);
  return pull_back({&output, 1}, {&one, 1}, inputs);
}

}  // namespace covey::formula
