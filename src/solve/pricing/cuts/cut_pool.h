#pragma once

#include <vector>

#include "solve/pricing/cuts/mixed_integer_rounding.h"
#include "solve/simplex/simplex.h"

namespace covey::fleet {

// The cuts of one agent's linear relaxation. Only its costs and bounds change from one question to
// the next, so what a cut has taught it is never lost, and over a run its relaxation comes close to
// its hull wherever the prices have been.
class CutPool {
 public:
  // The simplex has the program's rows and columns. Both must outlive it.
  CutPool(const Program& program, Simplex& simplex);
  CutPool(const CutPool&) = delete;
  CutPool& operator=(const CutPool&) = delete;
  ~CutPool() = default;

  // Gives the simplex, which must be optimal, cuts that its solution breaks, and takes away idle
  // ones. It seeks new cuts only if `separates`. False if it changed nothing.
  bool tighten(bool separates);
  double take_work();

 private:
  struct Member {
    Cut cut;
    int idle = 0;  // Solutions in a row at which it has not mattered.
  };

  void recall(std::vector<Cut>& found);
  void follow_paths(std::vector<Cut>& found);
  bool extend_path(std::vector<Term>& weights, std::vector<Term>& sum);
  void read_tableau(std::vector<Cut>& found);
  std::vector<Cut> select(std::vector<Cut> found);
  void exchange(std::vector<Cut> fresh);

  const Program& program_;
  Simplex& simplex_;
  SparseRows columns_;  // Of the program's own rows.
  MixedIntegerRounding::Rows rows_;
  MixedIntegerRounding rounding_{program_, rows_};
  std::vector<Member> active_;  // In the simplex, after the program's rows.
  std::vector<Cut> retired_;
  double work_ = 0;
};

}  // namespace covey::fleet
