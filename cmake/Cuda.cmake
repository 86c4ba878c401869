# The back end for NVIDIA GPUs.

find_package(CUDAToolkit ${oldest_cuda} REQUIRED)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)

# CMake before 3.25.2 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # So that programs start on a machine with no driver.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")

# Plain numbers give machine code and PTX, so that the build also runs on every later GPU.
set(architectures ${SPARSA_CUDA_ARCHITECTURES})
if(NOT architectures AND CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
  string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
endif()

if(NOT architectures)
  # One pass of the compiler gives machine code for the H100 and PTX for the rest.
  set(architectures 80 90)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_80$<COMMA>code=[sm_90$<COMMA>compute_80]>")
elseif(architectures MATCHES "^[0-9;]+$")
  list(SORT architectures COMPARE NATURAL)
  set(CMAKE_CUDA_ARCHITECTURES ${architectures})
else()
  message(FATAL_ERROR "SPARSA_CUDA_ARCHITECTURES is '${architectures}'; it takes numbers, as 80;90")
endif()
list(JOIN architectures " " sparsa_gpu_architectures)

function(sparsa_add_kernels target)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  target_sources(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endfunction()
