# The back end for AMD GPUs. CMake's own HIP language does not find Debian's ROCm, so the kernels go
# through hipcc, which every ROCm has. All else is built by the ordinary C++ compiler.

if(NOT SPARSA_HIPCC OR NOT SPARSA_ROCPRIM_INCLUDE_DIR)
  message(FATAL_ERROR "The HIP back end needs hipcc and rocPRIM. Install them, or set ROCM_PATH.")
endif()
find_path(SPARSA_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${rocm}/include REQUIRED)
find_library(SPARSA_HIP_LIBRARY amdhip64 HINTS ${rocm}/lib REQUIRED)
mark_as_advanced(SPARSA_HIP_INCLUDE_DIR SPARSA_HIP_LIBRARY)

list(TRANSFORM SPARSA_HIP_ARCHITECTURES REPLACE ":.*" "" OUTPUT_VARIABLE architectures)
list(JOIN architectures " " sparsa_gpu_architectures)

function(sparsa_add_kernels target)
  target_compile_definitions(${target} PRIVATE SPARSA_HIP __HIP_PLATFORM_AMD__)
  target_include_directories(${target} SYSTEM PRIVATE
                             ${SPARSA_HIP_INCLUDE_DIR} ${SPARSA_ROCPRIM_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE ${SPARSA_HIP_LIBRARY})

  list(TRANSFORM SPARSA_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE offload)
  # Clang from 18 and g++ from 14 put a template's constraints in its symbol. The two must agree.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
    set(symbols -fclang-abi-compat=15)
  endif()
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
    string(MAKE_C_IDENTIFIER ${name} object)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${object}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
      COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${CMAKE_CXX_COMPILER_LAUNCHER}
              ${SPARSA_HIPCC} -x hip ${offload} -std=c++20 -O3 -fPIC $<$<CONFIG:Release>:-DNDEBUG>
              "-D$<JOIN:${definitions},;-D>" "-I$<JOIN:${includes},;-I>"
              ${symbols} -Wno-pass-failed -MD -MF ${object}.d -c ${source} -o ${object}
      COMMENT "Building HIP object ${name}" COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()

  # An object library does not pass on objects that it did not compile, so its users list them.
  add_custom_target(${target}_kernels DEPENDS ${objects})
  add_dependencies(${target} ${target}_kernels)
  target_link_libraries(${target} INTERFACE ${objects})
endfunction()
