covey_library(charge
  SOURCES
    backtest.cpp
    checks.cpp
    clock.cpp
    plan.cpp
    accounts/carry.cpp
    accounts/rule.cpp
    files/drivers.cpp
    files/files.cpp
    files/headers.cpp
    files/series_file.cpp
    files/site_clock.cpp
    files/table_file.cpp
    files/time_column.cpp
    files/zones.cpp
    report/backtest_report.cpp
    report/plan_report.cpp
    report/result_folder.cpp
    report/words.cpp
    schedule/dispatch.cpp
    schedule/flow.cpp
    schedule/schedule.cpp
    schedule/tariff.cpp
  LINKS PUBLIC covey_solve)

# Gives a program or a module the time zones that covey was built with: see zone_data.cpp.
find_path(COVEY_ZONEINFO tzdata.zi PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES share/zoneinfo
          NO_DEFAULT_PATH)
add_library(covey_zone_data INTERFACE)
target_sources(covey_zone_data INTERFACE zone_data.cpp)
target_compile_definitions(covey_zone_data INTERFACE "COVEY_ZONEINFO=\"${COVEY_ZONEINFO}\"")
