#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/formula/expressions.h"

namespace covey::formula {

// A value for each lane (an agent, a query or a sample), or one that all lanes share.
struct Lanes {
  const double* values = nullptr;
  bool shared = false;
};

// Memory that programs reuse from run to run; one for each thread.
struct Scratch {
  std::vector<double> registers;
  std::vector<Lanes> operands;
};

// Expressions compiled to straight-line code that runs on many lanes at once. A lane's results do
// not depend on the other lanes or on its position among them.
class Program {
 public:
  Program() = default;
  Program(const Expressions& expressions, std::span<const Id> outputs);

  // Writes output k of lane j to results[k * stride + j], for j < lanes.
  void run(std::span<const Lanes> inputs, std::size_t lanes, double* results, std::size_t stride,
           Scratch& scratch) const;

  std::size_t outputs() const { return outputs_.size(); }
  bool reads(int input) const;

 private:
  struct Instruction {
    Node node;  // Its operands are positions in the code.
    int target = 0;
  };

  std::vector<Instruction> code_;
  std::vector<int> outputs_;
  int registers_ = 0;
};

}  // namespace covey::formula
