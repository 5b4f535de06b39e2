covey_library(tracking
  SOURCES block.cpp block_watch.cpp costs.cpp curvature.cpp curves.cpp flows.cpp loops.cpp
    mixer.cpp optimum.cpp people.cpp polytope.cpp problem.cpp regret_bound.cpp response.cpp sets.cpp
    settings.cpp simulation.cpp symbols.cpp
  LINKS PUBLIC covey_formula covey_learn covey_scenario PRIVATE Eigen3::Eigen)
