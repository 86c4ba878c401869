// Distributed sparse x sparse products and sums. A rank is sent only the rows of B that its entries
// of A name.
#pragma once

#include <cstdint>
#include <memory>

#include <sparsa/mpi/csr.hpp>

namespace sparsa::mpi {
namespace detail {

template <Value T, Index I>
struct PlanState;

}  // namespace detail

/// Its rows are spread as A's, and its columns as B's. B is moved first if its rows are not where A
/// has its columns.
template <Value T, Index I>
Csr<T, I> multiply(const CsrView<T, I>& a, const CsrView<T, I>& b);

template <Value T, Index I>
Csr<T, I> operator*(const CsrView<T, I>& a, const CsrView<T, I>& b) {
  return multiply(a, b);
}

/// P^H * A * P.
template <Value T, Index I>
Csr<T, I> galerkin_product(const CsrView<T, I>& a, const CsrView<T, I>& p);

struct ProductWork {
  std::int64_t products = 0;  ///< The scalar multiplications in A * B.
  Partition balanced_rows;    ///< A partition of A's rows that shares them evenly.
};

template <Value T, Index I>
ProductWork product_work(const CsrView<T, I>& a, const CsrView<T, I>& b);

/// alpha * A + beta * B, which are spread alike.
template <Value T, Index I>
Csr<T, I> add(std::type_identity_t<T> alpha, const CsrView<T, I>& a, std::type_identity_t<T> beta,
              const CsrView<T, I>& b);

template <Value T, Index I>
Csr<T, I> operator+(const CsrView<T, I>& a, const CsrView<T, I>& b) {
  return add(1, a, 1, b);
}

template <Value T, Index I>
Csr<T, I> operator-(const CsrView<T, I>& a, const CsrView<T, I>& b) {
  return add(1, a, -1, b);
}

/// Made by `plan_product` or `plan_galerkin`, after which only values travel. It keeps no reference
/// to their operands, and takes any others with the same patterns, spread alike.
template <Value T, Index I = std::int32_t>
class Plan {
 public:
  /// A plan that refuses every call, until another is assigned to it.
  Plan() = default;
  Plan(const Csr<T, I>& a, const Csr<T, I>& b, bool galerkin);

  /// Overwrites the values of a C that this plan has made, and replaces any other. Throws
  /// InvalidArgument if an operand has another pattern.
  void multiply(const Csr<T, I>& a, const Csr<T, I>& b, Csr<T, I>& c) const;

  Csr<T, I> multiply(const Csr<T, I>& a, const Csr<T, I>& b) const {
    Csr<T, I> c;
    multiply(a, b, c);
    return c;
  }

 private:
  std::shared_ptr<detail::PlanState<T, I>> state_;
};

/// The rows of B have to be where A has its columns.
template <Value T, Index I>
Plan<T, I> plan_product(const Csr<T, I>& a, const Csr<T, I>& b) {
  return {a, b, false};
}

/// For `galerkin_product(A, P)`. The rows of P have to be where A has its rows and its columns.
template <Value T, Index I>
Plan<T, I> plan_galerkin(const Csr<T, I>& a, const Csr<T, I>& p) {
  return {a, p, true};
}

}  // namespace sparsa::mpi
