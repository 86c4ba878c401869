find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME docs.code WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
         COMMAND ${CMAKE_COMMAND} -E env SPARSA_LIBRARY=$<TARGET_FILE:sparsa>
                 "SPARSA_COMPILE=${CMAKE_CXX_COMPILER} -isystem ${EIGEN3_INCLUDE_DIR}"
                 ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider)
