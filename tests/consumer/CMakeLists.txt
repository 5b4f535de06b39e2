# A project of its own that uses an installed covey. tests/test_install.py builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(covey 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE covey::covey)
