#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace covey::report {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<double> value);
Json whole(double count);  // Without a fraction, if it fits in an integer.

// As --json prints it. Text that is not UTF-8 is mended, and NaN is null.
std::string dump(const Json& json);

}  // namespace covey::report
