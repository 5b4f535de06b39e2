// Finds a model's blocks from its matrix. docs/blocks.md has the method.
#pragma once

#include "covey/blocks.h"

namespace covey::blocks {

// The blocks are numbered from 1 in the order of their first rows. There is just one, with every
// row, if the model has no useful structure. The model must have no term that is zero.
Blocks detect(const Model& model);

}  // namespace covey::blocks
