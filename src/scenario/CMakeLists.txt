covey_library(scenario
  SOURCES counts.cpp dependence.cpp evidence.cpp hull.cpp recheck.cpp reduce.cpp sampled.cpp
    validate.cpp
  LINKS PUBLIC covey_formula covey_certify)
