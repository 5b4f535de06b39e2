covey_library(jobs
  SOURCES
    certify.cpp
    charge.cpp
    fleet_source.cpp
    message_file.cpp
    option.cpp
    progress.cpp
    quiet_highs.cpp
    request.cpp
    result_folder.cpp
    samples.cpp
    solve.cpp
    track.cpp
  LINKS PUBLIC covey_solve covey_track covey_charge)
