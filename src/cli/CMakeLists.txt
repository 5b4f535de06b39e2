# What `covey`, `covey-mpi` and `python -m covey` share.
add_library(covey_commands STATIC flags.cpp live.cpp program.cpp terminal.cpp)
target_compile_definitions(covey_commands PRIVATE COVEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(covey_commands PUBLIC covey covey_jobs
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(covey_commands INTERFACE covey_lazy_parquet covey_zone_data)
# Sanitizers bring an allocator of their own.
if(mimalloc_FOUND AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  target_sources(covey_commands INTERFACE allocator.cpp)
  target_link_libraries(covey_commands INTERFACE mimalloc)
endif()

if(SKBUILD)  # A wheel's program is its module.
  return()
endif()
add_executable(covey_cli main.cpp)
covey_program(covey_cli)
set_target_properties(covey_cli PROPERTIES OUTPUT_NAME covey)
target_link_libraries(covey_cli PRIVATE covey_commands)
