cmake_minimum_required(VERSION 3.22)
project(sparsa VERSION 0.1.0 DESCRIPTION "Sparse linear algebra for GPUs and CPUs" LANGUAGES CXX)

option(SPARSA_BUILD_TESTS "Build the tests" OFF)
option(SPARSA_BUILD_BENCH "Build the benchmarks" OFF)
option(SPARSA_INSTALL "Add sparsa to what `cmake --install` installs" ${PROJECT_IS_TOP_LEVEL})
option(SPARSA_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>"
                    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${SPARSA_WERROR}>>:-Werror>")

include(GNUInstallDirs)
include(cmake/GpuToolchain.cmake)

add_subdirectory(src)
if(SPARSA_INSTALL)
  include(cmake/Install.cmake)
endif()

if(SPARSA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

if(SPARSA_BUILD_BENCH)
  add_subdirectory(bench)
endif()
