# Every rank runs the same cases, and a failure on any of them fails the run.

add_library(sparsa_mpi_test_cases OBJECT
  failures_test.cpp
  files_test.cpp
  main.cpp
  products_test.cpp
  solvers_test.cpp
  spread.cpp)
target_link_libraries(sparsa_mpi_test_cases PUBLIC sparsa_test_support MPI::MPI_CXX)
target_compile_options(sparsa_mpi_test_cases PRIVATE -O0)

add_executable(sparsa_mpi_tests)
target_link_libraries(sparsa_mpi_tests PRIVATE sparsa_mpi_test_cases sparsa::mpi)

# Lets Open MPI start more ranks than there are cores, even in a container, and keeps them off the
# network. Other MPIs ignore these.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
  OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMP_NUM_THREADS=1)

# What follows `command` is added to the environment. A hang ends at the timeout.
function(add_mpi_test name ranks command)
  add_test(NAME mpi.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${command})
  set_tests_properties(mpi.${name} PROPERTIES LABELS mpi TIMEOUT 600 PROCESSORS ${ranks}
                       SKIP_RETURN_CODE 77 ENVIRONMENT "${mpi_environment};${ARGN}")
endfunction()

set(cases $<TARGET_FILE:sparsa_mpi_tests> --gtest_filter)
foreach(ranks 1 2 3 7)
  add_mpi_test(cpu.${ranks} ${ranks} "${cases}=-*/gpu:RealMatrices.*:Large.*")
  add_mpi_test(real_matrices.${ranks} ${ranks} "${cases}=RealMatrices.*/cpu")
endforeach()
add_mpi_test(large 2 "${cases}=Large.*")
add_mpi_test(gpu 2 "${cases}=*/gpu")
set_tests_properties(mpi.large PROPERTIES LABELS "mpi;large" RUN_SERIAL ON)
set_tests_properties(mpi.gpu PROPERTIES LABELS "mpi;gpu")

add_executable(example_mpi ${PROJECT_SOURCE_DIR}/examples/mpi.cpp)
target_link_libraries(example_mpi PRIVATE sparsa::mpi)
add_mpi_test(example 3 $<TARGET_FILE:example_mpi>)

# Any MPI can read the emulator's memory, so both ways to send it run here. Open MPI leaks.
if(TARGET sparsa_emulated_mpi_tests)
  set(cases $<TARGET_FILE:sparsa_emulated_mpi_tests> --gtest_filter=*/gpu:-RealMatrices.*)
  add_mpi_test(emulator.staged 3 "${cases}" ASAN_OPTIONS=detect_leaks=0 SPARSA_MPI_GPU_AWARE=0)
  add_mpi_test(emulator.direct 2 "${cases}" ASAN_OPTIONS=detect_leaks=0 SPARSA_MPI_GPU_AWARE=1
               SPARSA_EMULATOR_LANES=64)
endif()

if(SPARSA_BUILD_CLI)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_program_test(mpi.program sparsa_cli ../cli/test_mpi.py -k "not gpu")
  add_program_test(mpi.program_on_gpu sparsa_cli ../cli/test_mpi.py -k gpu)
  add_program_test(mpi.manual sparsa_cli ../docs/test_commands.py -k mpirun)
  set_tests_properties(mpi.program mpi.program_on_gpu mpi.manual PROPERTIES LABELS mpi PROCESSORS 3
                       ENVIRONMENT "${mpi_environment};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()
