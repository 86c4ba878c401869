#include "core/prepared/snapshot.hpp"

#include <sparsa/error.hpp>
#include <sparsa/to_blocks.hpp>

#include "core/as_csr.hpp"
#include "core/instantiate.hpp"
#include "core/stored_pattern.hpp"
#include "cpu/multiply/layout.hpp"
#include "gpu/multiply/multiply.hpp"
#include "portable/block_values.hpp"
#include "portable/entries.hpp"

namespace sparsa::detail {
namespace {

/// Kept with the analysis of every owner that has been multiplied, and null in most.
struct SnapshotLink {
  const void* snapshot = nullptr;
};

template <Value T, Index I>
std::variant<Csr<T, I>, Bsr<T, I>> copy_by_rows(const SparseOperand<T, I>& a) {
  const BlockShape shape = stored_pattern(a).storage.shape;
  if (shape.size() == 1) return to_csr(a);
  return to_bsr(a, {shape.rows, shape.cols});
}

template <Value T, Index I>
Direction<T, I> direction_for(ByRows<T, I> rows, Device device) {
  Direction<T, I> result{std::move(rows), {}};
  if (result.rows.matrix.nnz == 0) return result;
  dispatch(device, [&](auto backend) {
    auto layout = choose_layout(backend, native(backend, result.rows.matrix));
    std::get<decltype(layout)>(result.layouts) = std::move(layout);
  });
  return result;
}

template <Value T, Index I>
void refresh_layout(const Direction<T, I>& direction, Device device) {
  dispatch(device, [&](auto backend) {
    if (auto* layout = direction.layout(backend))
      layout->refresh(backend, native(backend, direction.rows.matrix));
  });
}

template <Value T, Index I>
std::size_t bytes_of(const Direction<T, I>& direction, Device device) {
  const BlockRows<T, I>& a = direction.rows.matrix;
  return (std::size_t{1} + a.rows + a.nnz) * sizeof(I) + a.nnz * a.shape.size() * sizeof(T) +
         dispatch(device, [&](auto backend) {
           return direction.layout(backend) != nullptr ? direction.layout(backend)->bytes() : 0;
         });
}

/// The values of `a` by rows, in row-major blocks.
template <Value T, Index I>
Buffer<T> gathered(const BlockRows<T, I>& a, Device device) {
  return dispatch(device, [&](auto backend) {
    return portable::copy_blocks(backend, a, {a.shape.rows, a.shape.cols});
  });
}

template <Value T, Index I>
bool have_one_pattern(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  const StoredPattern<I> left = stored_pattern(a);
  const StoredPattern<I> right = stored_pattern(b);
  return left.storage == right.storage && dispatch(left.device, [&](auto backend) {
           return portable::equal(backend, left.arrays[0], right.arrays[0].data()) &&
                  portable::equal(backend, left.arrays[1], right.arrays[1].data());
         });
}

[[noreturn]] void refuse_pattern() {
  throw InvalidArgument("cannot refresh a prepared matrix from one with another pattern");
}

}  // namespace

template <Value T, Index I>
Snapshot<T, I>::Snapshot(const SparseOperand<T, I>& a)
    : matrix_(copy_by_rows(a)), forward_(direction_for(by_rows(operand(), Keep::yes), a.device())) {
  forward_.rows.analysis->template get<SnapshotLink>([&](Device) { return SnapshotLink{this}; });
}

template <Value T, Index I>
const Direction<T, I>* Snapshot<T, I>::direction_of(const SparseOperand<T, I>& a) {
  const PatternAnalysis* const analysis =
      std::visit([](const auto& view) { return view.analysis(); }, a.stored);
  if (analysis == nullptr) return nullptr;
  const auto* const snapshot = static_cast<const Snapshot*>(
      analysis->get<SnapshotLink>([](Device) { return SnapshotLink{}; })->snapshot);
  if (snapshot == nullptr) return nullptr;
  return is_stored_by_columns(a) ? &snapshot->backward() : &snapshot->forward_;
}

template <Value T, Index I>
SparseOperand<T, I> Snapshot<T, I>::operand() const {
  return std::visit([](const auto& matrix) { return detail::operand(matrix); }, matrix_);
}

template <Value T, Index I>
const Direction<T, I>& Snapshot<T, I>::backward() const {
  const std::lock_guard lock(mutex_);
  if (!transposed_) {
    const Device home = operand().device();
    const ByRows<T, I> through_order = by_rows(operand().transpose(), Keep::yes);
    Buffer<T> values = gathered(through_order.matrix, home);
    ByRows<T, I> rows = through_order;
    rows.matrix.order = nullptr;
    rows.matrix.values = values.data();
    rows.matrix.shape.layout = Layout::row_major;
    Direction<T, I> direction = direction_for(std::move(rows), home);
    home.synchronize();  // Callers may be on other streams.
    transposed_.emplace(Transposed{through_order, std::move(values), std::move(direction)});
  }
  return transposed_->direction;
}

template <Value T, Index I>
void Snapshot<T, I>::refresh(const SparseOperand<T, I>& a) {
  const Device home = operand().device();
  check_same_place(home, a.device());
  // Whatever can fail comes before the first value changes.
  SparseOperand<T, I> source = a.on(home);
  std::variant<Csr<T, I>, Bsr<T, I>> converted;
  if (source.conjugated || stored_pattern(source).storage != stored_pattern(operand()).storage) {
    converted = copy_by_rows(source);
    source = std::visit([](const auto& matrix) { return detail::operand(matrix); }, converted);
  }
  if (!have_one_pattern(operand(), source)) refuse_pattern();
  Buffer<T> transposed_values;
  if (transposed_) {
    BlockRows<T, I> fresh = transposed_->through_order.matrix;
    fresh.values = stored_values(source);
    transposed_values = gathered(fresh, home);
  }

  // The arrays stay where they are, for the sake of views and of captured graphs.
  std::visit(
      [&](auto& matrix) {
        if (stored_values(source) != matrix.values())
          copy(stored_values(source), home, matrix.values(), home, matrix.nnz());
      },
      matrix_);
  refresh_layout(forward_, home);
  if (!transposed_) return;
  copy(transposed_values.data(), home, transposed_->values.data(), home, transposed_values.size());
  refresh_layout(transposed_->direction, home);
}

template <Value T, Index I>
std::size_t Snapshot<T, I>::bytes() const {
  const Device home = operand().device();
  const std::lock_guard lock(mutex_);
  if (!transposed_) return bytes_of(forward_, home);
  const BlockRows<T, I>& ordered = transposed_->through_order.matrix;
  return bytes_of(forward_, home) + bytes_of(transposed_->direction, home) +
         (ordered.order != nullptr ? ordered.nnz * sizeof(I) : 0);
}

}  // namespace sparsa::detail

