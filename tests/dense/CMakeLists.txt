# The tests that need a real compiler: a user's kernel, and code that must not compile.

add_library(sparsa_complex_test OBJECT complex_test.cpp)
target_link_libraries(sparsa_complex_test PRIVATE sparsa_test_support)
target_compile_definitions(sparsa_complex_test PRIVATE
  SPARSA_TEST_KERNELS=$<IF:$<STREQUAL:${sparsa_gpu},none>,false,true>)
target_compile_options(sparsa_complex_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
if(NOT sparsa_gpu STREQUAL none)
  sparsa_add_kernels(sparsa_complex_test complex_kernel.cu)
endif()
target_link_libraries(sparsa_tests PRIVATE sparsa_complex_test)

add_test(NAME Expression.MistakesAreExplainedByTheCompiler
         COMMAND ${CMAKE_COMMAND} -Dcompiler=${CMAKE_CXX_COMPILER}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cmake)
