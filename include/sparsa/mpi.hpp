// sparsa::mpi: matrices that are spread by rows over the ranks of a communicator. Unless a function
// says otherwise, all ranks call it, in the same order and from one thread at a time.
#pragma once

#include <sparsa/mpi/communicator.hpp>
#include <sparsa/mpi/csr.hpp>
#include <sparsa/mpi/dense.hpp>
#include <sparsa/mpi/io.hpp>
#include <sparsa/mpi/multiply.hpp>
#include <sparsa/mpi/partition.hpp>
#include <sparsa/mpi/solvers.hpp>
#include <sparsa/mpi/spgemm.hpp>
