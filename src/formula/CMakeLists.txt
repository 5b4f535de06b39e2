covey_library(formula
  SOURCES expressions.cpp parser.cpp program.cpp
  LINKS PUBLIC covey_core)
