// A sparse matrix of any format, value type and index type.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <sparsa/spgemm.hpp>

#include "array.hpp"

namespace sparsa::python {

enum class Format : std::uint8_t { csr, csc, coo, bsr, bsc };

/// Copies share the arrays. Those of the pattern never change, so all who share them share their
/// analysis too.
struct Matrix {
  Format format = Format::csr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  BlockShape block;
  bool conjugated = false;
  Array outer;  ///< The offsets, or the rows of triplets.
  Array inner;  ///< The indices, or the columns of triplets.
  Array values;
  std::shared_ptr<const detail::PatternAnalysis> analysis;
  std::shared_ptr<void> prepared;  ///< The Prepared that all this is a view of, if any.

  /// Of a Csr, a Bsr or a Coo that `owner` holds. The values are read-only.
  template <class View>
  static Matrix viewing(const View& view, const detail::Keeper& owner);

  /// Takes over a Csr, a Bsr or a Coo.
  template <class Owner>
  static Matrix adopt(Owner a);

  Device device() const { return outer.device; }
  bool has_blocks() const { return format == Format::bsr || format == Format::bsc; }

  Matrix transpose() const;
  Matrix conjugate() const;
  Matrix copy(Device place) const;
  /// The values as they count: a read-only copy, if they are conjugated.
  Array plain_values() const;
  /// Shares the pattern, and views `others` in place of the values.
  Matrix with_values(const Array& others) const;
  /// Shares the values. Throws IndexOverflow if `type` is too narrow.
  Matrix with_indices(Type type) const;

  template <Value T, Index I>
  detail::SparseOperand<T, I> operand() const;

  /// A view through which a plan overwrites the values. `Result` is a Csr or a Bsr.
  template <class Result>
  auto output() const {
    using I = typename Result::index_type;
    const auto view = [&](auto... shape) -> decltype(std::declval<Result&>().view()) {
      return {unchecked,
              rows,
              cols,
              shape...,
              inner.size(),
              outer.elements<I>(),
              inner.elements<I>(),
              values.output<typename Result::value_type>().data(),
              device(),
              analysis.get()};
    };
    if constexpr (detail::HasBlocks<Result>) {
      require_stored_as(Format::bsr);
      return view(block);
    } else {
      require_stored_as(Format::csr);
      return view();
    }
  }

  void require_stored_as(Format wanted) const;
};

/// A Matrix as the library's templates take one. They know of conjugation by type alone, so a
/// conjugated one has its values copied.
template <Value T, Index I>
class Typed {
 public:
  using value_type = T;
  using index_type = I;

  explicit Typed(const Matrix& a) : matrix_(a.conjugated ? a.with_values(a.plain_values()) : a) {}
  auto view() const { return matrix_.operand<T, I>().stored; }

 private:
  Matrix matrix_;
};

/// What every kind of plan says of itself.
struct PlanSizes {
  template <class Plan>
  explicit PlanSizes(const Plan& plan)
      : shape(plan.rows(), plan.cols()), nnz(plan.nnz()), bytes(plan.memory_bytes()) {}

  std::pair<std::int64_t, std::int64_t> shape;
  std::int64_t nnz;
  std::size_t bytes;
};

/// Calls a lambda `[&]<class T, class I> {...}` with the types of `a`.
template <class Body>
auto with_types(const Matrix& a, Body body) {
  return with_types(a.values.type, a.inner.type, body);
}

}  // namespace sparsa::python
