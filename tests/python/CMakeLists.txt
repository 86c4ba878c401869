find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Runs the pytest arguments that follow in `interpreter`, against the package in the build tree.
function(add_python_test name interpreter)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${interpreter} -B -m pytest -q -rs -p no:cacheprovider ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
               HYPOTHESIS_STORAGE_DIRECTORY=${CMAKE_CURRENT_BINARY_DIR}/hypothesis)
  # A run in which every test skipped has no "passed" in its summary.
  set_tests_properties(${name} PROPERTIES LABELS python SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endfunction()

set(other_libraries test_libraries.py test_streams.py test_torch.py)
list(TRANSFORM other_libraries PREPEND --ignore= OUTPUT_VARIABLE numpy_alone)
add_python_test(python.on_cpu ${Python3_EXECUTABLE} ${numpy_alone} -k "not gpu and not real_matri")
add_python_test(python.real_matrices ${Python3_EXECUTABLE} test_real_matrices.py -k "not gpu")
add_python_test(python.on_gpu ${Python3_EXECUTABLE} ${numpy_alone} -k gpu)
add_python_test(python.other_libraries ${Python3_EXECUTABLE} ${other_libraries})
if(TARGET sparsa_emulated_python)
  add_python_test(python.on_emulator sparsa_emulated_python ${numpy_alone}
                  -k "gpu and not real_matri")
  # Python frees little at its end.
  set_property(TEST python.on_emulator APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endif()
