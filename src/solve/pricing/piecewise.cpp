#include "solve/pricing/piecewise.h"

#include <algorithm>
#include <cmath>

#include "covey/data.h"

namespace covey::fleet {
namespace {

constexpr double kNear = 1e-12;  // Places closer than this differ only by rounding.

void append(const Piece& source, double from, double to, double dust, Piecewise& function) {
  if (!function.empty()) {
    Piece& last = function.back();
    if (last.to == from && last.slope == source.slope &&
        std::abs(last.at(from) - source.at(from)) <= dust) {
      last.to = to;
      return;
    }
  }
  function.push_back({from, to, source.at(from), source.slope});
}

// Follows the lowest of these pieces, which all span the stretch, from one crossing to the next.
void sweep(std::span<const Piece* const> spanning, double from, double to, double dust,
           Piecewise& function) {
  const Piece* lowest = *std::ranges::min_element(
      spanning, {}, [&](const Piece* piece) { return std::pair(piece->at(from), piece->slope); });
  while (true) {
    const Piece* next = nullptr;
    double crossing = to;
    for (const Piece* other : spanning) {
      if (other->slope >= lowest->slope || other->at(to) >= lowest->at(to) - dust) continue;
      const double place =
          from + std::max(0.0, other->at(from) - lowest->at(from)) / (lowest->slope - other->slope);
      if (place < crossing) next = other;
      crossing = std::min(crossing, place);
    }
    if (crossing > from) append(*lowest, from, crossing, dust, function);
    if (!next) return;
    lowest = next;
    from = crossing;
  }
}

}  // namespace

Piecewise lower_envelope(std::span<const Piece> pieces, double dust) {
  std::vector<const Piece*> waiting;
  for (const Piece& piece : pieces) waiting.push_back(&piece);
  std::ranges::sort(waiting, {}, [](const Piece* piece) { return std::pair(-piece->from, piece); });
  Piecewise function;
  std::vector<const Piece*> spanning;
  for (double here = -kInfinity; !waiting.empty() || !spanning.empty();) {
    if (spanning.empty()) here = waiting.back()->from;
    for (; !waiting.empty() && waiting.back()->from <= here + kNear; waiting.pop_back())
      spanning.push_back(waiting.back());
    // A piece that ends here counts as a point, if it is below what is on either side.
    double point = kInfinity;
    double beside = !function.empty() && function.back().to >= here - kNear
                        ? function.back().at(here)
                        : kInfinity;
    double end = waiting.empty() ? kInfinity : waiting.back()->from;
    std::erase_if(spanning, [&](const Piece* piece) {
      const bool ends = piece->to <= here + kNear;
      double& least = ends ? point : beside;
      least = std::min(least, piece->at(here));
      if (!ends) end = std::min(end, piece->to);
      return ends;
    });
    if (point < beside - dust) function.push_back({here, here, point, 0});
    if (!spanning.empty()) sweep(spanning, here, end, dust, function);
    here = end;
  }
  return function;
}

}  // namespace covey::fleet
