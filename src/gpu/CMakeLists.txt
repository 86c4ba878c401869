set(kernel_sources
  convert/convert.cu

  multiply/large_blocks.cu
  multiply/matrix.cu
  multiply/multiply.cu
  multiply/schedule.cu
  multiply/vector.cu

  spgemm/lists.cu
  spgemm/masked_count.cu
  spgemm/masked_rows.cu
  spgemm/merged_rows.cu
  spgemm/scattered_count.cu
  spgemm/scattered_rows.cu
  spgemm/schedule.cpp
  spgemm/sorted_rows.cu
  spgemm/spgemm.cpp
  spgemm/spilled_rows.cu
  spgemm/survey.cu
  spgemm/words.cu

  ${portable_sources})

set(runtime_sources
  runtime/algorithms.cu
  runtime/devices.cpp
  runtime/launch.cpp
  runtime/memory.cpp
  runtime/streams.cpp)

list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[a-z]")

if(sparsa_gpu STREQUAL cuda)
  set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CUDA)
  add_library(sparsa_gpu OBJECT ${kernel_sources} ${runtime_sources})
  target_compile_definitions(sparsa_gpu PRIVATE SPARSA_GPU_PASS)
  target_link_libraries(sparsa_gpu PRIVATE CUDA::cudart_static)
else()
  add_library(sparsa_gpu OBJECT runtime/absent.cpp)
endif()
target_link_libraries(sparsa_gpu PRIVATE sparsa_internal)
set_target_properties(sparsa_gpu PROPERTIES KERNEL_SOURCES "${kernel_sources}")
