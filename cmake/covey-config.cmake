# find_package(covey) gives covey::covey, the whole library.
# find_package(covey COMPONENTS device) gives covey::device, and looks for fmt and Highway alone.
include(CMakeFindDependencyMacro)

foreach(_covey_component IN LISTS covey_FIND_COMPONENTS)
  if(_covey_component MATCHES "^(covey|device)$")
    set(covey_${_covey_component}_FOUND TRUE)
  elseif(covey_FIND_REQUIRED_${_covey_component})
    set(covey_FOUND FALSE)
    set(covey_NOT_FOUND_MESSAGE "There is no component ${_covey_component}. Choose covey or device.")
    return()
  endif()
endforeach()

find_dependency(fmt CONFIG)
find_dependency(hwy CONFIG)
if(NOT covey_FIND_COMPONENTS STREQUAL "device")
  find_dependency(highs CONFIG)
  find_dependency(Iconv)
  if("@Parquet_FOUND@")
    find_dependency(Arrow CONFIG)
    find_dependency(Parquet CONFIG)
  endif()
  find_dependency(TBB CONFIG)
  find_dependency(utf8proc CONFIG)
  find_dependency(ZLIB)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/covey-targets.cmake)
