// Products that run on another device than the one that holds their operands.

#include <sparsa/multiply.hpp>

#include <memory>
#include <optional>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "core/slabs.hpp"
#include "core/stored_pattern.hpp"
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

template <Value T, Index I>
bool share_arrays(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  const StoredPattern<I> x = stored_pattern(a);
  const StoredPattern<I> y = stored_pattern(b);
  return x.storage == y.storage && x.arrays[0].data() == y.arrays[0].data() &&
         x.arrays[1].data() == y.arrays[1].data() && stored_values(a) == stored_values(b);
}

/// Two factors in CSR on a given device. A matrix that is both is copied there once.
template <Value T, Index I>
class ResidentFactors {
 public:
  ResidentFactors(Device device, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) try
      : a_(bring_to(device, a)), b_(bring_second(a, b)), left_(a_.operand), right_(b_.operand) {
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(fmt::format("the factors themselves do not fit: {}", error.what()));
  }

  CsrView<const T, I> left() const { return left_.view(); }
  CsrView<const T, I> right() const { return right_.view(); }

 private:
  Resident<T, I> bring_second(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) const {
    if (share_arrays(a, b)) return {{a_.operand.stored, b.conjugated}, nullptr};
    if (share_arrays(a.transpose(), b)) {
      return {{a_.operand.transpose().stored, b.conjugated}, nullptr};
    }
    return bring_to(a_.operand.device(), b);
  }

  Resident<T, I> a_;
  Resident<T, I> b_;
  AsCsr<T, I> left_;
  AsCsr<T, I> right_;
};

/// Nothing if the product runs out of memory on a GPU and is wanted elsewhere.
template <Value T, Index I>
std::optional<Csr<T, I>> whole_product(const ResidentFactors<T, I>& factors, Device home) {
  const Device device = factors.left().device();
  try {
    return factors.left() * factors.right();
  } catch (const OutOfMemory&) {
    if (!device.is_gpu() || device == home) throw;
    return std::nullopt;
  }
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
Csr<T, I> multiply(Device device, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
                   const Progress& progress) {
  product_extent(extent(a), extent(b));
  const ResidentFactors<T, I> factors(device, a, b);
  std::optional<Csr<T, I>> c = whole_product(factors, a.device());
  if (!c) c = multiply_in_slabs(factors.left(), factors.right(), progress);
  c = std::move(*c).to(a.device());
  if (progress) progress(1);
  return std::move(*c);
}

#define SPARSA_INSTANTIATE(T, I)                                                              \
  template void multiply(Device, T, const SparseOperand<T, I>&, DenseView<const T>, T,        \
                         DenseView<T>);                                                       \
  template Csr<T, I> multiply(Device, const SparseOperand<T, I>&, const SparseOperand<T, I>&, \
                              const Progress&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
