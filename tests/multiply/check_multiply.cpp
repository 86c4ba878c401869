#include "multiply/check_multiply.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <Eigen/SparseCore>

#include <sparsa/convert.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/prepared.hpp>
#include <sparsa/to_blocks.hpp>

#include "support/compare.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A dense matrix within a larger array, whose gaps hold NaN.
struct Array {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t start = 0;
  std::int64_t row_stride = 1;
  std::int64_t col_stride = 1;
  std::vector<Scalar> elements;

  Array(std::int64_t height, std::int64_t width, Storage storage) : rows(height), cols(width) {
    if (storage == Storage::row_major) row_stride = cols;
    if (storage == Storage::col_major) col_stride = rows;
    if (storage == Storage::padded_rows) row_stride = cols + 4;
    if (storage == Storage::scattered)
      std::tie(start, row_stride, col_stride) = std::tuple(1, 2 * cols + 1, 2);
    if (storage == Storage::reversed) {
      std::tie(start, row_stride) = std::pair(std::max<std::int64_t>(rows - 1, 0) * cols, -cols);
    }
    const std::int64_t last =
        std::max<std::int64_t>((rows - 1) * row_stride, 0) + (cols - 1) * col_stride;
    elements.assign(std::max<std::int64_t>(start + last + 1, 1), not_a_number);
  }

  std::int64_t place(std::int64_t i, std::int64_t j) const {
    return start + i * row_stride + j * col_stride;
  }
  Scalar operator()(std::int64_t i, std::int64_t j) const { return elements[place(i, j)]; }

  void randomize(Generator& make) {
    for (std::int64_t k = 0; k < rows * cols; ++k)
      elements[place(k / cols, k % cols)] = make.value();
  }

  Array transposed() const {
    Array result = *this;
    std::swap(result.rows, result.cols);
    std::swap(result.row_stride, result.col_stride);
    return result;
  }

  Eigen::MatrixXcd to_eigen() const {
    return Eigen::MatrixXcd::NullaryExpr(rows, cols, [&](auto i, auto j) { return (*this)(i, j); });
  }
};

struct Operands {
  Reference a;
  Array x;
  Array y;
  Scalar alpha;
  Scalar beta;
};

/// What a value type keeps of the operands.
Operands rounded_by(Operands in, Scalar (*round)(Scalar)) {
  for (auto* values : {&in.a.values, &in.x.elements, &in.y.elements}) {
    std::ranges::transform(*values, values->begin(), round);
  }
  in.alpha = round(in.alpha);
  in.beta = round(in.beta);
  return in;
}

/// Each entry as two halves, far apart and out of order.
std::vector<Triplet> split_triplets(const Reference& a) {
  std::vector<Triplet> halves = triplets_of(a);
  for (Triplet& half : halves) half.value /= 2;
  std::vector<Triplet> all(halves.rbegin(), halves.rend());
  all.insert(all.end(), halves.begin(), halves.end());
  return all;
}

template <Value T>
Buffer<T> upload_elements(const Array& a, Device device) {
  std::vector<T> elements(a.elements.size());
  std::ranges::transform(a.elements, elements.begin(), narrow<T>);
  return {elements, device};
}

template <Value T>
DenseView<T> view_of(const Array& a, Buffer<T>& elements) {
  return {a.rows, a.cols, elements.data() + a.start, a.row_stride, a.col_stride, elements.device()};
}

template <Value T, Index I>
detail::SparseOperand<T, I> with_op(Op op, detail::SparseOperand<T, I> a) {
  a.conjugated = ComplexValue<T> && (op == Op::adjoint || op == Op::conjugate);
  return op == Op::transpose || op == Op::adjoint ? a.transpose() : a;
}

template <Value T, Index I>
detail::SparseOperand<T, I> borrowed(detail::SparseOperand<T, I> a) {
  const auto forget_owner = []<class View>(View& v) {
    if constexpr (requires { v.blocks(); }) {
      v = View(v.rows(), v.cols(), v.block_shape(), v.blocks(), v.offsets(), v.indices(),
               v.values(), v.device());
    } else if constexpr (requires { v.offsets(); }) {
      v = View(v.rows(), v.cols(), v.nnz(), v.offsets(), v.indices(), v.values(), v.device());
    } else {
      v = View(v.rows(), v.cols(), v.nnz(), v.row_indices(), v.col_indices(), v.values(),
               v.device());
    }
  };
  std::visit(forget_owner, a.stored);
  return a;
}

/// The whole array of Y, after the product.
template <Value T, Index I>
std::vector<Scalar> run(const Operands& in, const Multiplication& how, Device device) {
  std::array<std::vector<Scalar>, 2> results;
  const auto twice = [&](detail::SparseOperand<T, I> a) {
    if (how.borrowed) a = borrowed(a);
    Prepared<T, I> prepared;
    if (how.prepared) {
      prepared = Prepared<T, I>(a);
      a = detail::operand(prepared);
    }
    a = with_op(how.op, a);
    Buffer<T> x = upload_elements<T>(in.x, device);
    for (std::vector<Scalar>& result : results) {
      Buffer<T> y = upload_elements<T>(in.y, device);
      DenseView<T> target = view_of(in.y, y);
      detail::multiply_into<T>(
          {}, how.sparse_on_right ? detail::Side::sparse_right : detail::Side::sparse_left,
          narrow<T>(in.alpha), a, view_of(in.x, x), narrow<T>(in.beta), target);
      for (const T element : y.to_vector()) result.emplace_back(element);
    }
  };
  const Csr<T, I> csr = upload<T, I>(in.a, device);
  if (how.format == Format::csr) twice(detail::operand(csr));
  if (how.format == Format::csc) twice(detail::operand(to_csc(csr)));
  if (how.format == Format::bsr) twice(detail::operand(to_bsr(csr, how.block)));
  if (how.format == Format::bsc) twice(detail::operand(to_bsc(csr, how.block)));
  if (how.format == Format::coo) {
    twice(detail::operand(upload<T, I>(in.a.rows, in.a.cols, split_triplets(in.a), device)));
  }
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(results[0])),
                                 std::as_bytes(std::span(results[1]))))
      << "the second call gave other bits";
  return results[0];
}

