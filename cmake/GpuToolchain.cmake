# Chooses the GPU back end and sets up its compiler. Leaves the choice in `sparsa_gpu`, and defines
# sparsa_add_kernels(target sources...), which compiles the sources for the GPU into the target.

set(SPARSA_GPU auto CACHE STRING "GPU back end: auto, cuda, hip or none")
set(SPARSA_CUDA_ARCHITECTURES "" CACHE STRING
    "CUDA architectures, such as 80;90. Empty: this machine's GPU, or any from 80 on without one")
set(SPARSA_HIP_ARCHITECTURES "gfx90a;gfx1030" CACHE STRING "AMD architectures")

set(oldest_cuda 12)  # The first with C++20.

if(SPARSA_GPU MATCHES "^(auto|hip)$")
  find_program(SPARSA_HIPCC hipcc HINTS ENV ROCM_PATH ENV HIP_PATH /opt/rocm PATH_SUFFIXES bin)
  file(REAL_PATH "${SPARSA_HIPCC}" rocm)
  cmake_path(GET rocm PARENT_PATH rocm)
  cmake_path(GET rocm PARENT_PATH rocm)
  find_path(SPARSA_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp HINTS ${rocm}/include)
  mark_as_advanced(SPARSA_HIPCC SPARSA_ROCPRIM_INCLUDE_DIR)
endif()

set(sparsa_gpu ${SPARSA_GPU})
if(sparsa_gpu STREQUAL auto)
  set(sparsa_gpu none)
  if(SPARSA_HIPCC AND SPARSA_ROCPRIM_INCLUDE_DIR)
    set(sparsa_gpu hip)
  endif()

  # NVIDIA's installer does not put nvcc on the PATH; FindCUDAToolkit knows where it is.
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_VERSION VERSION_LESS oldest_cuda)
    message(WARNING "CUDA ${CUDAToolkit_VERSION} is too old: sparsa needs ${oldest_cuda} or later, "
                    "and is built without support for NVIDIA GPUs.")
  elseif(CUDAToolkit_NVCC_EXECUTABLE)
    set(sparsa_gpu cuda)
  endif()
endif()
message(STATUS "sparsa GPU back end: ${sparsa_gpu}")

if(sparsa_gpu STREQUAL cuda)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
elseif(sparsa_gpu STREQUAL hip)
  include(${CMAKE_CURRENT_LIST_DIR}/Hip.cmake)
elseif(NOT sparsa_gpu STREQUAL none)
  message(FATAL_ERROR "SPARSA_GPU is '${SPARSA_GPU}'; it must be auto, cuda, hip or none")
endif()
