// Runs one job through the public interface, from its files to its JSON, and prints the seconds.
// bench/call.py is the same from Python.
#include <covey/charging.h>
#include <covey/device.h>
#include <covey/files.h>
#include <covey/report.h>

#include <chrono>
#include <iostream>

namespace {

using namespace covey;

std::string step_devices(const TrackingInput& input) {
  std::vector<Device> devices;
  const auto agents = static_cast<int>(input.problem.kinds[0].agents.rows);
  devices.reserve(agents);
  for (int i = 0; i < agents; ++i)
    devices.emplace_back(input.problem, input.options, DeviceOptions{i});
  while (devices[0].running()) {
    for (const Device& device : devices) {
      for (const auto& [to, bytes] : device.outgoing()) devices[to].receive(bytes);
    }
    for (Device& device : devices) device.advance();
  }
  return to_json(devices[0].summary());
}

std::string run_tracking(const std::string& job, const std::string& file,
                         const std::string& other) {
  TrackingInput input = read_tracking(file);
  input.options.threads = 1;
  input.options.checkpoint = {other, 0};
  if (job == "devices") return step_devices(input);
  if (job == "track") return to_json(track(input.problem, input.options));
  Tracker tracker(input.problem, input.options);
  while (tracker.running()) tracker.advance();
  return to_json(tracker.summary());
}

std::string run(const std::string& job, const std::string& file, const std::string& other) {
  if (job == "plan" || job == "backtest") {
    const charging::Options options{.threads = 1};
    const charging::Files files{file + "/history.csv", file + "/prices.csv", file + "/cars.csv"};
    return job == "plan" ? to_json(plan(read_for_plan(files, options), options))
                         : to_json(backtest(read_for_backtest(files, options), options));
  }
  if (job == "track" || job == "live" || job == "devices") return run_tracking(job, file, other);
  const bool blocks = job == "solve" && !other.empty();
  const Fleet fleet = (blocks ? read_blocks(file, other) : read_fleet(file, {1})).fleet;
  if (job == "solve") return to_json(solve(fleet, {.threads = 1}));
  if (job == "samples") return to_json(count_samples(fleet, 1));
  return to_json(certify_plan(fleet, read_plan(other, fleet), {.threads = 1}));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const auto start = std::chrono::steady_clock::now();
  try {
    run(argv[1], argv[2], argc > 3 ? argv[3] : "");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
