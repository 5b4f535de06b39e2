find_package(Catch2 3 CONFIG REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
include(Catch)

add_executable(covey_tests
  allocation_test.cpp batch_test.cpp certificate_test.cpp charging_test.cpp core_test.cpp
  coverage_test.cpp formula_test.cpp fuzz_test.cpp host_test.cpp learn_test.cpp
  model_file_test.cpp network_test.cpp polytope_test.cpp preference_test.cpp pricer_test.cpp
  report_test.cpp solve_test.cpp table_test.cpp tracking_test.cpp support.cpp)
target_compile_definitions(covey_tests PRIVATE COVEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(covey_tests PRIVATE -O1)
target_link_libraries(covey_tests PRIVATE covey covey_io covey_report highs::highs
                      Parquet::parquet_shared Catch2::Catch2WithMain)
catch_discover_tests(covey_tests)

# These run the program as a user would. Those on public data are skipped without it.
set(scripts
  test_certify test_charge test_devices test_files test_live test_manual test_public_data
  test_report test_restart test_solve test_track)
if(TARGET covey_mpi)
  list(APPEND scripts test_mpi)
endif()
if(COVEY_BUILD_PYTHON)
  list(APPEND scripts
    test_install test_python_charge test_python_docs test_python_fleets test_python_host
    test_python_modellers test_python_tracking)
endif()
set(environment COVEY=$<TARGET_FILE:covey_cli> COVEY_BUILD=${PROJECT_BINARY_DIR}
                PYTHONPATH=${PROJECT_BINARY_DIR}/python)
foreach(name ${scripts})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -rs tests/${name}.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST 100
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
