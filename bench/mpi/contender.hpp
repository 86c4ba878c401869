// One library's way to do an operation, behind one interface.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <sparsa/mpi.hpp>

namespace sparsa::bench {

enum class Operation : std::uint8_t { vector_product, product, galerkin_product };

struct Task {
  Operation operation;
  bool is_planned;  ///< Whether the set-up is off the clock.
  const mpi::Csr<double>& a;
  const mpi::Csr<double>& b;
  const mpi::Vector<double>& x;  ///< For A, or else for a sparse result.
};

struct Contender {
  std::function<void()> run;
  /// After a run, this rank's part of the result, or of a sparse result times x.
  std::function<std::vector<double>()> answer;
};

/// A storage format or an algorithm, whose operands are made only when its turn comes.
struct Method {
  std::string name;
  std::function<Contender()> set_up;
};

/// On the same rows as sparsa's.
std::vector<Method> petsc_methods(const Task& task);

}  // namespace sparsa::bench
