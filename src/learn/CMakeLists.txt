covey_library(learn
  SOURCES mlp.cpp mlp_kernel.cpp network.cpp quadratic.cpp votes.cpp
  LINKS PUBLIC covey_core hwy::hwy PRIVATE Eigen3::Eigen)
