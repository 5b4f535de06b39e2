#pragma once

#include <istream>
#include <string>
#include <string_view>

#include "covey/blocks.h"

namespace covey::io {

// `source` names the input in messages. MPS files grow large, so they are read as a stream.
Model parse_mps(std::istream& stream, const std::string& source);
Model parse_lp(std::string_view text, const std::string& source);
Blocks parse_dec(const Model& model, std::istream& stream, const std::string& source);

// Solvers refuse larger coefficients, or take them for infinite.
inline constexpr double kLargestCoefficient = 1e15;

}  // namespace covey::io
