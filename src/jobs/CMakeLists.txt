covey_library(jobs
  SOURCES
    result_folder.cpp
  LINKS PUBLIC covey_solve covey_track covey_charge)
