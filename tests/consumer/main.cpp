// Runs both jobs, and prints their summaries as a JSON list.
#include <covey/files.h>
#include <covey/report.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: consumer FLEET.toml PROBLEM.toml\n";
    return 2;
  }
  const covey::FleetInput fleet = covey::read_fleet(argv[1]);
  const covey::TrackingInput tracking = covey::read_tracking(argv[2]);
  std::cout << '[' << covey::to_json(covey::solve(fleet.fleet)) << ','
            << covey::to_json(covey::track(tracking.problem, tracking.options)) << "]\n";
}
