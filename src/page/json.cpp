#include "page/json.h"

namespace covey::report {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json whole(double count) {
  return std::abs(count) < 9e18 ? Json(static_cast<std::int64_t>(count)) : Json(count);
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace covey::report
