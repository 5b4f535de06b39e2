find_package(Catch2 3 CONFIG REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
include(Catch)

add_library(covey_test_support STATIC support.cpp)
target_include_directories(covey_test_support PUBLIC .)
target_compile_definitions(covey_test_support PUBLIC COVEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(covey_test_support PUBLIC -O1)
target_link_libraries(covey_test_support PUBLIC covey covey_jobs highs::highs
                      Parquet::parquet_shared Catch2::Catch2WithMain)

# One program for each folder, so that a change to one product rebuilds only its own tests.
add_custom_target(covey_tests)
foreach(folder base formats page risk solve track charge fuzz)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE covey_test_support)
  add_dependencies(covey_tests ${folder}_tests)
  catch_discover_tests(${folder}_tests)
endforeach()

# These run the program as a user would. Those on public data are skipped without it.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py */test_*.py)
if(NOT TARGET covey_mpi)
  list(FILTER scripts EXCLUDE REGEX "/test_mpi[a-z_]*.py$")
endif()
if(NOT COVEY_BUILD_PYTHON)
  list(FILTER scripts EXCLUDE REGEX "/test_(install|python_[a-z_]+).py$")
endif()
set(environment COVEY=$<TARGET_FILE:covey_cli> COVEY_BUILD=${PROJECT_BINARY_DIR}
                PYTHONPATH=${PROJECT_BINARY_DIR}/python)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -rs ${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST 100
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