namespace sparsa {

template <Value T, Index I>
Prepared<T, I>::Prepared() = default;

template <Value T, Index I>
Prepared<T, I>::Prepared(const detail::SparseOperand<T, I>& a)
    : snapshot_(std::make_unique<detail::Snapshot<T, I>>(a)) {}

template <Value T, Index I>
Prepared<T, I>::Prepared(Prepared&&) noexcept = default;

template <Value T, Index I>
Prepared<T, I>& Prepared<T, I>::operator=(Prepared&&) noexcept = default;

template <Value T, Index I>
Prepared<T, I>::~Prepared() = default;

template <Value T, Index I>
PreparedView<T, I> Prepared<T, I>::view() const {
  static const Csr<T, I> nothing;
  const auto whole = snapshot_ ? snapshot_->operand() : detail::operand(nothing);
  return {unchecked, transposed_ ? whole.transpose() : whole};
}

template <Value T, Index I>
void Prepared<T, I>::take_values(const detail::SparseOperand<T, I>& a) {
  if (snapshot_) return snapshot_->refresh(transposed_ ? a.transpose() : a);
  if (a.rows() != 0 || a.cols() != 0) detail::refuse_pattern();
}

template <Value T, Index I>
std::size_t Prepared<T, I>::memory_bytes() const {
  return snapshot_ ? snapshot_->bytes() : 0;
}

#define SPARSA_INSTANTIATE(T, I)         \
  template class detail::Snapshot<T, I>; \
  template class Prepared<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa
