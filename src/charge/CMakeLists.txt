covey_library(charge
  SOURCES
    backtest.cpp
    baselines.cpp
    checks.cpp
    clock.cpp
    controller.cpp
    plan.cpp
    accounts/habits.cpp
    accounts/ready_by.cpp
    accounts/state.cpp
    files/drivers.cpp
    files/files.cpp
    files/headers.cpp
    files/numbered_hours.cpp
    files/series_file.cpp
    files/site_clock.cpp
    files/site_file.cpp
    files/stay_file.cpp
    files/table_file.cpp
    files/time_column.cpp
    files/zones.cpp
    report/backtest_report.cpp
    report/ocpp.cpp
    report/plan_report.cpp
    report/result_folder.cpp
    report/words.cpp
    schedule/fleet_model.cpp
    schedule/grid.cpp
    schedule/instance.cpp
    schedule/priority_list.cpp
    schedule/schedule.cpp
    schedule/series.cpp
  LINKS PUBLIC covey_solve)

# Gives a program or a module the time zones that covey was built with: see zone_data.cpp.
find_path(COVEY_ZONEINFO tzdata.zi PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES share/zoneinfo
          NO_DEFAULT_PATH)
add_library(covey_zone_data INTERFACE)
target_sources(covey_zone_data INTERFACE zone_data.cpp)
target_compile_definitions(covey_zone_data INTERFACE "COVEY_ZONEINFO=\"${COVEY_ZONEINFO}\"")
