# Generators, plain answers and comparisons. The program that links this chooses which sparsa it is.
add_library(sparsa_test_support STATIC compare.cpp generate.cpp reference.cpp typed.cpp)
target_include_directories(sparsa_test_support PUBLIC .. ${PROJECT_SOURCE_DIR}/include
                                               PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sparsa_test_support PUBLIC GTest::gmock)
target_compile_definitions(sparsa_test_support PUBLIC
  SPARSA_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared")
target_compile_options(sparsa_test_support PRIVATE -O1)
