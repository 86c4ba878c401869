# Configuring this project fails if sparsa changes a setting of its parent's.
cmake_minimum_required(VERSION 3.22)
project(embedded LANGUAGES CXX)

add_subdirectory(../../.. sparsa)

add_executable(square ../square.cpp)
target_link_libraries(square PRIVATE sparsa::sparsa)

foreach(setting CMAKE_BUILD_TYPE CMAKE_CUDA_ARCHITECTURES CMAKE_CXX_STANDARD
                CMAKE_POSITION_INDEPENDENT_CODE SPARSA_BUILD_TESTS SPARSA_INSTALL)
  if(${setting})
    message(SEND_ERROR "sparsa has set ${setting} to ${${setting}}")
  endif()
endforeach()

get_target_property(own square COMPILE_OPTIONS)
get_target_property(inherited sparsa::sparsa INTERFACE_COMPILE_OPTIONS)
if(own OR inherited)
  message(SEND_ERROR "sparsa has passed on compiler options: ${own} ${inherited}")
endif()
