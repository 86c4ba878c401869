#include <algorithm>
#include <array>
#include <optional>

#include <sparsa/sparsa.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "multiplying.hpp"
#include "number_types.hpp"
#include "placement.hpp"
#include "report.hpp"
#include "result_size.hpp"
#include "status_line.hpp"

namespace sparsa::cli {
namespace {

template <class Matrix, class Use>
auto with_op(const Matrix& a, Op op, Use use) {
  if (op == Op::none) return use(a.view());
  return op == Op::transpose ? use(a.transpose()) : use(a.adjoint());
}

/// `a` itself for the CPU, and for a GPU a copy that lives in `storage`.
template <class Matrix>
const Matrix& placed(const Matrix& a, Device device, Matrix& storage) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary.
  return device.is_gpu() ? storage = a.to(device) : a;
}

/// One run of the command.
class Product {
 public:
  Product(const Multiply& job, const Settings& settings)
      : job_(job),
        placement_(settings, job.repeat),
        a_(open_matrix(job.a)),
        b_(has_two_files(job) ? std::optional(open_matrix(job.b)) : std::nullopt),
        factors_(job, a_.header(), (b_ ? *b_ : a_).header()) {}

  Report compute(const Settings& settings) {
    const NumberTypes types(settings, {factors_.left.file, factors_.right.file});
    Report report;
    factors_.add_to(report,
                    types.call([&]<class T, class I> { return read_and_multiply<T, I>(); }));
    if (slabs_ > 1) report.add("slabs", with_commas(slabs_), {{"slabs", slabs_}});
    placement_.add_to(report);
    report.add_type(types.value);
    report.add_output(job_.output);
    return report;
  }

 private:
  template <Value T, Index I>
  ProductSizes read_and_multiply() {
    if (factors_.left.file.dense && !(factors_.right.file.dense && b_)) {
      auto x = a_.read<Dense<T>>();
      const auto a = b_ ? b_->read<Csr<T, I>>() : from_dense<Csr<T, I>>(x);
      return multiply_mixed(a, std::move(x));
    }
    const auto a = a_.read<Csr<T, I>>();
    if (factors_.right.file.dense) return multiply_mixed(a, b_->read<Dense<T>>());
    return b_ ? multiply_sparse(a, b_->read<Csr<T, I>>()) : multiply_sparse(a, a);
  }

  template <Value T, Index I>
  ProductSizes multiply_sparse(const Csr<T, I>& a, const Csr<T, I>& b) {
    const auto with_ops = [&](const Csr<T, I>& left, const Csr<T, I>& right, auto use) {
      return with_op(left, factors_.left.op(), [&](auto op_a) {
        return with_op(right, factors_.right.op(), [&](auto op_b) { return use(op_a, op_b); });
      });
    };
    ProductSizes sizes{a.nnz(), b.nnz(), 0,
                       with_ops(a, b, [](auto l, auto r) { return count_products(l, r); })};
    const ProductSizes at_most{sizes.left, sizes.right, sizes.products, sizes.products};
    if (placement_.would_try_a_gpu(factors_.workload(at_most, 0))) {
      sizes.result =
          with_ops(a, b, [&](auto l, auto r) { return likely_entries(l, r, sizes.products); });
    }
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
      placement_.run("multiplying", factors_.workload(sizes, sizeof(T) + sizeof(I)),
                     [&](Device device) {
                       slabs_ = 1;
                       try {
                         whole(device);
                       } catch (const OutOfMemory&) {
                         if (!device.is_gpu()) throw;
                         in_slabs(device);
                       }
                     });
    } catch (const IndexOverflow&) {
      if constexpr (std::same_as<I, std::int32_t>) {
        return multiply_sparse(cast<T, std::int64_t>(a), cast<T, std::int64_t>(b));
      }
      throw;
    }
    if (job_.drop_zeros) {
      if (c.device().is_gpu()) c = c.to(Device::cpu());  // The GPU may have no room for two.
      c = prune(c);
    }
    save(job_.output, c);
    sizes.result = c.nnz();
    return sizes;
  }

  template <Value T, Index I>
  ProductSizes multiply_mixed(const Csr<T, I>& a, Dense<T> x) {
    const Factor& sparse = factors_.sparse();
    factors_.dense().conjugate(x.data(), x.size());
    if (factors_.dense().transposed()) x = std::move(x).transpose();
    const bool sparse_first = sparse.side == Factor::left;
    ProductSizes sizes = factors_.mixed_sizes(a.nnz());
    Dense<T> y;
    placement_.run("multiplying", factors_.workload(sizes, sizeof(T) + sizeof(I)),
                   [&](Device device) {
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
    if (job_.drop_zeros) {
      const auto c = from_dense<Csr<T, I>>(y.to(Device::cpu()));
      save(job_.output, c);
      sizes.result = c.nnz();
    } else {
      save(job_.output, y, factors_.give_vector());
    }
    return sizes;
  }

  const Multiply& job_;
  Placement placement_;
  MatrixFile a_;
  std::optional<MatrixFile> b_;
  Factors factors_;
  std::int64_t slabs_ = 1;
};

}  // namespace

Exit run(const Multiply& job, const Settings& settings) {
  if (!job.output.empty()) check_writable(job.output);
  Product(job, settings).compute(settings).print(settings);
  return Exit::done;
}

}  // namespace sparsa::cli
