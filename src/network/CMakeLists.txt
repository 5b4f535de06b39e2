covey_library(network
  SOURCES network_run.cpp post.cpp seal.cpp session.cpp weather.cpp
  LINKS PUBLIC covey_tracking)
