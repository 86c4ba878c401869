# A project of its own, because libFuzzer needs Clang. It compiles only the parsers, whose symbols
# take the place of those in a finished libsparsa. `make fuzz` builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(sparsa_fuzzers LANGUAGES CXX)

find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_library(SPARSA_LIBRARY sparsa REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(CMAKE_CXX_STANDARD 20)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
# Constrained templates need the names that g++ 12 gives them; see cmake/Hip.cmake.
add_compile_options(${sanitizers} -O1 -gline-tables-only -fclang-abi-compat=15 -Wno-psabi)
add_link_options(${sanitizers})
add_compile_definitions(SPARSA_HAS_GPU=false _GLIBCXX_ASSERTIONS)
include_directories(${root}/include ${root}/src ${root}/tests)
link_libraries(${SPARSA_LIBRARY} FastFloat::fast_float fmt::fmt hwy::hwy gomp)

foreach(format matrix_market numpy)
  file(GLOB parser CONFIGURE_DEPENDS ${root}/src/io/${format}/*.cpp)
  list(FILTER parser EXCLUDE REGEX "/writer.cpp$")
  add_executable(fuzz_${format} ${format}.cpp ${parser})
endforeach()
