find_package(benchmark CONFIG REQUIRED)

add_executable(covey_kernels kernels.cpp)
target_link_libraries(covey_kernels PRIVATE covey_track_core benchmark::benchmark_main)

add_executable(covey_call call.cpp)
target_link_libraries(covey_call PRIVATE covey::covey)
