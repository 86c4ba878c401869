#include "core/multiply.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/by_rows.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "core/prepared/snapshot.hpp"
#include "core/strides.hpp"
#include "cpu/multiply/multiply.hpp"
#include "gpu/multiply/multiply.hpp"
#include "portable/elementwise.hpp"

namespace sparsa::detail {
namespace {

template <class T>
DenseView<T> columns_of(DenseView<T> a, std::int64_t first, std::int64_t count) {
  return {unchecked, a.rows(), count, &a(0, first), a.row_stride(), a.col_stride(), a.device()};
}

template <class Backend, Value T, Index I>
Product<Native<Backend, T>, I> product_on(Backend backend, T alpha, const BlockRows<T, I>& a,
                                          DenseView<const T> x, T beta, DenseView<T> y) {
  return {native(backend, a),
          strided(backend, x),
          strided(backend, y),
          y.cols(),
          native(backend, alpha),
          native(backend, beta),
          static_cast<std::int32_t>(x.row_stride() * sizeof(T))};
}

template <Value T, Index I>
void run(const std::function<void()>& earlier, T alpha, const ByRows<T, I>& a, DenseView<const T> x,
         T beta, DenseView<T> y, const Direction<T, I>* prepared = nullptr) {
  dispatch(y.device(), [&](auto backend) {
    const auto product = product_on(backend, alpha, a.matrix, x, beta, y);
    if (prepared != nullptr && product.columns == 1 && prepared->layout(backend) != nullptr) {
      if (earlier) earlier();
      return prepared->layout(backend)->multiply(backend, product);
    }
    if constexpr (std::same_as<decltype(backend), gpu::Backend>) {
      if (earlier) return gpu::multiply_after(earlier, backend, product, a.analysis);
    }
    if (earlier) earlier();
    multiply(backend, product, a.analysis);
  });
}

/// On the CPU, for storage by columns. Borrowed arrays would have to be sorted at every call, and a
/// lone thread scatters real terms faster than it reads their values out of order.
template <class View>
bool pays_to_scatter(const View& a, std::int64_t columns) {
  if constexpr (requires { View::layout; }) {
    constexpr bool real_scalars =
        RealValue<typename View::value_type> && !requires { a.block_shape(); };
    return View::layout == Layout::col_major &&
           (a.analysis() == nullptr || (real_scalars && columns == 1 && cpu_threads() == 1));
  } else {
    return false;
  }
}

/// Each entry of A reads a whole row of X, which is much faster where that row is contiguous. The
/// copy pays once the product is large and reads a row at least once on average.
template <Value T, Index I>
bool pays_to_pack(const BlockRows<T, I>& a, DenseView<const T> x) {
  constexpr double least_elements_read = 1 << 20;
  const auto rows_read = static_cast<double>(a.nnz) * a.shape.cols;
  return x.cols() > 1 && x.col_stride() != 1 && rows_read >= static_cast<double>(x.rows()) &&
         rows_read * static_cast<double>(x.cols()) >= least_elements_read;
}

/// Copies a few columns of X at a time to row-major order, and multiplies by those.
template <Value T, Index I>
void run_on_panels(std::function<void()> earlier, T alpha, const ByRows<T, I>& a,
                   DenseView<const T> x, T beta, DenseView<T> y) {
  constexpr std::int64_t unit = 256 / sizeof(T);
  constexpr std::int64_t worthwhile_elements = (std::int64_t{16} << 20) / sizeof(T);
  const std::int64_t width =
      std::min(x.cols(), round_up(ceil_div(worthwhile_elements, x.rows()), unit));
  Buffer<T> storage = allocate_dense<T>(x.rows(), width, y.device());
  for (std::int64_t first = 0; first < x.cols(); first += width) {
    const std::int64_t count = std::min(width, x.cols() - first);
    const DenseView<T> panel(unchecked, x.rows(), count, storage.data(), count, 1, y.device());
    dispatch(y.device(),
             [&](auto backend) { portable::copy(backend, columns_of(x, first, count), panel); });
    run<T>(std::exchange(earlier, {}), alpha, a, panel, beta, columns_of(y, first, count));
  }
}

}  // namespace

Extent product_extent(Extent left, Extent right) {
  if (left.cols != right.rows) {
    throw InvalidArgument(fmt::format("cannot multiply a {} matrix by a {} matrix",
                                      describe_shape(left.rows, left.cols),
                                      describe_shape(right.rows, right.cols)));
  }
  return {left.rows, right.cols};
}

void check_output(Extent output, Extent product) {
  if (output.rows != product.rows || output.cols != product.cols) {
    throw InvalidArgument(fmt::format("the product is {}, but its output is {}",
                                      describe_shape(product.rows, product.cols),
                                      describe_shape(output.rows, output.cols)));
  }
}

template <Value T, Index I>
void multiply_after(const std::function<void()>& earlier, T alpha, const SparseOperand<T, I>& a,
                    DenseView<const T> x, T beta, DenseView<T> y) {
  check_output(extent(y), product_extent(extent(a), extent(x)));
  check_same_place(a.device(), x.device());
  check_same_place(a.device(), y.device());
  if (y.empty()) return;
  if (alpha == T() || std::visit([](const auto& view) { return view.nnz() == 0; }, a.stored)) {
    if (earlier) earlier();
    return dispatch(y.device(), [&](auto backend) { portable::scale(backend, y, beta); });
  }

  x = x.on(y.device());
  Dense<T> x_copy;
  if (may_overlap<T>(x, y)) {
    x_copy = Dense<T>(x, y.device(), Layout::row_major);
    x = x_copy.view();
  }
  const Direction<T, I>* const prepared = Snapshot<T, I>::direction_of(a);
  if (!y.device().is_gpu() && prepared == nullptr &&
      std::visit([&](const auto& view) { return pays_to_scatter(view, x.cols()); }, a.stored)) {
    const cpu::Backend host;
    if (earlier) earlier();
    portable::scale(host, y, beta);
    return add_transposed(
        host, product_on(host, alpha, by_rows(a.transpose(), Keep::no).matrix, x, beta, y));
  }

  ByRows<T, I> rows = prepared != nullptr ? prepared->rows : by_rows(a.on(y.device()), Keep::yes);
  rows.matrix.conjugated = a.conjugated;
  const bool rows_far_apart = std::abs(x.row_stride()) * sizeof(T) > INT32_MAX;
  if (rows_far_apart || pays_to_pack(rows.matrix, x))
    return run_on_panels(earlier, alpha, rows, x, beta, y);
  run(earlier, alpha, rows, x, beta, y, prepared);
}

template <Value T, Index I>
void multiply(T alpha, const SparseOperand<T, I>& a, DenseView<const T> x, T beta, DenseView<T> y) {
  multiply_after({}, alpha, a, x, beta, y);
}

#define SPARSA_INSTANTIATE(T, I)                                                            \
  template void multiply_after(const std::function<void()>&, T, const SparseOperand<T, I>&, \
                               DenseView<const T>, T, DenseView<T>);                        \
  template void multiply(T, const SparseOperand<T, I>&, DenseView<const T>, T, DenseView<T>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
