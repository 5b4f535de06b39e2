// covey inside a program that uses HiGHS itself.
#include <Highs.h>

#include "covey/files.h"
#include "covey/solve.h"
#include "support.h"

namespace covey::test {

TEST_CASE("A host's own solve on several threads does not break ours") {
  const Fleet fleet = read_fleet(COVEY_SOURCE_DIR "/examples/depot/fleet.toml").fleet;
  for (const SolveMethod method : {SolveMethod::kDefault, SolveMethod::kCentral}) {
    const SolveSummary before = solve(fleet, {.method = method, .threads = 1});
    Highs::resetGlobalScheduler(true);
    Highs host;
    host.setOptionValue("output_flag", false);
    host.setOptionValue("threads", 3);
    host.addCol(1, 0, 1, 0, nullptr, nullptr);
    REQUIRE(host.run() == HighsStatus::kOk);
    const SolveSummary after = solve(fleet, {.method = method, .threads = 1});
    CHECK(after.status == SolveStatus::kOptimal);
    CHECK(after.plan == before.plan);
  }
}

}  // namespace covey::test
