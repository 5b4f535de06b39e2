covey_library(base
  SOURCES
    archive.cpp
    communicator.cpp
    durable_file.cpp
    exact_sum.cpp
    fail.cpp
    graph.cpp
    random.cpp
    squares.cpp
    table.cpp
    text.cpp
    formula/expressions.cpp
    formula/parser.cpp
    formula/program.cpp
  LINKS PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(covey_base PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(covey_base SYSTEM PUBLIC ${COVEY_BOOST_INCLUDE_DIR})

# Apart, as a device must not link oneTBB.
covey_library(threads SOURCES threads.cpp LINKS PUBLIC covey_base PRIVATE TBB::tbb)
# Without it, an operation that selects is not vectorized below AVX-512.
set_source_files_properties(formula/program.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
