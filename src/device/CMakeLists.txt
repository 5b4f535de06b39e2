covey_library(device
  SOURCES device.cpp wire.cpp
  LINKS PRIVATE covey_network)
target_include_directories(covey_device PUBLIC ${PROJECT_SOURCE_DIR}/include)
