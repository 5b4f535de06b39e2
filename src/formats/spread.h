#pragma once

#include "base/communicator.h"

namespace covey::io {

// What one rank of several has read, and where all the agents are.
template <class Input>
struct Spread {
  Input input;
  Placement placement;
};

}  // namespace covey::io
