#include "covey/files.h"
#include "support.h"

namespace covey::test {
namespace {

TEST_CASE("A checkpoint of format 1 is refused for a function that has another optimum") {
  const auto resume_with_slope = [](double slope) {
    const std::filesystem::path stored = COVEY_SOURCE_DIR "/tests/data/checkpoint-1";
    const Folder folder;
    TrackingInput input = read_tracking(stored / "simulated.toml");
    input.options.checkpoint.file = folder.path() / "run";
    copy_file(stored / "simulated.ckpt", folder.path() / "run");
    copy_file(stored / "simulated.ckpt.steps", folder.path() / "run.steps");
    input.problem.kinds[0].cost_function = [slope](int, int, std::span<const double> point,
                                                   std::span<double> gradient) {
      gradient[0] = slope;
      gradient[1] = 0;
      return slope * point[0];
    };
    return track(input.problem, input.options);
  };
  CHECK(resume_with_slope(0).resumed_at > 0);
  CHECK_THAT(error_of([&] { resume_with_slope(0.1); }),
             ContainsSubstring("differs in the function"));
}

}  // namespace
}  // namespace covey::test
