// `multiply` on distributed operands. Before the clock starts, rows move to where the work is even.

#include <optional>

#include <sparsa/error.hpp>
#include <sparsa/mpi.hpp>
#include <sparsa/to_dense.hpp>
#include <sparsa/toolbox/select.hpp>

#include "files.hpp"
#include "mpi/ranks.hpp"
#include "multiplying.hpp"
#include "number_types.hpp"

namespace sparsa::cli {
namespace {

using mpi::Partition;

template <Value T, Index I>
mpi::CsrView<T, I> with_op(const mpi::CsrView<T, I>& a, const Factor& factor) {
  if (factor.op() == Op::none) return a;
  return factor.op() == Op::transpose ? a.transpose() : a.adjoint();
}

/// A, such that op(A) is spread as `rows` and `cols` say.
template <Value T, Index I>
void arrange(mpi::Csr<T, I>& a, const Factor& factor, Partition rows, Partition cols) {
  if (factor.transposed()) std::swap(rows, cols);
  if (rows != a.row_parts() || cols != a.col_parts()) a = redistribute(a, rows, cols);
}

template <Value T, Index I>
mpi::CsrView<T, I> placed(const mpi::Csr<T, I>& a, Device device) {
  if (device.is_gpu()) return a.to(device);
  return a;
}

/// One run of the command.
class Product {
 public:
  Product(const Multiply& job, const Settings& settings, const Ranks& ranks)
      : job_(job),
        ranks_(ranks),
        placement_(settings, job.repeat, ranks),
        a_(ranks, job.a, read_progress(job.a)) {
    if (has_two_files(job)) b_.emplace(ranks, job.b, read_progress(job.b));
  }

  Report compute(const Settings& settings) {
    const Factors factors(job_, a_.header(), (b_ ? *b_ : a_).header());
    const NumberTypes types(settings, {factors.left.file, factors.right.file});
    Report report;
    factors.add_to(report, types.call([&]<class T, class I> {
      if (!factors.are_sparse()) return multiply_mixed<T, I>(factors);
      auto a = a_.read<mpi::Csr<T, I>>();
      return multiply_sparse(factors, std::move(a),
                             b_ ? b_->read<mpi::Csr<T, I>>() : mpi::Csr<T, I>());
    }));
    placement_.add_to(report);
    report.add_type(types.value);
    return report;
  }

 private:
  /// `b` is empty where it is A again.
  template <Value T, Index I>
  ProductSizes multiply_sparse(const Factors& factors, mpi::Csr<T, I> a, mpi::Csr<T, I> b) {
    const mpi::ProductWork work =
        product_work(with_op(a, factors.left), with_op(b_ ? b : a, factors.right));
    const Partition& outer = work.balanced_rows;
    const Partition inner = a.rows() == a.cols() ? outer : with_op(a, factors.left).col_parts();
    arrange(a, factors.left, outer, inner);
    if (b_) {
      const Partition cols = b.rows() == b.cols() ? inner : with_op(b, factors.right).col_parts();
      arrange(b, factors.right, inner, cols);
    }

    ProductSizes sizes{a.nnz(), (b_ ? b : a).nnz(), 0, work.products};
    mpi::Csr<T, I> c;
    try {
      placement_.run(
          "multiplying", factors.workload(sizes, sizeof(T) + sizeof(I)), [&](Device device) {
            const auto left = placed(a, device);
            const auto right = b_ ? placed(b, device) : left;
            placement_.measure(
                [&] { c = {}; },
                [&] { c = with_op(left, factors.left) * with_op(right, factors.right); });
          });
    } catch (const IndexOverflow&) {
      if constexpr (std::same_as<I, std::int32_t>) {
        using Wide = mpi::Csr<T, std::int64_t>;
        const auto widened = [](mpi::Csr<T> m) { return Wide(m.col_parts(), m.own_rows()); };
        Wide left = widened(std::move(a));
        return multiply_sparse(factors, std::move(left), b_ ? widened(std::move(b)) : Wide());
      }
      throw;
    }
    if (job_.drop_zeros) c = c.with_local(prune(c.local()));
    save(job_.output, c);
    sizes.result = c.nnz();
    return sizes;
  }

  /// X * A is the transpose of A^T * X^T.
  template <Value T, Index I>
  ProductSizes multiply_mixed(const Factors& factors) {
    const Factor& dense = factors.dense();
    const bool is_flipped = dense.side == Factor::left;
    const auto a = (is_flipped ? *b_ : a_).read<mpi::Csr<T, I>>();
    const auto as_applied = [&](const mpi::CsrView<T, I>& stored) {
      const auto matrix = with_op(stored, factors.sparse());
      return is_flipped ? matrix.transpose() : matrix;
    };

    auto x =
        b_ ? (is_flipped ? a_ : *b_).read<mpi::Dense<T>>(Partition::even(ranks_, dense.file.rows))
           : mpi::Dense<T>(a.row_parts(), Dense<T>(to_dense(a.own_rows())));
    dense.conjugate(x.local().data(), x.local().size());
    const Partition inner = as_applied(a).col_parts();
    x = dense.transposed() == is_flipped ? redistribute(x, inner) : transposed(x, inner);

    ProductSizes sizes = factors.mixed_sizes(a.nnz());
    mpi::Dense<T> y;
    placement_.run(
        "multiplying", factors.workload(sizes, sizeof(T) + sizeof(I)), [&](Device device) {
          const auto matrix = as_applied(placed(a, device));
          const mpi::Dense<T> copy = device.is_gpu() ? x.to(device) : mpi::Dense<T>();
          placement_.measure([&] { y = {}; }, [&] { y = matrix * (device.is_gpu() ? copy : x); });
        });
    if (job_.drop_zeros) {
      if (is_flipped) y = transposed(y, Partition::even(ranks_, y.cols()));
      const mpi::Csr<T, I> c(ranks_, from_dense<Csr<T, std::int64_t>>(y.local()));
      save(job_.output, c);
      sizes.result = c.nnz();
    } else if (!job_.output.empty()) {
      save_dense(std::move(y), is_flipped, factors.give_vector());
    }
    return sizes;
  }

  template <Value T>
  void save_dense(mpi::Dense<T> y, bool is_flipped, bool as_vector) const {
    if (as_vector ? y.cols() != 1 : is_flipped)
      y = transposed(y, Partition::even(ranks_, y.cols()));
    if (!as_vector) return save(job_.output, y);
    const VectorView<const T> column(y.local().size(), y.local().data(), y.device());
    save(job_.output, mpi::Vector<T>(y.row_parts(), Vector<T>(column, Device::cpu())));
  }

  const Multiply& job_;
  const Ranks& ranks_;
  Placement placement_;
  mpi::MatrixFile a_;
  std::optional<mpi::MatrixFile> b_;
};

}  // namespace

Exit run(const Multiply& job, const Settings& settings, const Ranks& ranks) {
  ranks.check_output(job.output);
  ranks.print(Product(job, settings, ranks).compute(settings), settings, job.output);
  return Exit::done;
}

}  // namespace sparsa::cli
