# Outside projects that use sparsa, in the two ways that CMake has. What compiles the library anew is
# in from_scratch.sh.

if(SPARSA_INSTALL)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  add_test(NAME package.install
           COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME package.remove COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix} installed)
  add_test(NAME package.find_package
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/installed installed
            --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_PREFIX_PATH=${prefix}
            -DWITH_MPI=${sparsa_mpi}
            --test-command square)
  set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(package.remove PROPERTIES FIXTURES_CLEANUP installed)
  set_tests_properties(package.find_package PROPERTIES FIXTURES_REQUIRED installed)
endif()

add_test(NAME package.add_subdirectory
  COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR}/embedded -B embedded
          -G ${CMAKE_GENERATOR} -DSPARSA_GPU=${sparsa_gpu} -DCMAKE_BUILD_TYPE=)

add_test(NAME package.missing_library
  COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B missing_library -G ${CMAKE_GENERATOR}
          -DSPARSA_GPU=none -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON)
set_tests_properties(package.missing_library PROPERTIES
                     PASS_REGULAR_EXPRESSION "apt-get install libhwy-dev")

# So that the linter sees it.
add_library(sparsa_package_user OBJECT EXCLUDE_FROM_ALL square.cpp)
target_link_libraries(sparsa_package_user PRIVATE sparsa::sparsa)
