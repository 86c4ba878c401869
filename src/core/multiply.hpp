// Products that accumulate in one output, of which either all write to it or none.
#pragma once

#include <functional>

#include <sparsa/multiply.hpp>

namespace sparsa::detail {

/// As `multiply`. Once it has all the memory that it needs, it runs `earlier` if there is one, and
/// only then reads or writes y.
template <Value T, Index I>
void multiply_after(const std::function<void()>& earlier, T alpha, const SparseOperand<T, I>& a,
                    DenseView<const T> x, T beta, DenseView<T> y);

}  // namespace sparsa::detail
