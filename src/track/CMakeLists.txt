# The part that a device needs: it links neither HiGHS, Arrow, oneTBB nor MPI.
covey_library(track_core
  SOURCES
    algorithm/costs.cpp
    algorithm/learned_curve.cpp
    algorithm/links.cpp
    algorithm/optimum.cpp
    algorithm/people.cpp
    algorithm/polytope.cpp
    algorithm/problem.cpp
    algorithm/sampled_set.cpp
    algorithm/sets.cpp
    algorithm/settings.cpp
    algorithm/simulation.cpp
    algorithm/symbols.cpp
    curves/closed_block.cpp
    curves/closed_form.cpp
    curves/coupling.cpp
    curves/curve_block.cpp
    curves/first_tree.cpp
    curves/guard.cpp
    curves/ledger.cpp
    curves/lending.cpp
    curves/local_solver.cpp
    curves/market.cpp
    curves/sizes.cpp
    curves/spanning_tree.cpp
    curves/terms.cpp
    curves/tree_slots.cpp
    gradient/curvature.cpp
    gradient/gradient_block.cpp
    gradient/loops.cpp
    gradient/mixer.cpp
    gradient/regret_bound.cpp
    gradient/response.cpp
    gradient/step_watch.cpp
    learn/belief.cpp
    learn/mlp.cpp
    learn/mlp_kernel.cpp
    learn/network.cpp
    learn/quadratic.cpp
    newton/active_set.cpp
    newton/compile.cpp
    newton/interior_point.cpp
    newton/ldl.cpp
    newton/measures.cpp
    newton/minimizer.cpp
    newton/quadratic_program.cpp
    newton/sensitivity.cpp
    state/identity.cpp
    state/state_envelope.cpp
    transport/fault_simulator.cpp
    transport/message_router.cpp
    transport/network_run.cpp
    transport/session.cpp
  LINKS PUBLIC covey_risk_core hwy::hwy PRIVATE Eigen3::Eigen)
# A choice between two values then becomes a vector instruction. No result changes.
target_compile_options(covey_track_core PRIVATE -fno-trapping-math)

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
