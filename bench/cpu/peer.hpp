// The other CPU libraries, behind one interface.
#pragma once

#include <complex>
#include <functional>
#include <string>

#include <sparsa/blocked.hpp>
#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>
#include <sparsa/dense.hpp>

namespace sparsa::bench {

/// Runs an operation on operands that are already in the library's own form, and copies the result
/// to `copy` unless that is null. A sparse result is sorted. Empty where the library has no way.
template <class Result>
using Run = std::function<void(Result* copy)>;

/// The operands must outlive the runs. Dense ones are row-major.
template <Value T>
struct Peer {
  std::string name;
  Run<Csr<T>> (*product)(const Csr<T>& a, const Csr<T>& b);
  Run<Csr<T>> (*transpose)(const Csr<T>& a);
  Run<Csr<T>> (*from_triplets)(const Coo<T>& a);
  Run<Dense<T>> (*multiply)(const Csr<T>& a, const Dense<T>& x);
  Run<Dense<T>> (*multiply_blocks)(const Bsr<T>& a, const Dense<T>& x) = nullptr;
};

/// Each is there for `double` and `std::complex<double>`, if the library was found.
template <Value T>
Peer<T> mkl_peer();
template <Value T>
Peer<T> graphblas_peer();
template <Value T>
Peer<T> eigen_peer();

}  // namespace sparsa::bench
