covey_library(runtime
  SOURCES certify.cpp evidence.cpp infeasible.cpp local_channel.cpp network_run.cpp samples.cpp
    solve.cpp threads.cpp track.cpp tracker.cpp
  LINKS PUBLIC covey_tracking covey_fleet PRIVATE TBB::tbb)
