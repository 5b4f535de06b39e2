# Only this program links MPI, as merely loading it slows every start.
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  return()
endif()
add_executable(covey_mpi main.cpp mpi_link.cpp)
covey_program(covey_mpi)
set_target_properties(covey_mpi PROPERTIES OUTPUT_NAME covey-mpi)
target_link_libraries(covey_mpi PRIVATE covey_commands MPI::MPI_CXX)
