#include "solve/protocol/fields.h"

namespace covey::fleet {

void keep(Archive& archive, Interval& interval) {
  archive("lower", interval.lower)("upper", interval.upper);
}
void keep(Archive& archive, Profile::Use& use) {
  archive("limit", use.limit)("smooth", use.smooth)("size", use.size)("unit", use.unit);
  archive("range", use.range)("step", use.step);
}
void keep(Archive& archive, Profile& profile) {
  archive("uses", profile.uses)("cost_size", profile.cost_size)("costs", profile.costs);
  archive("cost_step", profile.cost_step)("cost_offset", profile.cost_offset);
  archive("variables", profile.variables)("integers", profile.integers)("switches",
                                                                        profile.switches);
  archive("entries", profile.entries)("rigid", profile.rigid)("fingerprint", profile.fingerprint);
  archive("curved", profile.curved);
}
void keep(Archive& archive, Proposal& proposal) {
  archive("cost", proposal.cost)("use", proposal.use)("ray", proposal.ray);
  archive("pattern", proposal.pattern)("most", proposal.most);
}
void keep(Archive& archive, BranchBound& bound) {
  archive("variable", bound.variable)("floor", bound.floor)("up", bound.up);
}
void keep(Archive& archive, Side& side) { archive("limit", side.limit)("sign", side.sign); }
void keep(Archive& archive, Hold& hold) {
  archive("plan", hold.plan)("relaxed", hold.relaxed)("closed", hold.closed);
}
void keep(Archive& archive, Bid& bid) {
  archive("bound", bid.bound)("value", bid.value)("point", bid.point)("ray", bid.ray);
  archive("work", bid.work)("pricer", bid.pricer)("fresh", bid.fresh);
}
void keep(Archive& archive, Learned& learned) {
  archive("mixture", learned.mixture)("grew", learned.grew)("fresh", learned.fresh);
  archive("work", learned.work);
}
void keep(Archive& archive, Room& room) {
  archive("limit", room.limit)("price", room.price)("range", room.range);
}
void keep(Archive& archive, SplitRequest& request) {
  archive("mixture", request.mixture)("twins", request.twins)("leaning", request.leaning);
}
void keep(Archive& archive, Split& split) {
  archive("bound", split.bound)("weight", split.weight)("impact", split.impact);
  archive("heavier", split.heavier);
}
void keep(Archive& archive, NewtonRequest& request) {
  archive("stage", request.stage)("multipliers", request.multipliers);
  archive("cost_unit", request.cost_unit)("most_work", request.most_work);
  archive("primal", request.primal)("dual", request.dual)("target", request.target);
  archive("weight", request.weight)("threshold", request.threshold);
}
void keep(Archive& archive, StepReport& report) {
  archive("primal", report.primal)("dual", report.dual)("primal_slope", report.primal_slope);
  archive("dual_slope", report.dual_slope)("curvature", report.curvature);
}
void keep(Archive& archive, NewtonReply& reply) {
  archive("use", reply.use)("response", reply.response)("right", reply.right)("step", reply.step);
  archive("bounds", reply.bounds)("products", reply.products)("cost", reply.cost);
  archive("bound", reply.bound)("violation", reply.violation)("doubt", reply.doubt);
  archive("work", reply.work);
}
void keep(Archive& archive, SparseRows& rows) {
  archive("starts", rows.starts)("terms", rows.terms);
}
void keep(Archive& archive, Gate& gate) {
  archive("variable", gate.variable)("binary", gate.binary);
}
void keep(Archive& archive, Program& program) {
  archive("cost", program.cost)("lower", program.lower)("upper", program.upper);
  archive("integer", program.integer)("constant", program.constant)("rows", program.rows);
  archive("row_lower", program.row_lower)("row_upper", program.row_upper);
  archive("limits", program.limits)("uses", program.uses)("use_constants", program.use_constants);
  archive("tolerance", program.tolerance)("squares", program.squares)("gates", program.gates);
}

}  // namespace covey::fleet
