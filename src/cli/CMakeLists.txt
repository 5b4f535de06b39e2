add_executable(covey_cli charge.cpp commands.cpp live.cpp main.cpp options.cpp progress.cpp)
covey_program(covey_cli)
set_target_properties(covey_cli PROPERTIES OUTPUT_NAME covey)
target_compile_definitions(covey_cli PRIVATE COVEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(covey_cli PRIVATE covey covey_io covey_report CLI11::CLI11 indicators::indicators
                      nlohmann_json::nlohmann_json)
# Sanitizers bring an allocator of their own.
if(mimalloc_FOUND AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  target_sources(covey_cli PRIVATE allocator.cpp)
  target_link_libraries(covey_cli PRIVATE mimalloc)
endif()
