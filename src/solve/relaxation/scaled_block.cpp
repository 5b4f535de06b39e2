#include "solve/relaxation/scaled_block.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::fleet {
namespace {

// The program's variables are about 1 in size. Here each is counted in its range, within these.
constexpr double kNarrowest = 1e-3;
constexpr double kWidest = 16;

void find_perspectives(const Program& program, ScaledBlock<double>& block) {
  for (const Gate gate : program.gates) {
    const auto [k, z] = gate;
    const bool open = program.integer[z] != 0 && program.lower[z] == 0 && program.upper[z] == 1 &&
                      program.least(z) == 0 && program.most(z) == 1;
    if (open && program.integer[k] == 0 && program.lower[k] < program.upper[k] &&
        std::isfinite(program.most(k) - program.least(k)))
      block.perspectives.push_back({gate});
  }
}

void add_columns(const Program& program, double cost_unit, ScaledBlock<double>& block) {
  std::vector<bool> gated(block.perspectives.empty() ? 0 : program.variables());
  for (const auto& own : block.perspectives) gated[own.gate.variable] = true;
  block.constant = program.constant / cost_unit;
  block.columns.reserve(program.variables());
  block.barrier.reserve(program.variables());
  for (int k = 0; k < program.variables(); ++k) {
    const double cost = program.cost[k];
    const double square = program.square(k);
    const auto add = [&](double shift, double unit, Interval range) {
      block.columns.push_back({shift,
                               unit,
                               (cost + 2 * square * shift) * unit / cost_unit,
                               square * unit * unit / cost_unit,
                               {range.lower, range.upper}});
      block.constant += (cost + square * shift) * shift / cost_unit;
    };
    if (program.lower[k] == program.upper[k]) {  // It gets a stand-in that touches nothing.
      add(program.lower[k], 0, {0, 1});
      block.barrier.add({0, 1}, 0.5, 0);
      continue;
    }
    const Interval known{program.least(k), program.most(k)};
    // Implied bounds would only slow it down, unless there are no others and no square.
    Interval bounds{program.lower[k], program.upper[k]};
    if (bounds == Interval{} && known.lower < known.upper && square == 0) bounds = known;
    const double width = known.upper - known.lower;
    const double widest = program.integer[k] != 0 ? kWidest * kWidest : kWidest;
    const double unit = width < kInfinity ? std::clamp(width, kNarrowest, widest) : 1;
    const bool shifts = gated.empty() || !gated[k];
    double shift = width <= widest ? known.lower : std::clamp(0.0, known.lower, known.upper);
    if (!shifts) shift = 0;
    const auto scaled = [&](Interval range) {
      return Interval{(range.lower - shift) / unit, (range.upper - shift) / unit};
    };
    add(shift, unit, scaled(known));
    bounds = scaled(bounds);
    const double margin = std::min(0.5, (bounds.upper - bounds.lower) / 2);
    const double middle = width <= widest && shifts ? width / unit / 2 : 0;
    const double start = std::min(std::max(middle, bounds.lower + margin), bounds.upper - margin);
    const auto& column = block.columns.back();
    block.barrier.add(bounds, start, column.cost + 2 * column.square * start);
  }
}

void add_rows(const Program& program, ScaledBlock<double>& block) {
  block.indices.reserve(program.rows.terms.size() + program.uses.terms.size());
  block.entries.reserve(block.indices.capacity() + block.perspectives.size());
  block.starts.reserve(program.rows.size() + program.uses.size() + 1);
  block.row_factors.reserve(program.rows.size());
  block.rows.reserve(program.rows.size());
  block.use_constants.reserve(program.uses.size());
  // Returns what the shifts add to the terms.
  const auto append = [&](std::span<const Term> terms, double factor) {
    double shift = 0;
    for (const auto [k, a] : terms) {
      block.indices.push_back(k);
      block.entries.push_back(factor * a * block.columns[k].unit);
      shift += a * block.columns[k].shift;
    }
    block.starts.push_back(static_cast<int>(block.indices.size()));
    return shift;
  };
  for (int row = 0; row < program.rows.size(); ++row) {
    double squares = 0;
    for (const auto [k, a] : program.rows[row]) squares += std::pow(a * block.columns[k].unit, 2);
    const double factor = squares > 0 ? 1 / std::sqrt(squares) : 1;
    block.row_factors.push_back(factor);
    const double shift = append(program.rows[row], factor);
    block.rows.add(
        {factor * (program.row_lower[row] - shift), factor * (program.row_upper[row] - shift)},
        block.activity(row));
  }
  for (int j = 0; j < program.uses.size(); ++j)
    block.use_constants.push_back(program.use_constants[j] + append(program.uses[j], 1));
}

}  // namespace

ScaledBlock<double> scale_block(const Program& program, double cost_unit) {
  ScaledBlock<double> block;
  find_perspectives(program, block);
  add_columns(program, cost_unit, block);
  add_rows(program, block);
  for (auto& own : block.perspectives) {
    own.square = std::exchange(block.columns[own.gate.variable].square, 0);
    own.ratio = block.barrier.values()[own.gate.variable] / block.barrier.values()[own.gate.binary];
    block.entries.push_back(0);
  }
  return block;
}

std::vector<LdlEntry> find_pattern(const ScaledBlock<double>& block) {
  std::vector<LdlEntry> pattern;
  pattern.reserve(block.entries.size());
  for (int row = 0; row + 1 < std::ssize(block.starts); ++row) {
    for (int k = block.starts[row]; k < block.starts[row + 1]; ++k)
      pattern.push_back({block.variables() + row, block.indices[k]});
  }
  for (const auto& own : block.perspectives)
    pattern.push_back({own.gate.variable, own.gate.binary});
  return pattern;
}

std::vector<int> find_shape(const ScaledBlock<double>& block) {
  std::vector<int> shape{block.variables(), block.rows.size(), block.limits()};
  shape.reserve(block.starts.size() + block.entries.size() + 3 * (shape[0] + shape[1] + 2));
  shape.insert(shape.end(), block.starts.begin(), block.starts.end());
  shape.insert(shape.end(), block.indices.begin(), block.indices.end());
  block.barrier.describe(shape);
  block.rows.describe(shape);
  for (const auto& own : block.perspectives)
    shape.insert(shape.end(), {own.gate.variable, own.gate.binary});
  return shape;
}

void put(const ScaledBlock<double>& from, int lane, ScaledBlock<Lanes>& into) {
  into.columns.resize(from.columns.size());
  for (std::size_t k = 0; auto& column : into.columns) {
    const auto& given = from.columns[k++];
    put(given.shift, lane, column.shift);
    put(given.unit, lane, column.unit);
    put(given.cost, lane, column.cost);
    put(given.square, lane, column.square);
    put(given.range, lane, column.range);
  }
  into.perspectives.resize(from.perspectives.size());
  for (std::size_t k = 0; auto& own : into.perspectives) {
    const auto& given = from.perspectives[k++];
    own.gate = given.gate;
    put(given.square, lane, own.square);
    put(given.ratio, lane, own.ratio);
  }
  put(from.constant, lane, into.constant);
  put(from.use_constants, lane, into.use_constants);
  put(from.row_factors, lane, into.row_factors);
  put(from.entries, lane, into.entries);
  into.starts = from.starts;
  into.indices = from.indices;
  into.barrier.place(from.barrier, lane);
  into.rows.place(from.rows, lane);
}

}  // namespace covey::fleet
