// The fields of each message. One list makes its bytes and its line in the log.
#pragma once

#include "base/model_archive.h"
#include "solve/protocol/messages.h"
#include "solve/relaxation/newton.h"

namespace covey::fleet {

void keep(Archive& archive, Interval& interval);
void keep(Archive& archive, Profile::Use& use);
void keep(Archive& archive, Profile& profile);
void keep(Archive& archive, Proposal& proposal);
void keep(Archive& archive, BranchBound& bound);
void keep(Archive& archive, Side& side);
void keep(Archive& archive, Hold& hold);
void keep(Archive& archive, Bid& bid);
void keep(Archive& archive, Learned& learned);
void keep(Archive& archive, Room& room);
void keep(Archive& archive, SplitRequest& request);
void keep(Archive& archive, Split& split);
void keep(Archive& archive, NewtonRequest& request);
void keep(Archive& archive, StepReport& report);
void keep(Archive& archive, NewtonReply& reply);
void keep(Archive& archive, SparseRows& rows);
void keep(Archive& archive, Gate& gate);
void keep(Archive& archive, Program& program);

}  // namespace covey::fleet
