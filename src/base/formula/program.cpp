#include "base/formula/program.h"

#include <algorithm>
#include <cstdint>

#include "base/wide.h"

namespace covey::formula {
namespace {

// Enough lanes to hide the cost of dispatch; few enough for the registers to stay in cache.
constexpr std::size_t kChunk = 256;
// A program with very many registers takes fewer lanes at a time, to stay within this many values.
constexpr std::size_t kMostValues = 1 << 20;

// Operands are read field by field. A copy would load a whole word where a byte has just been
// stored, and stall.
template <class Function>
void execute(Function f, const Lanes& a, const Lanes& b, std::size_t lanes,
             double* __restrict out) {
  const double first = *a.values;
  const double second = *b.values;
  if (lanes == 1 || (a.shared && b.shared)) {
    *out = f(first, second);
  } else if (a.shared) {
    for (std::size_t j = 0; j < lanes; ++j) out[j] = f(first, b.values[j]);
  } else if (b.shared) {
    for (std::size_t j = 0; j < lanes; ++j) out[j] = f(a.values[j], second);
  } else {
    for (std::size_t j = 0; j < lanes; ++j) out[j] = f(a.values[j], b.values[j]);
  }
}

}  // namespace

Program::Program(const Expressions& expressions, std::span<const Id> outputs) {
  const Id count = static_cast<Id>(expressions.size());
  std::vector<Id> last_use(count, -1);
  for (const Id id : outputs) last_use[id] = count;
  for (Id id = count - 1; id >= 0; --id) {
    const Node& node = expressions[id];
    if (last_use[id] < 0 || node.op >= Op::kConstant) continue;
    for (const Id operand : {node.a, node.b}) last_use[operand] = std::max(last_use[operand], id);
  }

  std::vector<int> position(count);
  std::vector<int> spare;
  const auto release = [&](Id operand, Id user) {
    if (last_use[operand] == user && expressions[operand].op < Op::kConstant) {
      spare.push_back(code_[position[operand]].target);
    }
  };
  for (Id id = 0; id < count; ++id) {
    if (last_use[id] < 0) continue;
    const Node& node = expressions[id];
    position[id] = static_cast<int>(code_.size());
    if (node.op >= Op::kConstant) {
      code_.push_back({node});
      continue;
    }
    if (spare.empty()) spare.push_back(registers_++);
    code_.push_back({{node.op, position[node.a], position[node.b]}, spare.back()});
    spare.pop_back();
    release(node.a, id);
    if (node.b != node.a) release(node.b, id);
  }
  for (const Id id : outputs) outputs_.push_back(position[id]);
}

COVEY_WIDE void Program::run(std::span<const Lanes> inputs, std::size_t lanes, double* results,
                             std::size_t stride, Scratch& scratch) const {
  const std::size_t chunk =
      std::clamp<std::size_t>(kMostValues / (registers_ + 1) / 8 * 8, 8, kChunk);
  const std::size_t size = registers_ * chunk + 8;
  if (scratch.registers.size() < size) scratch.registers.resize(size);
  // A vector that straddles two cache lines costs twice as much.
  double* registers = scratch.registers.data();
  registers += -(reinterpret_cast<std::uintptr_t>(registers) / sizeof(double)) % 8;
  if (scratch.operands.size() < code_.size()) scratch.operands.resize(code_.size());
  std::vector<Lanes>& operands = scratch.operands;
  for (std::size_t first = 0; first < lanes; first += chunk) {
    const std::size_t count = std::min(chunk, lanes - first);
    for (std::size_t k = 0; k < code_.size(); ++k) {
      const auto& [node, target] = code_[k];
      if (node.op == Op::kConstant) {
        operands[k] = {&node.value, true};
      } else if (node.op == Op::kInput) {
        const Lanes& input = inputs[node.a];
        operands[k] = {input.values + (input.shared ? 0 : first), input.shared};
        if (!input.shared && lanes > kChunk) fetch_ahead(input.values + first, count);
      } else {
        const Lanes& a = operands[node.a];
        const Lanes& b = operands[node.b];
        double* out = registers + target * chunk;
        with_function(node.op, [&](auto f) { execute(f, a, b, count, out); });
        operands[k] = {out, a.shared && b.shared};
      }
    }
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      const Lanes& result = operands[outputs_[k]];
      if (result.shared) {
        std::fill_n(results + k * stride + first, count, *result.values);
      } else {
        std::copy_n(result.values, count, results + k * stride + first);
      }
    }
  }
}

bool Program::reads(int input) const {
  return std::ranges::any_of(code_, [&](const Instruction& instruction) {
    return instruction.node.op == Op::kInput && instruction.node.a == input;
  });
}

}  // namespace covey::formula
