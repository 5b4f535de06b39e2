# The part that a device needs.
covey_library(risk_core
  SOURCES
    certify/bounds.cpp
    certify/certificate.cpp
    certify/certified_group.cpp
    certify/combine.cpp
    certify/risk_split.cpp
    certify/share.cpp
    scenario/copies.cpp
    scenario/counts.cpp
    scenario/dependence.cpp
    scenario/evidence.cpp
    scenario/hull.cpp
    scenario/limit_costs.cpp
    scenario/profile.cpp
    scenario/recheck.cpp
    scenario/reduce.cpp
    scenario/sampled.cpp
    scenario/site.cpp
    scenario/states.cpp
    scenario/understood.cpp
    scenario/validate.cpp
  LINKS PUBLIC covey_base PRIVATE Eigen3::Eigen)

covey_library(risk
  SOURCES
    certify.cpp
    samples.cpp
    files/agent_file.cpp
    files/near_names.cpp
    files/sample_settings.cpp
    report/figures.cpp
    report/pages.cpp
    report/summary.cpp
    report/wording.cpp
  LINKS PUBLIC covey_risk_core covey_threads covey_formats covey_page)