/// The same product, as A * X with the op applied.
Operands plain_form(Operands in, const Multiplication& how) {
  if (how.op == Op::adjoint || how.op == Op::conjugate) in.a = conjugated(in.a);
  if ((how.op == Op::transpose || how.op == Op::adjoint) != how.sparse_on_right) {
    in.a = transposed(in.a);
  }
  if (how.sparse_on_right) {
    in.x = in.x.transposed();
    in.y = in.y.transposed();
  }
  return in;
}

void compare_with_loops(const Operands& in, Array actual, double epsilon) {
  for (std::int64_t i = 0; i < in.y.rows; ++i) {
    for (std::int64_t j = 0; j < in.y.cols; ++j) {
      Scalar expected = in.beta == 0.0 ? 0 : in.beta * in.y(i, j);
      double scale = std::abs(expected);
      for (std::int64_t k = in.a.offsets[i]; k < in.a.offsets[i + 1]; ++k) {
        const Scalar term = in.alpha * in.a.values[k] * in.x(in.a.indices[k], j);
        expected += term;
        scale += std::abs(term);
      }
      ASSERT_TRUE(within_rounding(actual(i, j), expected, scale, epsilon))
          << "(" << i << ", " << j << ") is " << actual(i, j) << ", not " << expected;
      actual.elements[actual.place(i, j)] = not_a_number;
    }
  }
  EXPECT_TRUE(std::ranges::all_of(actual.elements, [](Scalar z) { return std::isnan(z.real()); }))
      << "a gap in Y was written";
}

void compare_with_eigen(const Operands& in, const Array& actual, double epsilon) {
  const Eigen::Map<const Eigen::SparseMatrix<Scalar, Eigen::RowMajor, std::int64_t>> a(
      in.a.rows, in.a.cols, in.a.nnz(), in.a.offsets.data(), in.a.indices.data(),
      in.a.values.data());
  Eigen::MatrixXcd expected = a * in.x.to_eigen();
  expected *= in.alpha;
  if (in.beta != 0.0) expected += in.beta * in.y.to_eigen();
  const auto size = static_cast<double>(std::max(in.a.rows, in.a.cols));
  EXPECT_LE((actual.to_eigen() - expected).norm(), 10 * size * epsilon * expected.norm());
}

void compare(const Operands& in, const Multiplication& how, std::vector<Scalar> result,
             double epsilon) {
  const Operands plain = plain_form(in, how);
  Array actual = plain.y;
  actual.elements = std::move(result);
  compare_with_loops(plain, actual, epsilon);
  compare_with_eigen(plain, actual, epsilon);
}

testing::Message describe(const Reference& a, const Multiplication& how) {
  const auto number = [](auto choice) { return static_cast<int>(choice); };
  return testing::Message() << a.rows << " x " << a.cols << " with " << a.nnz()
                            << " entries, format " << number(how.format) << ", blocks "
                            << how.block.rows << " x " << how.block.cols << " in layout "
                            << number(how.block.layout) << (how.borrowed ? ", borrowed" : "")
                            << (how.prepared ? ", prepared" : "") << ", op " << number(how.op)
                            << (how.sparse_on_right ? ", on the right, " : ", ") << how.columns
                            << " columns, storage " << number(how.x) << " and " << number(how.y)
                            << ", beta " << how.beta;
}

}  // namespace

void check_multiply(const Reference& a, const Multiplication& how, Device device) {
  SCOPED_TRACE(describe(a, how));
  const bool flipped = how.op == Op::transpose || how.op == Op::adjoint;
  const std::int64_t rows = flipped ? a.cols : a.rows;
  const std::int64_t cols = flipped ? a.rows : a.cols;
  Operands exact{
      a, how.sparse_on_right ? Array(how.columns, rows, how.x) : Array(cols, how.columns, how.x),
      how.sparse_on_right ? Array(how.columns, cols, how.y) : Array(rows, how.columns, how.y),
      how.alpha, how.beta};
  Generator make;
  exact.x.randomize(make);
  if (how.beta != 0.0) exact.y.randomize(make);

  for_each_type_pair([&]<class T, class I> {
    if (how.types != Types::each_pair && !std::same_as<I, std::int32_t>) return;
    if (how.types == Types::double_only && !std::same_as<T, double>) return;
    const Operands in = rounded_by(exact, [](Scalar z) -> Scalar { return narrow<T>(z); });
    compare(in, how, run<T, I>(in, how, device), epsilon<T>);
  });
}

}  // namespace sparsa::test
