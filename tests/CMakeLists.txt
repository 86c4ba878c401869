find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_subdirectory(support)

add_library(sparsa_test_cases OBJECT
  dense/conversion_test.cpp
  dense/eigen_test.cpp
  dense/expressions_test.cpp
  dense/operands_test.cpp
  dense/random_expressions_test.cpp
  dense/table.cpp
  dense/tour_test.cpp

  faults/allocations_test.cpp
  faults/failure.cpp
  faults/files_test.cpp
  faults/load_test.cpp
  faults/memory_test.cpp
  faults/operations.cpp

  io/read_test.cpp
  io/write_test.cpp

  multiply/blocks_test.cpp
  multiply/check_multiply.cpp
  multiply/contracts_test.cpp
  multiply/cpu_test.cpp
  multiply/prepared_test.cpp
  multiply/properties_test.cpp

  solvers/lanczos_test.cpp
  solvers/problems.cpp
  solvers/solve_test.cpp
  solvers/steps_test.cpp

  spgemm/add_test.cpp
  spgemm/blocks_test.cpp
  spgemm/check_product.cpp
  spgemm/contracts_test.cpp
  spgemm/cpu_test.cpp
  spgemm/plan_test.cpp
  spgemm/rows_test.cpp
  spgemm/slabs_test.cpp

  toolbox/partial_products_test.cpp
  toolbox/plain_loops.cpp
  toolbox/toolbox_test.cpp

  core/buffer_test.cpp
  core/builder_test.cpp
  core/convert_test.cpp
  core/device_test.cpp
  core/large_test.cpp
  core/norm_test.cpp
  core/owner_test.cpp
  core/view_test.cpp)
target_link_libraries(sparsa_test_cases PUBLIC sparsa_test_support GTest::gtest_main Eigen3::Eigen
                                               OpenMP::OpenMP_CXX hwy::hwy)
set_source_files_properties(faults/failure.cpp faults/load_test.cpp faults/memory_test.cpp
                            PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
# The tests are templates over eight pairs of types, and optimising them buys little.
target_compile_options(sparsa_test_cases PRIVATE -O0)

add_executable(sparsa_tests)
target_link_libraries(sparsa_tests PRIVATE sparsa_test_cases sparsa::sparsa)

if(sparsa_gpu STREQUAL cuda)
  target_sources(sparsa_tests PRIVATE multiply/graph_test.cpp)
  target_link_libraries(sparsa_tests PRIVATE CUDA::cudart_static)
  target_compile_options(sparsa_tests PRIVATE -O0)
endif()

include(GoogleTest)
set(on_gpu "*/gpu*:*AcrossDevices.*")
gtest_discover_tests(sparsa_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -${on_gpu}:Large*)
add_test(NAME large COMMAND sparsa_tests --gtest_filter=Large*:-*/gpu)
set_tests_properties(large PROPERTIES LABELS large RUN_SERIAL ON)

# One process for all, because each would take longer to start the GPU than to run its test.
add_test(NAME gpu COMMAND sparsa_tests --gtest_filter=${on_gpu})
set_tests_properties(gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "needs a GPU: ")

option(SPARSA_BUILD_EMULATOR "Also run the GPU tests on an emulator" ON)
if(SPARSA_BUILD_EMULATOR)
  add_subdirectory(emulator)
endif()
option(SPARSA_BUILD_SANITIZED "Also run the CPU tests under sanitizers" ON)
if(SPARSA_BUILD_SANITIZED)
  add_subdirectory(sanitized)
endif()
add_subdirectory(dense)

# Here only for the linter; fuzz/CMakeLists.txt builds them.
add_library(sparsa_fuzzers OBJECT EXCLUDE_FROM_ALL fuzz/matrix_market.cpp fuzz/numpy.cpp)
target_link_libraries(sparsa_fuzzers PRIVATE sparsa_internal)
target_include_directories(sparsa_fuzzers PRIVATE .)

if(SPARSA_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(SPARSA_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(SPARSA_BUILD_CLI)
  add_subdirectory(docs)
endif()
if(sparsa_mpi)
  add_subdirectory(mpi)
endif()
add_subdirectory(package)
