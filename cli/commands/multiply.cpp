#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include <sparsa/sparsa.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "placement.hpp"
#include "report.hpp"
#include "status_line.hpp"

namespace sparsa::cli {
namespace {

// What one scalar product costs one core, roughly.
constexpr double seconds_a_sparse_product = 3e-9;
constexpr double seconds_a_dense_product = 0.5e-9;

/// One side of the product: a file, and what is done to its matrix.
struct Factor {
  enum Side : std::uint8_t { left, right };

  FileHeader file;
  Op asked = Op::none;
  Side side = left;

  /// As in NumPy, a vector is a row on the left and a column on the right.
  bool is_vector() const { return file.dense && file.vector; }
  bool transposed() const { return is_vector() ? side == left : asked != Op::none; }
  Op op() const {
    if (!transposed()) return Op::none;
    return asked == Op::adjoint ? Op::adjoint : Op::transpose;
  }

  std::int64_t rows() const { return transposed() ? file.cols : file.rows; }
  std::int64_t cols() const { return transposed() ? file.rows : file.cols; }

  std::string name(const std::string& letter) const {
    if (asked == Op::none) return letter;
    return letter + (asked == Op::adjoint ? "^H" : "^T");
  }
};

template <class Matrix, class Use>
auto with_op(const Matrix& a, Op op, Use use) {
  if (op == Op::none) return use(a.view());
  return op == Op::transpose ? use(a.transpose()) : use(a.adjoint());
}

template <Value T>
Dense<T> apply(Dense<T> x, const Factor& factor) {
  if constexpr (ComplexValue<T>) {
    const auto conjugate = [](T z) { return std::conj(z); };
    if (factor.asked == Op::adjoint)
      std::transform(x.data(), x.data() + x.size(), x.data(), conjugate);
  }
  return factor.transposed() ? std::move(x).transpose() : std::move(x);
}

template <Value T>
Csr<T, std::int64_t> widened(const Csr<T>& a) {
  CsrBuilder<T, std::int64_t> wide(a.rows(), a.cols(), a.nnz());
  std::copy_n(a.offsets(), a.rows() + 1, wide.offsets());
  std::copy_n(a.indices(), a.nnz(), wide.indices());
  std::copy_n(a.values(), a.nnz(), wide.values());
  return wide.finish();
}

template <Value T, Index I>
double bytes_of(const Csr<T, I>& a) {
  return static_cast<double>(a.nnz() * (sizeof(T) + sizeof(I)) + a.rows() * sizeof(I));
}

/// `a` itself for the CPU, and for a GPU a copy that lives in `storage`.
template <class Matrix>
const Matrix& placed(const Matrix& a, Device device, Matrix& storage) {
  return device.is_gpu() ? storage = a.to(device) : a;
}

/// One run of the command.
class Product {
 public:
  Product(const Multiply& job, const Settings& settings)
      : job_(job), placement_(settings, job.repeat), a_(open_matrix(job.a)) {
    if (!job.b.empty() && job.b != job.a) b_ = open_matrix(job.b);
    left_ = {a_.header(), job.op_a, Factor::left};
    right_ = {(b_ ? *b_ : a_).header(), job.op_b, Factor::right};
    if (left_.cols() != right_.rows()) refuse_shapes();
  }

  Report compute(const Settings& settings) {
    const NumberTypes types(settings, {left_.file, right_.file});
    types.call([&]<class T, class I> { read_and_multiply<T, I>(); });
    report_.add("type", name(types.value), {{"type", std::string(name(types.value))}});
    report_.add_output(job_.output);
    return report_;
  }

 private:
  [[noreturn]] void refuse_shapes() const {
    const auto describe = [](const std::filesystem::path& path, const Factor& factor) {
      return fmt::format("{}{} ({} x {})", factor.asked == Op::none ? "" : "the transpose of ",
                         path.string(), factor.rows(), factor.cols());
    };
    throw InvalidArgument(
        fmt::format("cannot multiply {} by {}: the inner sizes, {} and {}, differ{}",
                    describe(job_.a, left_), describe(b_ ? job_.b : job_.a, right_), left_.cols(),
                    right_.rows(), b_ ? "" : "; transpose one side with --op-a t or --op-b t"));
  }

  /// Of two dense factors, the left one is made sparse.
  template <Value T, Index I>
  void read_and_multiply() {
    if (left_.file.dense && !(right_.file.dense && b_)) {
      auto x = a_.read<Dense<T>>();
      if (b_) return multiply_mixed(right_, b_->read<Csr<T, I>>(), left_, std::move(x));
      const auto a = from_dense<Csr<T, I>>(x);
      return multiply_mixed(left_, a, right_, std::move(x));
    }
    const auto a = a_.read<Csr<T, I>>();
    if (right_.file.dense) return multiply_mixed(left_, a, right_, b_->read<Dense<T>>());
    b_ ? multiply_sparse(a, b_->read<Csr<T, I>>()) : multiply_sparse(a, a);
  }

