// Products that run on another device than the one that holds their operands.

#include <sparsa/multiply.hpp>

#include <memory>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "portable/elementwise.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I, Layout L>
Compressed<T, I, L> copy_to(Device device, CompressedView<const T, I, L> a) {
  return {a, device};
}

template <Value T, Index I, Layout L>
Blocked<T, I, L> copy_to(Device device, BlockedView<const T, I, L> a) {
  return {a, device};
}

template <Value T, Index I>
Coo<T, I> copy_to(Device device, CooView<const T, I> a) {
  return {a, device};
}

/// An operand on a given device, with the copy that it took to get there.
template <Value T, Index I>
struct Resident {
  SparseOperand<T, I> operand;
  std::shared_ptr<const void> copy;
};

template <Value T, Index I>
Resident<T, I> bring_to(Device device, const SparseOperand<T, I>& a) {
  if (a.device() == device) return {a.on(device), nullptr};
  const auto bring = [&](auto view) -> Resident<T, I> {
    const auto copy =
        std::make_shared<const decltype(copy_to(device, view))>(copy_to(device, view));
    return {{copy->view(), a.conjugated}, copy};
  };
  return std::visit(bring, a.stored);
}

}  // namespace

template <Value T, Index I>
void multiply(Device device, T alpha, const SparseOperand<T, I>& a, DenseView<const T> x, T beta,
              DenseView<T> y) {
  if (y.device() == device) device = y.device();  // Work runs on the output's stream.
  const Resident<T, I> matrix = bring_to(device, a);
  Dense<T> x_copy;
  if (x.device() != device) {
    x_copy = Dense<T>(x, device);
    x = x_copy.view();
  }
  if (y.device() == device) return multiply(alpha, matrix.operand, x, beta, y);

  Dense<T> result = beta == T() ? Dense<T>::uninitialized(y.rows(), y.cols(), device, y.layout())
                                : Dense<T>(y, device);
  multiply(alpha, matrix.operand, x, beta, result.view());
  const Dense<T> returned = result.to(y.device());
  dispatch(y.device(), [&](auto backend) { portable::copy(backend, returned.view(), y); });
}

template <Value T, Index I>
Csr<T, I> multiply(Device device, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  product_extent(extent(a), extent(b));
  return multiply(bring_to(device, a).operand, bring_to(device, b).operand).to(a.device());
}

#define SPARSA_INSTANTIATE(T, I)                                                       \
  template void multiply(Device, T, const SparseOperand<T, I>&, DenseView<const T>, T, \
                         DenseView<T>);                                                \
  template Csr<T, I> multiply(Device, const SparseOperand<T, I>&, const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
