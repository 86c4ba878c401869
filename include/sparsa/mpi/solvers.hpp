// sparsa's solvers on distributed operands. They run as they are, on each rank's elements.
#pragma once

#include <sparsa/mpi/multiply.hpp>
#include <sparsa/solvers.hpp>

namespace sparsa::mpi {

/// This rank's part of the preconditioner. A block ends where the rank's rows do.
template <Value T, Index I>
sparsa::Csr<T, I> block_jacobi(const Csr<T, I>& a, int block_size);

template <Value T, Index I>
sparsa::Csr<T, I> jacobi(const Csr<T, I>& a) {
  return block_jacobi(a, 1);
}

/// As sparsa::solve; a default-constructed x starts from zero. All ranks pass the same options, but
/// for a callback, which any of them may have. A preconditioner is a distributed matrix, or
/// anything that works on this rank's elements.
template <template <class, class> class Form, Value T, Index I>
SolveResult solve(SolveMethod method, const View<Form, T, I>& a, const Vector<T>& b, Vector<T>& x,
                  const SolveOptions<T>& options = {}) {
  if (x.row_parts() == Partition()) x = Vector<T>(a.col_parts(), a.device());
  detail::check_same_parts(a.row_parts(), b.row_parts(), "the rows of A and those of b");
  detail::check_same_parts(a.col_parts(), x.row_parts(), "the columns of A and the rows of x");
  if (method != SolveMethod::lsqr && a.rows() == a.cols()) {
    detail::check_same_parts(a.row_parts(), a.col_parts(), "the rows and columns of A");
  }
  return a.communicator().together(
      [&] { return sparsa::solve(method, as_operator(a), b.local(), x.local(), options); });
}

template <class Matrix, Value T>
SolveResult cg(const Matrix& a, const Vector<T>& b, Vector<T>& x,
               const SolveOptions<T>& options = {}) {
  return mpi::solve(SolveMethod::cg, a, b, x, options);
}

template <class Matrix, Value T>
SolveResult gmres(const Matrix& a, const Vector<T>& b, Vector<T>& x,
                  const SolveOptions<T>& options = {}) {
  return mpi::solve(SolveMethod::gmres, a, b, x, options);
}

template <class Matrix, Value T>
SolveResult bicgstab(const Matrix& a, const Vector<T>& b, Vector<T>& x,
                     const SolveOptions<T>& options = {}) {
  return mpi::solve(SolveMethod::bicgstab, a, b, x, options);
}

template <class Matrix, Value T>
SolveResult lsqr(const Matrix& a, const Vector<T>& b, Vector<T>& x,
                 const SolveOptions<T>& options = {}) {
  return mpi::solve(SolveMethod::lsqr, a, b, x, options);
}

/// As sparsa::lanczos. The result's `vectors` are this rank's rows of them.
template <template <class, class> class Form, Value T, Index I>
Eigenpairs<T> lanczos(const View<Form, T, I>& a, const EigenOptions<T>& options = {}) {
  detail::check_same_parts(a.row_parts(), a.col_parts(), "the rows and columns of A");
  return a.communicator().together([&] { return sparsa::lanczos(as_operator(a), options); });
}

}  // namespace sparsa::mpi
