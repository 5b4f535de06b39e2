# The part that a device needs: it links neither HiGHS, Arrow, oneTBB nor MPI.
covey_library(track_core
  SOURCES
    algorithm/block.cpp
    algorithm/block_watch.cpp
    algorithm/costs.cpp
    algorithm/curvature.cpp
    algorithm/curves.cpp
    algorithm/flows.cpp
    algorithm/loops.cpp
    algorithm/mixer.cpp
    algorithm/optimum.cpp
    algorithm/people.cpp
    algorithm/polytope.cpp
    algorithm/problem.cpp
    algorithm/regret_bound.cpp
    algorithm/response.cpp
    algorithm/sets.cpp
    algorithm/settings.cpp
    algorithm/simulation.cpp
    algorithm/symbols.cpp
    learn/mlp.cpp
    learn/mlp_kernel.cpp
    learn/network.cpp
    learn/quadratic.cpp
    learn/votes.cpp
    state/identity.cpp
    state/state_envelope.cpp
    transport/fault_simulator.cpp
    transport/message_router.cpp
    transport/network_run.cpp
    transport/session.cpp
  LINKS PUBLIC covey_risk_core hwy::hwy PRIVATE Eigen3::Eigen)

covey_library(device
  SOURCES
    device/device.cpp
    device/wire.cpp
  LINKS PRIVATE covey_track_core)
target_include_directories(covey_device PUBLIC ${PROJECT_SOURCE_DIR}/include)

covey_library(track
  SOURCES
    regret_meter.cpp
    track.cpp
    tracker.cpp
    files/footprint.cpp
    files/history_file.cpp
    files/tracking_file.cpp
    files/user_settings.cpp
    report/page.cpp
    report/recorder.cpp
    report/summary.cpp
    report/tables.cpp
    state/checkpoint.cpp
  LINKS PUBLIC covey_track_core covey_risk)
