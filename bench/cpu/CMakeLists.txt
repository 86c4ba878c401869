# bench_cpu, with each peer that is found. For MKL and GraphBLAS, point SPARSA_PEERS at the result of
#   micromamba create -p DIR -c conda-forge mkl-devel graphblas=9
set(SPARSA_PEERS "$ENV{SPARSA_PEERS}" CACHE PATH "A prefix that holds MKL and GraphBLAS")

find_package(OpenMP REQUIRED COMPONENTS CXX)
# That prefix has an OpenMP runtime of its own. All run on the compiler's, which sparsa's users get.
list(GET OpenMP_CXX_LIBRARIES 0 openmp)
file(REAL_PATH ${openmp} openmp)
cmake_path(GET openmp PARENT_PATH openmp_folder)

add_executable(bench_cpu main.cpp races.cpp)
target_link_libraries(bench_cpu PRIVATE sparsa_bench_support ${OpenMP_CXX_FLAGS})
target_compile_options(bench_cpu PRIVATE ${OpenMP_CXX_FLAGS})
set_target_properties(bench_cpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..
                                           BUILD_RPATH ${openmp_folder})

function(add_peer name source header)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${SPARSA_PEERS}/include
            PATH_SUFFIXES eigen3 mkl suitesparse)
  set(library "")
  if(ARGN)
    find_library(${name}_LIBRARY ${ARGN} HINTS ${SPARSA_PEERS}/lib)
    set(library ${${name}_LIBRARY})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR library MATCHES NOTFOUND)
    message(STATUS "The CPU benchmark runs without ${name}; see SPARSA_PEERS")
    target_compile_definitions(bench_cpu PRIVATE SPARSA_HAS_${name}=false)
    return()
  endif()
  # A library of its own, so that no other source sees the rest of that prefix's headers.
  add_library(sparsa_peer_${name} OBJECT ${source})
  target_include_directories(sparsa_peer_${name} SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  target_link_libraries(sparsa_peer_${name} PRIVATE sparsa_bench_support ${library})
  target_compile_options(sparsa_peer_${name} PRIVATE ${OpenMP_CXX_FLAGS})
  target_link_libraries(bench_cpu PRIVATE sparsa_peer_${name})
  target_compile_definitions(bench_cpu PRIVATE SPARSA_HAS_${name}=true)
endfunction()

add_peer(MKL mkl.cpp mkl_spblas.h mkl_rt)
add_peer(GRAPHBLAS graphblas.cpp GraphBLAS.h graphblas)
add_peer(EIGEN eigen.cpp Eigen/SparseCore)
if(TARGET sparsa_peer_EIGEN)
  # Eigen's vector instructions are chosen when it is compiled.
  target_compile_options(sparsa_peer_EIGEN PRIVATE -march=native -Wno-maybe-uninitialized)
endif()
