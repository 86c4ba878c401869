# Each example checks its own answer. Those that need a GPU exit with 77 where there is none.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)

function(sparsa_add_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE sparsa::sparsa ${ARGN})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

sparsa_add_example(eigen.cpp Eigen3::Eigen)
sparsa_add_example(ground_state.cpp)
sparsa_add_example(match_names.cpp)
sparsa_add_example(multigrid.cpp)
sparsa_add_example(pagerank.cpp)
sparsa_add_example(triangles.cpp)

if(sparsa_gpu STREQUAL cuda)
  sparsa_add_example(own_kernel.cu)
  if(TARGET CUDA::cusparse)
    sparsa_add_example(cusparse.cpp CUDA::cusparse)
  endif()
endif()
