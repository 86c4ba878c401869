set(kernel_sources
  block_product/block_product.cu
  block_product/small_blocks.cu
  block_product/windows.cu

  convert/blocks.cu
  convert/sort_positions.cu
  convert/transpose.cu
  convert/triplets.cu

  dense/mark_rows.cu

  multiply/even_blocks.cu
  multiply/even_rows.cu
  multiply/large_blocks.cu
  multiply/matrix.cu
  multiply/multiply.cu
  multiply/row_survey.cu
  multiply/schedule.cu
  multiply/slices.cu
  multiply/slicing.cu
  multiply/vector.cu

  partial/masked.cu
  partial/sampled.cu
  partial/top_k/block_rows.cu
  partial/top_k/stored_rows.cu
  partial/top_k/swept_rows.cu
  partial/top_k/team_rows.cu
  partial/top_k/thread_rows.cu
  partial/top_k/top_k.cu

  primitives/merge.cu

  spgemm/digest.cu
  spgemm/lists.cu
  spgemm/masked_count.cu
  spgemm/masked_rows.cu
  spgemm/merged_rows.cu
  spgemm/narrow_product.cu
  spgemm/scattered_count.cu
  spgemm/scattered_rows.cu
  spgemm/schedule.cpp
  spgemm/sorted_count.cu
  spgemm/sorted_rows.cu
  spgemm/spgemm.cpp
  spgemm/spilled_rows.cu
  spgemm/survey.cu
  spgemm/tally.cu

  vector_steps/vector_steps.cu

  ${portable_sources})

set(runtime_sources
  runtime/devices.cpp
  runtime/launch.cpp
  runtime/memory.cpp
  runtime/streams.cpp)

list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[a-z]")

if(sparsa_gpu STREQUAL none)
  add_library(sparsa_gpu OBJECT runtime/absent.cpp)
else()
  add_library(sparsa_gpu OBJECT ${runtime_sources})
  sparsa_add_kernels(sparsa_gpu ${kernel_sources} runtime/algorithms.cu)
  target_compile_definitions(sparsa_gpu PRIVATE SPARSA_GPU_PASS)
  set_source_files_properties(runtime/devices.cpp PROPERTIES
    COMPILE_DEFINITIONS SPARSA_GPU_ARCHITECTURES="${sparsa_gpu_architectures}")
endif()
target_link_libraries(sparsa_gpu PRIVATE sparsa_internal)
set_target_properties(sparsa_gpu PROPERTIES KERNEL_SOURCES "${kernel_sources}")
