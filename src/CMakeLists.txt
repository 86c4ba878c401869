require_package(g++ OpenMP COMPONENTS CXX)
require_package(libfmt-dev fmt)
require_package(libhwy-dev hwy)
require_package(libfast-float-dev FastFloat)
require_package(libarchive-dev LibArchive 3.4)
require_package(zlib1g-dev ZLIB)

# Compiled once for each back end; see portable/target.hpp.
set(portable_sources
  portable/add.cpp
  portable/block_inverses.cpp
  portable/block_patterns.cpp
  portable/block_values.cpp
  portable/csr_order.cpp
  portable/dense_conversion.cpp
  portable/dense_reductions.cpp
  portable/elementwise.cpp
  portable/entries.cpp
  portable/grouping.cpp
  portable/partial.cpp
  portable/parts.cpp
  portable/toolbox/compose.cpp
  portable/toolbox/entrywise.cpp
  portable/toolbox/rowwise.cpp
  portable/toolbox/select.cpp
  portable/validate.cpp)
list(TRANSFORM portable_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# What every source of the library is compiled with.
add_library(sparsa_internal INTERFACE)
target_include_directories(sparsa_internal INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(sparsa_internal INTERFACE
  SPARSA_HAS_GPU=$<IF:$<STREQUAL:${sparsa_gpu},none>,false,true>)

add_library(sparsa_host OBJECT
  core/add.cpp
  core/as_csr.cpp
  core/blocks.cpp
  core/by_rows.cpp
  core/checks.cpp
  core/convert.cpp
  core/dense.cpp
  core/describe.cpp
  core/device.cpp
  core/expression/algebra.cpp
  core/expression/consume.cpp
  core/expression/evaluate.cpp
  core/expression/sparse_leaf.cpp
  core/expression/text.cpp
  core/linear_operator.cpp
  core/memory.cpp
  core/multiply.cpp
  core/norm.cpp
  core/offload.cpp
  core/partial_products.cpp
  core/parts.cpp
  core/preconditioners.cpp
  core/slabs.cpp
  core/spgemm.cpp
  core/vector_steps.cpp
  core/transfer.cpp

  core/plan/block_recipe.cpp
  core/plan/galerkin_recipe.cpp
  core/plan/known_pattern.cpp
  core/plan/plan.cpp
  core/plan/scalar_recipe.cpp
  core/prepared/snapshot.cpp

  core/toolbox/assembly.cpp
  core/toolbox/compose.cpp
  core/toolbox/entrywise.cpp
  core/toolbox/rowwise.cpp
  core/toolbox/select.cpp

  cpu/block_pool.cpp
  cpu/block_product/block_product.cpp
  cpu/block_product/loops.cpp
  cpu/convert/blocks.cpp
  cpu/convert/convert.cpp
  cpu/convert/distribution.cpp
  cpu/convert/positions.cpp
  cpu/convert/sort_rows.cpp
  cpu/multiply/add_transposed.cpp
  cpu/multiply/layout.cpp
  cpu/multiply/multiply.cpp
  cpu/multiply/slices.cpp
  cpu/multiply/slicing.cpp
  cpu/multiply/squares.cpp
  cpu/multiply/tiles.cpp
  cpu/multiply/vector.cpp
  cpu/partial/masked.cpp
  cpu/partial/sampled.cpp
  cpu/partial/top_k.cpp
  cpu/sort.cpp
  cpu/spgemm/row_masks.cpp
  cpu/spgemm/rows.cpp
  cpu/spgemm/schedule.cpp
  cpu/spgemm/spgemm.cpp
  cpu/spgemm/used_columns.cpp
  cpu/system.cpp
  cpu/system_memory.cpp
  cpu/tasks.cpp
  cpu/vector_steps.cpp

  ${portable_sources})
target_link_libraries(sparsa_host PRIVATE sparsa_internal OpenMP::OpenMP_CXX fmt::fmt hwy::hwy
                      FastFloat::fast_float LibArchive::LibArchive ZLIB::ZLIB)
# Without fused multiply-adds, every way to form a row of a product gives the same bits.
set_source_files_properties(cpu/spgemm/rows.cpp PROPERTIES COMPILE_OPTIONS
                            "-ffp-contract=off;-Wno-psabi")

# These spell out their vectors and their unrolling. -O3 would only add to them.
set_source_files_properties(
  cpu/multiply/slices.cpp cpu/multiply/squares.cpp cpu/multiply/tiles.cpp cpu/multiply/vector.cpp
  PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast;-Wno-psabi;-Wno-ignored-attributes")
set_source_files_properties(io/matrix_market/plain_lines.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)

add_subdirectory(gpu)
add_subdirectory(io)
add_subdirectory(solvers)

# Shared, so that a program which uses sparsa needs none of the libraries that sparsa uses.
add_library(sparsa SHARED)
add_library(sparsa::sparsa ALIAS sparsa)
target_link_libraries(sparsa PRIVATE sparsa_host sparsa_gpu)
target_link_options(sparsa PRIVATE LINKER:--no-undefined)
target_compile_features(sparsa PUBLIC cxx_std_20)
target_include_directories(sparsa PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(sparsa PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
