# In a project of your own, start with find_package(covey REQUIRED COMPONENTS device).
add_executable(covey-udp-agent udp_agent.cpp)
target_link_libraries(covey-udp-agent PRIVATE covey::device)
