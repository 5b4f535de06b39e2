// What the module's objects hold. They are plain structs, so that pickling needs no list of fields.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents.h"
#include "covey/certify.h"
#include "covey/charging.h"
#include "covey/solve.h"
#include "covey/track.h"

namespace covey::python {

// The steps of a tracking run: all of them, or only the last.
struct Trail {
  bool whole = false;
  int last = -1;                                 // The last step that it holds.
  std::vector<std::vector<double>> decisions{};  // For each kind, one step after another.
  std::vector<std::optional<double>> relative_error{}, regret{};  // From step 0, while known.
};

// Bytes that only the same version of covey reads. Functions and pointers are left out.
template <class Value>
std::string dump(const Value& value);
template <class Value>
Value load(std::string_view bytes);  // Throws InputError.

}  // namespace covey::python
