covey_library(fleet
  SOURCES allocation.cpp ascent.cpp bidder.cpp central.cpp conflict.cpp coordinator.cpp diagram.cpp
    diagram_pricer.cpp highs.cpp highs_pricer.cpp inequalities.cpp lattice.cpp market.cpp master.cpp
    pricer.cpp repair.cpp rounding.cpp search.cpp simplex.cpp simplex_pricer.cpp swaps.cpp
    tightening.cpp
  LINKS PUBLIC covey_scenario PRIVATE highs::highs)
