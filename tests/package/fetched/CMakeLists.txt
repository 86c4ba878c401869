cmake_minimum_required(VERSION 3.22)
project(fetched LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(sparsa GIT_REPOSITORY ${SPARSA_URL} GIT_TAG ${SPARSA_COMMIT})
FetchContent_MakeAvailable(sparsa)

add_executable(square ../square.cpp)
target_link_libraries(square PRIVATE sparsa::sparsa)
