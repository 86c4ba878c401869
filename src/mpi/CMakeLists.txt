# sparsa::mpi, which stands on the public API. Of src/, it sees only the list of types.

require_package(libfmt-dev fmt)

add_library(sparsa_mpi_objects OBJECT
  alarm.cpp
  bands.cpp
  channels.cpp
  collectives.cpp
  csr.cpp
  dense.cpp
  exchange.cpp
  extension.cpp
  global_rows.cpp
  gpu_aware.cpp
  halo.cpp
  multiply.cpp
  numbering.cpp
  partial_rows.cpp
  partition.cpp
  plan.cpp
  prepared.cpp
  ranks.cpp
  read.cpp
  solvers.cpp
  spgemm.cpp
  structure.cpp
  text_output.cpp
  transfer.cpp
  triplets.cpp
  write.cpp)
target_include_directories(sparsa_mpi_objects PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ..)
target_link_libraries(sparsa_mpi_objects PUBLIC MPI::MPI_CXX PRIVATE fmt::fmt)
set_source_files_properties(gpu_aware.cpp PROPERTIES
  COMPILE_DEFINITIONS SPARSA_MPI_FOR_HIP=$<STREQUAL:${sparsa_gpu},hip>)
# These only arrange calls, and compile in half the time so.
set_source_files_properties(csr.cpp dense.cpp multiply.cpp partial_rows.cpp plan.cpp prepared.cpp
                            solvers.cpp spgemm.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_library(sparsa_mpi SHARED)
add_library(sparsa::mpi ALIAS sparsa_mpi)
target_link_libraries(sparsa_mpi PUBLIC sparsa MPI::MPI_CXX PRIVATE sparsa_mpi_objects)
target_link_options(sparsa_mpi PRIVATE LINKER:--no-undefined)
set_target_properties(sparsa_mpi PROPERTIES
  EXPORT_NAME mpi
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH $ORIGIN)
