# The part that a device needs.
covey_library(risk_core
  SOURCES
    certify/bounds.cpp
    certify/certificate.cpp
    certify/certified_group.cpp
    certify/combine.cpp
    certify/risk_split.cpp
    scenario/counts.cpp
    scenario/dependence.cpp
    scenario/evidence.cpp
    scenario/hull.cpp
    scenario/recheck.cpp
    scenario/reduce.cpp
    scenario/sampled.cpp
    scenario/validate.cpp
  LINKS PUBLIC covey_base)

covey_library(risk
  SOURCES
    certify.cpp
    samples.cpp
    files/agent_file.cpp
    files/sample_settings.cpp
    report/figures.cpp
    report/pages.cpp
    report/summary.cpp
  LINKS PUBLIC covey_risk_core covey_threads covey_formats covey_page)
