# Chooses the GPU back end and sets up its compiler. Leaves the choice in `sparsa_gpu`.

set(SPARSA_GPU auto CACHE STRING "GPU back end: auto, cuda or none")
set(SPARSA_CUDA_ARCHITECTURES "" CACHE STRING
    "CUDA architectures, such as 80;90. Empty: this machine's GPU, or any from 80 on without one")

set(sparsa_gpu ${SPARSA_GPU})
if(sparsa_gpu STREQUAL auto)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(sparsa_gpu cuda)
  else()
    set(sparsa_gpu none)
  endif()
endif()
message(STATUS "sparsa GPU back end: ${sparsa_gpu}")

if(sparsa_gpu STREQUAL cuda)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)

  # CMake before 3.25.2 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # So that programs start on a machine with no driver.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")

  if(SPARSA_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${SPARSA_CUDA_ARCHITECTURES})
  elseif(CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
  else()
    # One pass of the compiler gives machine code for the H100 and PTX for the rest.
    add_compile_options(
      "$<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_80$<COMMA>code=[sm_90$<COMMA>compute_80]>")
  endif()
elseif(NOT sparsa_gpu STREQUAL none)
  message(FATAL_ERROR "SPARSA_GPU is '${SPARSA_GPU}'; it must be auto, cuda or none")
endif()
