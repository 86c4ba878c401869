cmake_minimum_required(VERSION 3.22)
project(installed LANGUAGES CXX)

find_package(sparsa 0.1 REQUIRED)

add_executable(square ../square.cpp)
target_link_libraries(square PRIVATE sparsa::sparsa)

if(WITH_MPI)
  find_package(sparsa 0.1 REQUIRED COMPONENTS mpi)
  add_executable(poisson ../../../examples/mpi.cpp)
  target_link_libraries(poisson PRIVATE sparsa::mpi)
endif()
