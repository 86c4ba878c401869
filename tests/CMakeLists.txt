find_package(GTest REQUIRED)

add_executable(sparsa_tests
  core/buffer_test.cpp)
target_include_directories(sparsa_tests PRIVATE .)
target_link_libraries(sparsa_tests PRIVATE sparsa::sparsa GTest::gmock GTest::gtest_main)
# The tests are templates over eight pairs of types, and optimising them buys little.
target_compile_options(sparsa_tests PRIVATE -O0)

include(GoogleTest)
gtest_discover_tests(sparsa_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
