// What a prepared matrix holds.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <variant>

#include <sparsa/prepared.hpp>

#include "core/backend.hpp"
#include "core/by_rows.hpp"
#include "core/prepared/vector_layout.hpp"

namespace sparsa::detail {

/// One direction of a snapshot: its rows with the values in their order, and perhaps a layout.
template <Value T, Index I>
struct Direction {
  template <class Backend>
  using LayoutOn = std::unique_ptr<VectorLayout<Backend, Native<Backend, T>, I>>;

  ByRows<T, I> rows;
  std::tuple<LayoutOn<cpu::Backend>, LayoutOn<gpu::Backend>> layouts;

  template <class Backend>
  auto* layout(Backend) const {
    return std::get<LayoutOn<Backend>>(layouts).get();
  }
};

/// The values of its matrix change only through `refresh`, so it may keep copies of them.
template <Value T, Index I>
class Snapshot {
 public:
  explicit Snapshot(const SparseOperand<T, I>& a);

  /// The direction of a snapshot that `a` stands for, or null if `a` is not prepared. Thread-safe.
  static const Direction<T, I>* direction_of(const SparseOperand<T, I>& a);

  SparseOperand<T, I> operand() const;
  void refresh(const SparseOperand<T, I>& a);
  std::size_t bytes() const;

 private:
  struct Transposed {
    ByRows<T, I> through_order;  ///< Points at the matrix's own values.
    Buffer<T> values;
    Direction<T, I> direction;
  };

  const Direction<T, I>& backward() const;

  std::variant<Csr<T, I>, Bsr<T, I>> matrix_;
  Direction<T, I> forward_;
  mutable std::mutex mutex_;
  mutable std::optional<Transposed> transposed_;
};

}  // namespace sparsa::detail
