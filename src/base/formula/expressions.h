#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

namespace covey::formula {

// Binary operations come first, then unary ones, then the leaves.
enum class Op : std::uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kMin,
  kMax,
  kAtLeast,  // 1 if a ≥ b, else 0.
  kGate,     // a × b, but 0 wherever a is 0, even if b is not finite.
  kNegate,
  kSqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTanh,
  kAbs,
  kSign,
  kConstant,
  kInput,
};

// Calls `use` with the function (a, b) → value of `op`, as a type of its own that can be inlined.
template <class Use>
auto with_function(Op op, Use use) {
  // min and max pass a NaN on, so that a formula that is undefined is always noticed.
  switch (op) {
    case Op::kAdd:
      return use([](double a, double b) { return a + b; });
    case Op::kSubtract:
      return use([](double a, double b) { return a - b; });
    case Op::kMultiply:
      return use([](double a, double b) { return a * b; });
    case Op::kDivide:
      return use([](double a, double b) { return a / b; });
    case Op::kPower:
      return use([](double a, double b) { return std::pow(a, b); });
    case Op::kMin:
      return use([](double a, double b) { return a < b || std::isnan(a) ? a : b; });
    case Op::kMax:
      return use([](double a, double b) { return a > b || std::isnan(a) ? a : b; });
    case Op::kAtLeast:
      return use([](double a, double b) { return a >= b ? 1.0 : 0.0; });
    case Op::kGate:
      return use([](double a, double b) { return a == 0 ? 0.0 : a * b; });
    case Op::kNegate:
      return use([](double a, double) { return -a; });
    case Op::kSqrt:
      return use([](double a, double) { return std::sqrt(a); });
    case Op::kExp:
      return use([](double a, double) { return std::exp(a); });
    case Op::kLog:
      return use([](double a, double) { return std::log(a); });
    case Op::kSin:
      return use([](double a, double) { return std::sin(a); });
    case Op::kCos:
      return use([](double a, double) { return std::cos(a); });
    case Op::kTanh:
      return use([](double a, double) { return std::tanh(a); });
    case Op::kAbs:
      return use([](double a, double) { return std::abs(a); });
    default:
      return use([](double a, double) { return a == 0 ? 0.0 : std::copysign(1.0, a); });
  }
}

using Id = int;
using Vector = std::vector<Id>;  // A scalar is a vector of one.

Vector join(Vector first, const Vector& second);

// An entry of a Jacobian that is not always zero.
struct Derivative {
  std::size_t output, input;
  Id value;
};

struct Node {
  Op op;
  Id a = 0;  // For kInput, the input's number.
  Id b = 0;  // Equals `a` for a unary operation.
  double value = 0;
};

// Scalar expressions that share their common parts. Operands come before the nodes that use them.
class Expressions {
 public:
  Id constant(double value);
  Id input(int number);
  Id apply(Op op, Id a, Id b);
  Id apply(Op op, Id a) { return apply(op, a, a); }

  // Σ_k seeds[k] · ∂outputs[k]/∂inputs[j] for each j, as new expressions (reverse mode).
  Vector pull_back(std::span<const Id> outputs, std::span<const Id> seeds,
                   std::span<const Id> inputs);
  Vector gradient(Id output, std::span<const Id> inputs);

  // By output, and then by input. Absent if it would take too many operations.
  std::optional<std::vector<Derivative>> jacobian(std::span<const Id> outputs,
                                                  std::span<const Id> inputs);

  // For each node, whether it is one of the inputs or depends on one.
  std::vector<bool> dependents(std::span<const Id> inputs) const;

  // Copies the outputs of `from`, which may be this. replace(node, a, b) is given each of its nodes
  // with the copies of the operands, and may return what stands for it. It must for an input.
  using Replace = std::function<std::optional<Id>(Id, Id, Id)>;
  Vector rewrite(const Expressions& from, std::span<const Id> outputs, const Replace& replace);

  // The highest degree of the outputs as polynomials in the inputs, or 100 if one is none.
  int degree(std::span<const Id> outputs, std::span<const Id> inputs) const;

  const Node& operator[](Id id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }

 private:
  Id intern(const Node& node);
  bool is(Id id, double value) const;
  Id simplify(Op op, Id a, Id b);
  Id chain(Id id, Id seed, bool first);

  std::vector<Node> nodes_;
  std::map<std::tuple<Op, Id, Id, std::uint64_t>, Id> known_;
};

}  // namespace covey::formula
