find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED GLOBAL)
find_package(highs CONFIG REQUIRED GLOBAL)
find_package(hwy CONFIG REQUIRED GLOBAL)
find_package(nlohmann_json CONFIG REQUIRED GLOBAL)
find_package(TBB CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED GLOBAL)
find_package(mimalloc CONFIG GLOBAL)
find_package(Parquet CONFIG QUIET GLOBAL)  # With Arrow.
# Boost's headers may come without a CMake package.
find_path(COVEY_BOOST_INCLUDE_DIR boost/math/special_functions/beta.hpp REQUIRED)

foreach(folder base formats page risk solve track charge jobs cli mpi)
  add_subdirectory(${folder})
endforeach()

# What a program that uses covey links. It sees the public headers only.
add_library(covey INTERFACE)
add_library(covey::covey ALIAS covey)
target_include_directories(covey INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(covey INTERFACE cxx_std_20)
foreach(part jobs device)
  target_link_libraries(covey INTERFACE $<LINK_ONLY:covey_${part}>)
endforeach()

if(NOT SKBUILD)
  covey_install_package()
endif()
