// What distributed sparse matrices and their free views have in common.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <sparsa/linear_operator.hpp>
#include <sparsa/mpi/partition.hpp>

namespace sparsa::mpi {
namespace detail {

template <Value T, Index I>
struct StoredRows;

template <Value T, Index I>
struct PreparedRows;

struct Op {
  bool transposed = false;
  bool conjugated = false;
};

struct Shape {
  Partition rows;
  Partition cols;
  std::int64_t nnz = 0;
  Device device;
};

}  // namespace detail

/// A matrix, transposed or conjugated or neither. It keeps the matrix's arrays alive. None of its
/// members involves other ranks.
template <template <class, class> class Form, Value T, Index I>
class View {
 public:
  using value_type = T;
  using index_type = I;

  View() = default;

  // The sizes of the whole matrix.
  std::int64_t rows() const { return shape_.rows.size(); }
  std::int64_t cols() const { return shape_.cols.size(); }
  std::int64_t nnz() const { return shape_.nnz; }

  /// How y and x are spread in y = A * x.
  const Partition& row_parts() const { return shape_.rows; }
  const Partition& col_parts() const { return shape_.cols; }
  const Communicator& communicator() const { return shape_.rows.communicator(); }
  Device device() const { return shape_.device; }

  View transpose() const {
    View result = *this;
    std::swap(result.shape_.rows, result.shape_.cols);
    result.op_.transposed = !op_.transposed;
    return result;
  }
  View conjugate() const {
    View result = *this;
    result.op_.conjugated = ComplexValue<T> && !op_.conjugated;
    return result;
  }
  View adjoint() const { return transpose().conjugate(); }

  /// For sparsa's solvers, on this rank's elements of the vectors.
  operator LinearOperator<T>() const { return as_operator(*this); }

  // Not part of the API.
  const Form<T, I>& form() const {
    communicator();  // Throws if this is empty.
    return *form_;
  }
  detail::Op op() const { return op_; }

 protected:
  View(detail::Shape shape, std::shared_ptr<Form<T, I>> form)
      : shape_(std::move(shape)), form_(std::move(form)) {}

  Form<T, I>& writable_form() { return const_cast<Form<T, I>&>(form()); }

 private:
  detail::Shape shape_;
  std::shared_ptr<Form<T, I>> form_;
  detail::Op op_;
};

template <Value T, Index I = std::int32_t>
using CsrView = View<detail::StoredRows, T, I>;

template <Value T, Index I = std::int32_t>
using PreparedView = View<detail::PreparedRows, T, I>;

}  // namespace sparsa::mpi
