add_library(sparsa_mpi_commands OBJECT main.cpp multiply.cpp ranks.cpp solve.cpp)
target_link_libraries(sparsa_mpi_commands PUBLIC sparsa_cli_support MPI::MPI_CXX)
# They only arrange calls, for eight pairs of types.
target_compile_options(sparsa_mpi_commands PRIVATE -O0)

add_executable(sparsa_mpi_cli)
target_link_libraries(sparsa_mpi_cli PRIVATE sparsa_mpi_commands sparsa_cli_support sparsa::mpi)
set_up_program(sparsa_mpi_cli sparsa-mpi)
