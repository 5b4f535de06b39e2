#pragma once

#include "track/algorithm/block.h"

namespace covey::tracking {

// Plays the simulated users: answers the workspace's questions.
void answer_questions(const Context& context, int step, People& people, Workspace& work);

}  // namespace covey::tracking
