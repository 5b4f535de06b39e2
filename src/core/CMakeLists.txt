covey_library(core
  SOURCES fail.cpp graph.cpp random.cpp table.cpp
  LINKS PUBLIC fmt::fmt)
target_include_directories(covey_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(covey_core SYSTEM PUBLIC ${COVEY_BOOST_INCLUDE_DIR})
