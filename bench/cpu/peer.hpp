// The other CPU libraries, behind one interface.
#pragma once

#include <complex>
#include <functional>
#include <string>

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

namespace sparsa::bench {

/// Runs an operation up to a sorted CSR result, from operands that are already in the library's own
/// form. Copies the result to `copy` unless that is null.
template <Value T>
using Run = std::function<void(Csr<T>* copy)>;

/// The operands must outlive the runs.
template <Value T>
struct Peer {
  std::string name;
  Run<T> (*product)(const Csr<T>& a, const Csr<T>& b);
  Run<T> (*transpose)(const Csr<T>& a);
  Run<T> (*from_triplets)(const Coo<T>& a);
};

/// Each is there for `double` and `std::complex<double>`, if the library was found.
template <Value T>
Peer<T> mkl_peer();
template <Value T>
Peer<T> graphblas_peer();
template <Value T>
Peer<T> eigen_peer();

}  // namespace sparsa::bench
