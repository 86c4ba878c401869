find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Runs the pytest arguments that follow against the target `program`. Tests share the cores, so
# threads must not spin while they wait.
function(add_program_test name program)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${CMAKE_COMMAND} -E env SPARSA_PROGRAM=$<TARGET_FILE:${program}>
                   OMP_WAIT_POLICY=passive
                   ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${ARGN})
  # A run in which every test skipped has no "passed" in its summary.
  set_tests_properties(${name} PROPERTIES LABELS cli SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endfunction()

add_program_test(cli.commands sparsa_cli test_commands.py)
add_program_test(cli.files sparsa_cli test_files.py -k "not from_the_wild")
add_program_test(cli.files_from_the_wild sparsa_cli test_files.py -k from_the_wild)
add_program_test(cli.limits sparsa_cli test_limits.py)
add_program_test(cli.multiply sparsa_cli test_multiply.py -k "not real_matrices and not gpu")
add_program_test(cli.real_matrices sparsa_cli test_multiply.py -k "real_matrices and not gpu")
add_program_test(cli.multiply_on_gpu sparsa_cli test_multiply.py -k gpu)
add_program_test(cli.solvers sparsa_cli test_solvers.py -k "not real_matri and not gpu")
add_program_test(cli.solvers_on_real_matrices sparsa_cli test_solvers.py -k "real_matri and not gpu")
add_program_test(cli.solvers_on_gpu sparsa_cli test_solvers.py -k gpu)
add_program_test(cli.spy sparsa_cli test_spy.py)
add_program_test(example.solvers_on_files sparsa_cli test_solver_examples.py)
add_program_test(example.toolbox_on_files sparsa_cli test_toolbox_examples.py)
if(TARGET sparsa_emulated_cli)
  add_program_test(cli.multiply_on_emulator sparsa_emulated_cli test_multiply.py
                   -k "gpu and not real_matrices")
endif()