  template <Value T, Index I>
  void multiply_sparse(const Csr<T, I>& a, const Csr<T, I>& b) {
    const auto with_ops = [&](const Csr<T, I>& left, const Csr<T, I>& right, auto use) {
      return with_op(left, left_.op(), [&](auto op_a) {
        return with_op(right, right_.op(), [&](auto op_b) { return use(op_a, op_b); });
      });
    };
    const std::int64_t products =
        with_ops(a, b, [](auto l, auto r) { return count_products(l, r); });
    const Workload work{static_cast<double>(products) * seconds_a_sparse_product,
                        bytes_of(a) + (b_ ? bytes_of(b) : 0)};
    Csr<T, I> c;
    const auto reset = [&] { c = {}; };
    const auto whole = [&](Device device) {
      std::array<Csr<T, I>, 2> copies;
      const auto& left = placed(a, device, copies[0]);
      const auto& right = b_ ? placed(b, device, copies[1]) : left;
      placement_.measure(reset,
                         [&] { c = with_ops(left, right, [](auto l, auto r) { return l * r; }); });
    };
    const auto in_slabs = [&](Device gpu) {
      StatusLine status("multiplying in slabs on " + gpu.name());
      const Progress progress = [&](double done) {
        ++slabs_;
        status.update(done);
      };
      placement_.measure(reset, [&] {
        slabs_ = 0;
        c = with_ops(a, b, [&](auto l, auto r) { return multiply(gpu, l, r, progress); });
      });
    };
    try {
      placement_.run("multiplying", work, [&](Device device) {
        slabs_ = 1;
        try {
          whole(device);
        } catch (const OutOfMemory&) {
          if (!device.is_gpu()) throw;
          in_slabs(device);
        }
      });
    } catch (const IndexOverflow&) {
      if constexpr (std::same_as<I, std::int32_t>) return multiply_sparse(widened(a), widened(b));
      throw;
    }
    save(job_.output, c);
    add_results(a.nnz(), b.nnz(), c.nnz(), products);
  }

  template <Value T, Index I>
  void multiply_mixed(const Factor& sparse, const Csr<T, I>& a, const Factor& dense,
                      Dense<T> stored) {
    const Dense<T> x = apply(std::move(stored), dense);
    const bool sparse_first = sparse.side == Factor::left;
    const std::int64_t products = a.nnz() * (sparse_first ? x.cols() : x.rows());
    const Workload work{static_cast<double>(products) * seconds_a_dense_product,
                        bytes_of(a) + static_cast<double>(x.size() * sizeof(T))};
    Dense<T> y;
    placement_.run("multiplying", work, [&](Device device) {
      Csr<T, I> a_copy;
      Dense<T> x_copy;
      const auto& x_there = placed(x, device, x_copy);
      with_op(placed(a, device, a_copy), sparse.op(), [&](auto op_a) {
        placement_.measure([&] { y = {}; },
                           [&] {
                             sparse_first ? multiply(T{1}, op_a, x_there, T{0}, y)
                                          : multiply(T{1}, x_there, op_a, T{0}, y);
                           });
      });
    });
    save(job_.output, y, left_.is_vector() || right_.is_vector());
    add_results(sparse_first ? a.nnz() : x.size(), sparse_first ? x.size() : a.nnz(), y.size(),
                products);
  }

  void add_results(std::int64_t left_nnz, std::int64_t right_nnz, std::int64_t nnz,
                   std::int64_t products) {
    const std::string a = left_.name("A");
    const std::string b = right_.name(b_ ? "B" : "A");
    report_.add(a, describe_matrix(left_.rows(), left_.cols(), left_nnz));
    if (b != a) report_.add(b, describe_matrix(right_.rows(), right_.cols(), right_nnz));
    report_.add_shape(a + " * " + b, left_.rows(), right_.cols(), nnz);
    report_.add("products", with_commas(products), {{"products", products}});
    if (slabs_ > 1) report_.add("slabs", with_commas(slabs_), {{"slabs", slabs_}});
    placement_.add_to(report_);
  }

  const Multiply& job_;
  Placement placement_;
  MatrixFile a_;
  std::optional<MatrixFile> b_;
  Factor left_;
  Factor right_;
  std::int64_t slabs_ = 1;
  Report report_;
};

}  // namespace

Exit run(const Multiply& job, const Settings& settings) {
  if (!job.output.empty()) check_writable(job.output);
  Product(job, settings).compute(settings).print(settings);
  return Exit::done;
}

}  // namespace sparsa::cli
