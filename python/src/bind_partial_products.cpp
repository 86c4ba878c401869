// Parts of a product that is never held whole.

#include <sparsa/partial_products.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

Matrix masked_product(const Matrix& a, const Matrix& b, const Matrix& mask, bool outside) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(detail::PartialProducts<T, I>::masked(
        a.operand<T, I>(), b.operand<T, I>(), mask.operand<T, I>(),
        outside ? Masking::outside : Masking::within));
  });
}

Matrix top_k_product(const Matrix& a, const Matrix& b, std::int64_t k, double threshold) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(detail::PartialProducts<T, I>::top_k(a.operand<T, I>(), b.operand<T, I>(),
                                                              k, static_cast<Real<T>>(threshold)));
  });
}

/// Overwrites the values of `c`, which is CSR, with those of x * y.
void sample(const Array& x, const Array& y, const Matrix& c) {
  with_types(c, [&]<class T, class I> {
    detail::PartialProducts<T, I>::sample(1, x.to(c.device()).input<T>(),
                                          y.to(c.device()).input<T>(), 0, c.output<Csr<T, I>>());
  });
}

}  // namespace

void bind_partial_products(nb::module_& module) {
  module.def("masked_product", masked_product, WithoutGil());
  module.def("top_k_product", top_k_product, WithoutGil());
  module.def("sample", sample, WithoutGil());
}

}  // namespace sparsa::python
