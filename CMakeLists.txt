cmake_minimum_required(VERSION 3.25)
project(covey VERSION 0.1.0 LANGUAGES CXX)

set(can_test OFF)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Catch2 3 CONFIG QUIET)
  set(can_test ${Catch2_FOUND})
endif()
option(COVEY_BUILD_TESTS "Build the tests and benchmarks" ${can_test})
option(COVEY_BUILD_PYTHON "Build the Python module" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Without contraction a loop's vector body and its scalar tail round alike, so that results do not
# depend on how agents are split into tiles.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno
                    -fno-semantic-interposition)

include(cmake/targets.cmake)
add_subdirectory(src)
if(COVEY_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(COVEY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/devices)
endif()
