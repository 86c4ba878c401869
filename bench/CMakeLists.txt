# The benchmarks: the only code that links other sparse libraries.

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_library(sparsa_bench_support STATIC support/measure.cpp support/table.cpp)
target_include_directories(sparsa_bench_support PUBLIC .)
target_link_libraries(sparsa_bench_support PUBLIC sparsa::sparsa CLI11::CLI11 fmt::fmt)

add_executable(bench_sweep sweep/main.cpp sweep/operations.cpp)
target_link_libraries(bench_sweep PRIVATE sparsa_bench_support)

add_subdirectory(cpu)
if(sparsa_mpi)
  add_subdirectory(mpi)
endif()

if(sparsa_gpu STREQUAL cuda)
  add_library(sparsa_bench_cusparse STATIC support/difference.cu gpu/operands.cu)
  target_link_libraries(sparsa_bench_cusparse PUBLIC sparsa_bench_support CUDA::cusparse
                                                     CUDA::cudart_static)

  add_executable(bench_spgemm gpu/spgemm.cpp)
  target_link_libraries(bench_spgemm PRIVATE sparsa_bench_cusparse)

  add_executable(bench_copies gpu/copies.cpp)
  target_link_libraries(bench_copies PRIVATE sparsa_bench_support CUDA::cudart_static)

  add_executable(bench_dense gpu/dense.cpp)
  target_link_libraries(bench_dense PRIVATE sparsa_bench_cusparse)

  add_executable(bench_toolbox gpu/toolbox.cpp)
  target_link_libraries(bench_toolbox PRIVATE sparsa_bench_cusparse)
endif()
