// Matrices that are analysed once, for many products with dense operands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
class Snapshot;

}  // namespace detail

/// A trivially copyable view of a Prepared matrix, or of its transpose.
template <Value T, Index I = std::int32_t>
class PreparedView : public detail::Conjugable<PreparedView<T, I>> {
 public:
  using value_type = T;
  using index_type = I;
  using Operand = detail::SparseOperand<T, I>;

  PreparedView(Unchecked, const Operand& snapshot) : operand_(snapshot) {}

  std::int64_t rows() const { return operand_.rows(); }
  std::int64_t cols() const { return operand_.cols(); }
  std::int64_t nnz() const {
    return std::visit([](const auto& a) { return a.nnz(); }, operand_.stored);
  }
  Device device() const { return operand_.device(); }

  PreparedView view() const { return *this; }
  PreparedView on(Device device) const { return {unchecked, operand_.on(device)}; }
  PreparedView transpose() const { return {unchecked, operand_.transpose()}; }

  /// This makes it an operand like any other. Products find the rest through its analysis.
  operator decltype(Operand::stored)() const { return operand_.stored; }

 private:
  Operand operand_;
};

/// Made by `prepare`. It holds a copy of the matrix, and the layouts that make its products fast.
/// Move-only; default-constructed and moved-from matrices are 0 x 0, on the CPU.
template <Value T, Index I = std::int32_t>
class Prepared : public detail::Conjugable<Prepared<T, I>> {
 public:
  using value_type = T;
  using index_type = I;

  Prepared();
  explicit Prepared(const detail::SparseOperand<T, I>& a);
  Prepared(Prepared&&) noexcept;
  Prepared& operator=(Prepared&&) noexcept;
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared();

  std::int64_t rows() const { return view().rows(); }
  std::int64_t cols() const { return view().cols(); }
  std::int64_t nnz() const { return view().nnz(); }
  Device device() const { return view().device(); }

  PreparedView<T, I> view() const;
  PreparedView<T, I> on(Device device) const { return view().on(device); }

  /// A free view. Its first product stores the transpose, which later ones use.
  PreparedView<T, I> transpose() const& { return view().transpose(); }
  Prepared transpose() && {
    transposed_ = !transposed_;
    return std::move(*this);
  }

  /// Takes the values of A, on this matrix's stream. Views stay valid. Throws InvalidArgument if A
  /// has another pattern.
  template <Sparse A>
  void refresh(const A& a) {
    take_values(detail::operand(a));
  }

  /// What it holds on its device.
  std::size_t memory_bytes() const;

 private:
  void take_values(const detail::SparseOperand<T, I>& a);

  std::unique_ptr<detail::Snapshot<T, I>> snapshot_;
  bool transposed_ = false;
};

/// A snapshot of A on its device, for products with vectors and dense matrices.
template <Sparse A>
Prepared<typename A::value_type, typename A::index_type> prepare(const A& a) {
  return Prepared<typename A::value_type, typename A::index_type>(detail::operand(a));
}

}  // namespace sparsa
