find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# These only pass values on, and so are compiled quickly.
set(thin bindings/certify.cpp bindings/charge.cpp bindings/fleets.cpp bindings/live.cpp
         bindings/module.cpp bindings/pickle.cpp bindings/request.cpp bindings/solve.cpp
         bindings/solver.cpp bindings/tracking.cpp)
set_source_files_properties(${thin} PROPERTIES COMPILE_OPTIONS -O1)
nanobind_add_module(covey_python NB_DOMAIN covey NB_SUPPRESS_WARNINGS NOMINSIZE ${thin}
  bindings/agents.cpp bindings/convert.cpp bindings/describe.cpp bindings/host.cpp
  bindings/models.cpp bindings/parquet.cpp bindings/tables.cpp)
target_compile_options(nanobind-static PRIVATE -w)
set(package ${CMAKE_CURRENT_BINARY_DIR}/covey)
set_target_properties(covey_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(covey_python PRIVATE COVEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(covey_python PRIVATE covey covey_jobs)
target_link_libraries(covey_python PRIVATE covey_zone_data $<LINK_ONLY:covey_commands>)
target_link_options(covey_python PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map)
if(TARGET mimalloc AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  target_sources(covey_python PRIVATE bindings/allocator.cpp)
  target_link_libraries(covey_python PRIVATE mimalloc -static-libstdc++)
endif()

# With this folder on PYTHONPATH, `import covey` has the sources as they are edited.
file(GLOB sources CONFIGURE_DEPENDS covey/*.py covey/*.pyi covey/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# Type checkers and editors learn the commands' keywords from stubs, which the tables give. The
# module of a sanitizer's build loads only with that sanitizer's library.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  set_property(TARGET covey_python APPEND PROPERTY LINK_DEPENDS ${sources})
  add_custom_command(TARGET covey_python POST_BUILD VERBATIM
    COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package})
endif()

set(site lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
if(SKBUILD)
  set(site .)
endif()
add_dependencies(covey_installed covey_python)
covey_find_libraries(covey_python ../../..)
install(TARGETS covey_python LIBRARY DESTINATION ${site}/covey COMPONENT python)
install(FILES ${sources} DESTINATION ${site}/covey COMPONENT python)
install(DIRECTORY ${package} DESTINATION ${site} COMPONENT python FILES_MATCHING PATTERN "*.pyi"
        PATTERN _core.pyi EXCLUDE PATTERN __pycache__ EXCLUDE)
