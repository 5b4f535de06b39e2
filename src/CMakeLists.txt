find_package(Arrow CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED GLOBAL)
find_package(highs CONFIG REQUIRED GLOBAL)
find_package(hwy CONFIG REQUIRED GLOBAL)
find_package(nlohmann_json CONFIG REQUIRED GLOBAL)
find_package(Parquet CONFIG REQUIRED GLOBAL)
find_package(TBB CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED GLOBAL)
find_package(mimalloc CONFIG)
# Boost's headers may come without a CMake package.
find_path(COVEY_BOOST_INCLUDE_DIR boost/math/special_functions/beta.hpp REQUIRED)

foreach(folder core formula learn certify scenario tracking network device fleet runtime io report charging cli mpi)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

# What a program that uses covey links. It sees the public headers only.
add_library(covey INTERFACE)
add_library(covey::covey ALIAS covey)
target_include_directories(covey INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(covey INTERFACE cxx_std_20)
target_link_libraries(covey INTERFACE $<LINK_ONLY:covey_device> $<LINK_ONLY:covey_io> $<LINK_ONLY:covey_report>
                      $<LINK_ONLY:$<TARGET_NAME_IF_EXISTS:covey_charging>>)

if(NOT SKBUILD)
  covey_install_package()
endif()
