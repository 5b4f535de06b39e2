covey_library(certify
  SOURCES allocation.cpp bounds.cpp certificate.cpp combine.cpp party.cpp
  LINKS PUBLIC covey_core)
