#pragma once

#include <filesystem>
#include <optional>

#include "covey/blocks.h"

namespace covey::blocks {

// Where a model's variable stands in its fleet's plan.
struct Place {
  int agent = 0;
  int index = 0;
};

struct SplitModel {
  Fleet fleet;
  std::vector<Place> places;  // Of each variable.
  std::vector<int> of_row;    // As in Blocks.
};

// covey::split, with the way back. Without `blocks` they are found.
SplitModel split(Model model, std::optional<Blocks> blocks);

Blocks read_dec(const Model& model, const std::filesystem::path& file);

// The .dec file of a fleet that was split.
std::string dec_text(const Fleet& fleet);

}  // namespace covey::blocks
