find_package(Catch2 3 CONFIG REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
include(Catch)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(covey_tests ${sources} support.cpp)
target_compile_definitions(covey_tests PRIVATE COVEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(covey_tests PRIVATE -O1)
target_link_libraries(covey_tests PRIVATE covey covey_io covey_report highs::highs
                      Parquet::parquet_shared Catch2::Catch2WithMain)
catch_discover_tests(covey_tests)

# These run the program as a user would. Those on public data are skipped without it.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
if(NOT COVEY_BUILD_PYTHON)
  list(FILTER scripts EXCLUDE REGEX "/test_(python.*|install)\\.py$")
endif()
set(environment COVEY=$<TARGET_FILE:covey_cli> COVEY_BUILD=${PROJECT_BINARY_DIR}
                PYTHONPATH=${PROJECT_BINARY_DIR}/python)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -rs tests/${name}.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST 100
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
