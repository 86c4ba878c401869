// One call of each main operation, on a set of operands whose every bit can be compared.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "io/scratch.hpp"

namespace sparsa::test {

/// Square, with mesh-like, scattered and long rows. A large one keeps several threads busy.
Csr<double> mixed_matrix(Device device, bool large);

struct Operands {
  /// Copies of the matrix, of which nothing is known yet.
  Operands(const Csr<double>& matrix, const Scratch& folder);

  /// The bytes of all matrices and vectors.
  std::string state() const;

  Device device;
  const Scratch& scratch;
  Csr<double> a;
  Csr<double> c;
  Coo<double> triplets;
  Bsr<double> blocks;
  Vector<double> x;
  Vector<double> y;
  Dense<double> wide_x;
  Dense<double> wide_y;
  Plan<Csr<double>> plan;
  Plan<Bsr<double>> block_plan;
  Prepared<double> prepared;
};

struct Operation {
  std::string name;
  /// Leaves its result in the operands.
  std::function<void(Operands&)> run;
  std::function<void(Operands&)> set_up = [](Operands&) {};
  /// It does not read the values of `c`, and a failure may leave some of them new.
  bool refills_c = false;
};

std::vector<Operation> conversions();
std::vector<Operation> sparse_products();
std::vector<Operation> plans();
std::vector<Operation> dense_products();
std::vector<Operation> toolbox();
std::vector<Operation> solvers();
std::vector<Operation> files();

}  // namespace sparsa::test
