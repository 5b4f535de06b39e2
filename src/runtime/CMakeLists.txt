covey_library(runtime
  SOURCES calls.cpp certify.cpp checkpoint.cpp crew.cpp crew_channel.cpp durable_file.cpp
    infeasible.cpp judge.cpp samples.cpp solve.cpp threads.cpp track.cpp tracker.cpp
  LINKS PUBLIC covey_network covey_fleet PRIVATE TBB::tbb)
