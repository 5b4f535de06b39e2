covey_library(core
  SOURCES archive.cpp exact_sum.cpp fail.cpp graph.cpp random.cpp table.cpp team.cpp text.cpp
  LINKS PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(covey_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(covey_core SYSTEM PUBLIC ${COVEY_BOOST_INCLUDE_DIR})
