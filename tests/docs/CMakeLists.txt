find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME docs.cpp WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
         COMMAND ${CMAKE_COMMAND} -E env SPARSA_LIBRARY=$<TARGET_FILE:sparsa>
                 "SPARSA_COMPILE=${CMAKE_CXX_COMPILER} -isystem ${EIGEN3_INCLUDE_DIR}"
                 ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider test_cpp.py)

add_program_test(docs.commands sparsa_cli test_commands.py -k "not gpu and not mpirun")
add_program_test(docs.commands_on_gpu sparsa_cli test_commands.py -k "gpu and not mpirun")
if(SPARSA_BUILD_PYTHON)
  add_python_test(docs.python ${Python3_EXECUTABLE} test_python.py -k "not pytorch")
  add_python_test(docs.pytorch ${Python3_EXECUTABLE} test_python.py -k pytorch)
endif()
