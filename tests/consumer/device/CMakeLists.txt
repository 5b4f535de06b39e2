# The same for a device, which has no solver and no file readers.
cmake_minimum_required(VERSION 3.25)
project(robot LANGUAGES CXX)

find_package(covey 0.1 REQUIRED COMPONENTS device)
add_executable(robot main.cpp)
target_link_libraries(robot PRIVATE covey::device)
