# How covey's libraries and programs are declared, and so installed.
include(GNUInstallDirs)

# Builds all that `cmake --install` needs.
add_custom_target(covey_installed)

# covey_library(NAME SOURCES ... LINKS ...) makes covey_NAME, which is exported as covey::NAME.
function(covey_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;LINKS")
  add_library(covey_${name} STATIC ${given_SOURCES})
  add_library(covey::${name} ALIAS covey_${name})
  set_target_properties(covey_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY COVEY_LIBRARIES covey_${name})
  # Those who link the installed library do not need what was only headers.
  list(TRANSFORM given_LINKS REPLACE "^(Eigen3|nlohmann_json|tomlplusplus)::.*" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(covey_${name} ${given_LINKS})
  target_compile_features(covey_${name} PUBLIC cxx_std_20)
endfunction()

# covey_find_libraries(TARGET FOLDER...): the installed TARGET looks for shared libraries in these
# folders, given from its own, before those in which it was linked.
function(covey_find_libraries target)
  list(TRANSFORM ARGN PREPEND "$ORIGIN/" OUTPUT_VARIABLE folders)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${folders}" INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# covey_program(TARGET) installs an executable.
function(covey_program target)
  add_dependencies(covey_installed ${target})
  covey_find_libraries(${target} ../${CMAKE_INSTALL_LIBDIR})
  install(TARGETS ${target} RUNTIME COMPONENT programs)
endfunction()

# Installs the libraries declared so far, the public headers and the files for find_package(covey).
function(covey_install_package)
  get_property(libraries GLOBAL PROPERTY COVEY_LIBRARIES)
  add_dependencies(covey_installed ${libraries})
  foreach(library covey ${libraries})
    # Once installed, a library shows the public headers only.
    foreach(property INTERFACE_INCLUDE_DIRECTORIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
      get_property(folders TARGET ${library} PROPERTY ${property})
      list(TRANSFORM folders REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
      set_property(TARGET ${library} PROPERTY ${property} ${folders})
    endforeach()
  endforeach()
  install(TARGETS covey ${libraries} EXPORT covey ARCHIVE COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/covey TYPE INCLUDE COMPONENT development)

  include(CMakePackageConfigHelpers)
  set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/covey)
  write_basic_package_version_file(covey-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(EXPORT covey NAMESPACE covey:: FILE covey-targets.cmake DESTINATION ${folder}
          COMPONENT development)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/covey-config.cmake covey-config.cmake @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/covey-config.cmake
                ${CMAKE_CURRENT_BINARY_DIR}/covey-config-version.cmake
          DESTINATION ${folder} COMPONENT development)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC COMPONENT programs)
endfunction()
