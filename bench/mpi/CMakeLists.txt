# bench_mpi, with PETSc if pkg-config finds it (Debian: libpetsc-real-dev).

add_executable(bench_mpi main.cpp)
target_link_libraries(bench_mpi PRIVATE sparsa_bench_support sparsa::mpi)
set_target_properties(bench_mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)

find_package(PkgConfig REQUIRED)
pkg_check_modules(petsc QUIET IMPORTED_TARGET PETSc)
target_compile_definitions(bench_mpi PRIVATE SPARSA_HAS_PETSC=$<BOOL:${petsc_FOUND}>)
if(petsc_FOUND)
  add_library(sparsa_peer_petsc OBJECT petsc.cpp)
  target_link_libraries(sparsa_peer_petsc PRIVATE sparsa_bench_support sparsa::mpi PkgConfig::petsc)
  target_link_libraries(bench_mpi PRIVATE sparsa_peer_petsc)
else()
  message(STATUS "The MPI benchmark runs without PETSc")
endif()
