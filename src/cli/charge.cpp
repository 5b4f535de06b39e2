#include "cli/charge.h"

namespace covey::cli {

void add_charge(CLI::App& /*app*/, CommonArguments& /*common*/, Action& /*action*/) {}

}  // namespace covey::cli
