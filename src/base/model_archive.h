// The fields of a model, for an Archive. Checkpoints' identities depend on their order.
#pragma once

#include "base/archive.h"
#include "covey/fleet.h"

namespace covey {

inline void keep(Archive& archive, Term& term) {
  archive("index", term.index)("value", term.coefficient);
}
inline void keep(Archive& archive, Variable& x) {
  archive("name", x.name)("lower", x.lower)("upper", x.upper)("cost", x.cost)("integer", x.integer);
}
inline void keep(Archive& archive, Row& row) {
  archive("name", row.name)("terms", row.terms)("lower", row.lower)("upper", row.upper);
  archive("moved", row.moved);
}
// Without its products, of which a tracked set has none.
inline void keep(Archive& archive, Model& model) {
  archive("variables", model.variables)("rows", model.rows)("constant", model.constant);
  archive("sense", model.sense);
}
inline void keep(Archive& archive, Share& share) {
  archive("limit", share.limit)("terms", share.terms)("constant", share.constant);
}
inline void keep(Archive& archive, Limit& limit) {
  archive("name", limit.name)("min", limit.min)("max", limit.max);
}
inline void keep(Archive& archive, CertificateOptions& options) {
  archive("epsilon", options.epsilon)("beta", options.beta)("tolerance", options.tolerance);
  archive("bound", options.bound)("datasets", options.datasets)("discard", options.discard);
  archive("share", options.share)("levels", options.levels);
}

}  // namespace covey
