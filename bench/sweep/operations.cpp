#include "sweep/operations.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <type_traits>
#include <vector>

#include <sparsa/sparsa.hpp>

namespace sparsa::bench {
namespace {

using Matrix = Csr<double>;
using Visit = std::function<void(const Operation&)>;

constexpr int wide = 16;

std::size_t bytes_of(const Matrix& a) { return a.nnz() * 12 + a.rows() * 4; }
std::size_t bytes_of(const Coo<double>& a) { return a.nnz() * 16; }
std::size_t bytes_of(const Bsr<double>& a) { return a.nnz() * 8 + a.blocks() * 4; }
std::size_t bytes_of(DenseView<const double> x) { return x.size() * 8; }

/// `Lister(visit)(name, call, operands...)` offers an operation. A result counts by the memory that
/// it holds, and an output that is overwritten is named among the operands.
class Lister {
 public:
  Lister(const Visit& visit, Device device) : visit_(visit), device_(device) {}

  template <class Call, class... Operands>
  void operator()(const char* name, Call call, const Operands&... operands) const {
    const auto least_bytes = [&] {
      std::size_t bytes = (bytes_of(operands) + ... + 0);
      if constexpr (!std::is_void_v<decltype(call())>) {
        call();  // What the operands remember of it is no part of the result.
        const std::size_t before = device_.memory_usage().in_use;
        [[maybe_unused]] const auto result = call();
        bytes += device_.memory_usage().in_use - before;
      }
      return bytes;
    };
    visit_({name, [&] { static_cast<void>(call()); }, least_bytes});
  }

 private:
  const Visit& visit_;
  Device device_;
};

Buffer<int> shuffled(std::int64_t count, Device device) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(count));
  return {order, device};
}

Coo<double> in_random_order(const Matrix& a) {
  const Coo<double> sorted = to_coo(a.to(Device::cpu()));
  const Buffer<int> order = shuffled(a.nnz(), Device::cpu());
  const auto reordered = [&]<class E>(const E* from) {
    std::vector<E> to(a.nnz());
    for (std::int64_t k = 0; k < a.nnz(); ++k) to[k] = from[order.data()[k]];
    return to;
  };
  return {a.rows(),
          a.cols(),
          reordered(sorted.row_indices()),
          reordered(sorted.col_indices()),
          reordered(sorted.values()),
          a.device()};
}

/// Joins each eight neighbouring unknowns, as a prolongator does.
Matrix aggregation(std::int64_t rows, Device device) {
  std::vector<int> fine(rows);
  std::iota(fine.begin(), fine.end(), 0);
  std::vector<int> coarse = fine;
  for (int& number : coarse) number /= 8;
  return to_csr(Coo<double>(rows, rows / 8 + 1, fine, coarse, std::vector(rows, 1.0), device));
}

void conversions(const Lister& list, const Matrix& a) {
  const Coo<double> triplets = in_random_order(a);
  const Coo<double> sorted = to_coo(a);
  const Bsr<double> blocks = to_bsr(a, {3, 3});
  const auto wrap = [&] {
    return CsrView<const double>(a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(), a.values(),
                                 a.device());
  };
  const CsrView<const double> borrowed = wrap();
  list("clone", [&] { return a.clone(); }, a);
  list("wrap arrays", wrap, a);
  list("to_csc", [&] { return to_csc(borrowed); }, a);
  list("to_coo", [&] { return to_coo(a); }, a);
  list("sorted triplets", [&] { return to_csr(sorted); }, sorted);
  list("shuffled triplets", [&] { return to_csr(triplets); }, triplets);
  list("to_bsr", [&] { return to_bsr(a, {3, 3}); }, a);
  list("to_bsc of blocks", [&] { return to_bsc(blocks); }, blocks);
  list("to_csr of blocks", [&] { return to_csr(blocks); }, blocks);
  list("suggest_block_shape", [&] { return suggest_block_shape(a); }, a);
  list("plan_assembly", [&] { return plan_assembly(triplets); }, triplets);

  const auto plan = plan_assembly(triplets);
  const Vector<double> values(a.nnz(), 1.0, a.device());
  Matrix assembled = plan.assemble(values);
  list("assemble", [&] { plan.assemble(values, assembled); }, values, assembled);

  const Matrix strip = slice_cols(a, 0, wide);
  const Dense<double> dense = to_dense(strip);
  list("to_dense", [&] { return Dense<double>(to_dense(strip)); }, strip);
  list("from_dense", [&] { return from_dense(dense); }, dense);
}

void sparse_products(const Lister& list, const Matrix& a) {
  const Matrix p = aggregation(a.rows(), a.device());
  // The square of a power-law graph grows too fast to be scaled up, so B has no long row.
  const Matrix b = band(a, -50, 50) + identity<double>(a.rows(), a.device());
  const Matrix t = to_csr(a.transpose());
  list("A * B", [&] { return a * b; }, a, b);
  list("A' * B", [&] { return a.transpose() * b; }, a, b);
  list("count_products", [&] { return count_products(a, b); }, a);
  list("product_nnz", [&] { return product_nnz(a, b); }, a, b);
  list("plan_product", [&] { return plan_product(a, b); }, a, b);
  list("galerkin_product", [&] { return galerkin_product(a, p); }, a, p);
  list("plan_galerkin", [&] { return plan_galerkin(a, p); }, a, p);
  list("masked_product", [&] { return masked_product(a, b, a); }, a, b);
  list("outside a mask", [&] { return masked_product(a, b, a, Masking::outside); }, a, b);
  list("top_k_product", [&] { return top_k_product(a, b, 5); }, a, b);
  list("A + B", [&] { return a + t; }, a, t);
  list("A + A'", [&] { return a + a.transpose(); }, a, a);
  list("hadamard", [&] { return hadamard(a, t); }, a, t);

  const auto plan = plan_product(a, b);
  Matrix c = plan.multiply(a, b);
  list("planned product", [&] { plan.multiply(a, b, c); }, a, b, c);
  const auto galerkin = plan_galerkin(a, p);
  Matrix coarse = galerkin.multiply(a, p);
  list("planned Galerkin", [&] { galerkin.multiply(a, p, coarse); }, a, p, coarse);
  const Bsr<double> left = to_bsr(a, {3, 3});
  const Bsr<double> right = to_bsr(b, {3, 3});
  list("blocks * blocks", [&] { return left * right; }, left, right);
}

void dense_products(const Lister& list, const Matrix& a) {
  const Vector<double> x(a.rows(), 1.0, a.device());
  Vector<double> y = x.clone();
  const Dense<double> xs(a.rows(), wide, 1.0, a.device());
  const Dense<double> by_cols(a.rows(), wide, 1.0, a.device(), Layout::col_major);
  Dense<double> ys = xs.clone();
  const Coo<double> triplets = to_coo(a);
  const Bsr<double> blocks = to_bsr(a, {3, 3});
  auto prepared = prepare(a);
  Matrix samples = a.clone();
  list("A * x", [&] { y = a * x; }, a, x, y);
  list("A' * x", [&] { y = a.transpose() * x; }, a, x, y);
  list("Coo * x", [&] { y = triplets * x; }, triplets, x, y);
  list("blocks * x", [&] { y = blocks * x; }, blocks, x, y);
  list("blocks' * x", [&] { y = blocks.transpose() * x; }, blocks, x, y);
  list("A * X", [&] { ys = a * xs; }, a, xs, ys);
  list("A * X by columns", [&] { ys = a * by_cols; }, a, by_cols, ys);
  list("A' * X", [&] { ys = a.transpose() * xs; }, a, xs, ys);
  list("blocks * X", [&] { ys = blocks * xs; }, blocks, xs, ys);
  list("prepare", [&] { return prepare(a); }, a);
  list("refresh", [&] { prepared.refresh(a); }, a, a);
  list("prepared * x", [&] { y = prepared * x; }, a, x, y);
  list("sampled_product", [&] { sampled_product(1, xs, ys.transpose(), 0, samples); }, a, xs, ys);
  list("X - 2 Y", [&] { ys = xs - 2.0 * ys; }, xs, ys, ys);
  list("change of layout", [&] { assign(ys.view(), by_cols.view()); }, by_cols, ys);
  list("hadamard of X", [&] { ys = hadamard(xs, xs); }, xs, ys);
  list("norm of X", [&] { return norm(xs); }, xs);
  list("sum of X", [&] { return sum(xs); }, xs);
  list("dot", [&] { return dot(x, y); }, x, y);
  list("axpy", [&] { axpy(2.0, x, y); }, x, y, y);
}

void toolbox(const Lister& list, const Matrix& a) {
  const Device device = a.device();
  const std::int64_t n = a.rows();
  const Vector<double> d(n, 2.0, device);
  const Buffer<int> order = shuffled(n, device);
  const Matrix two = identity<double>(2, device);
  Matrix scaled = a.clone();
  list("norm", [&] { return norm(a); }, a);
  list("A *= s", [&] { scaled *= -1.0; }, a);
  list("abs", [&] { return abs(a); }, a);
  list("cast", [&] { return cast<float, std::int64_t>(a); }, a);
  list("scale_rows", [&] { return scale_rows(a, d); }, a, d);
  list("scale_cols", [&] { return scale_cols(a, d); }, a, d);
  list("row_sums", [&] { return row_sums(a); }, a);
  list("col_sums", [&] { return col_sums(a); }, a);
  list("row_norms", [&] { return row_norms(a); }, a);
  list("col_norms", [&] { return col_norms(a); }, a);
  list("diagonal", [&] { return diagonal(a); }, a);
  list("prune", [&] { return prune(a, 0.5); }, a);
  list("lower_triangle", [&] { return lower_triangle(a); }, a);
  list("slice_rows", [&] { return slice_rows(a, 1, n); }, a);
  list("slice_cols", [&] { return slice_cols(a, 1, n); }, a);
  list("select_rows", [&] { return select_rows(a, order); }, a);
  list("select_cols", [&] { return select_cols(a, order); }, a);
  list("permute", [&] { return permute(a, order); }, a);
  list("identity", [&] { return identity<double>(n, device); });
  list("diagonal_matrix", [&] { return diagonal_matrix(d); }, d);
  list("kron", [&] { return kron(a, two); }, a);
  list("vstack", [&] { return vstack(a, a); }, a);
  list("hstack", [&] { return hstack(a, a); }, a);
}

/// The least for a solver is A and four vectors, in each product.
void solvers(const Lister& list, const Visit& visit, const Matrix& a) {
  constexpr int steps = 12;
  const Matrix symmetric = a + a.transpose();
  const Matrix k = symmetric + diagonal_matrix(row_norms(symmetric, Norm::one)) +
                   1e-6 * identity<double>(a.rows(), a.device());
  list("jacobi", [&] { return jacobi(k); }, k);
  list("block_jacobi", [&] { return block_jacobi(k, 4); }, k);

  const Vector<double> b = row_norms(k);
  const std::size_t product_bytes = bytes_of(k) + 4 * bytes_of(b);
  for (const SolveMethod method :
       {SolveMethod::cg, SolveMethod::gmres, SolveMethod::bicgstab, SolveMethod::lsqr}) {
    const int products = method == SolveMethod::cg || method == SolveMethod::gmres ? 1 : 2;
    const auto run = [&] {
      Vector<double> x;
      return solve(method, k, b, x, {.rtol = 0, .max_iterations = steps}).iterations;
    };
    visit({name(method), run, [&] { return run() * products * product_bytes; }});
  }
  const auto run = [&] { return lanczos(k, {.max_iterations = steps}).iterations; };
  visit({"lanczos", run, [&] { return run() * product_bytes; }});
}

}  // namespace

void for_each_operation(const Csr<double>& a, const Visit& visit) {
  const Lister list(visit, a.device());
  conversions(list, a);
  sparse_products(list, a);
  dense_products(list, a);
  toolbox(list, a);
  solvers(list, visit, a);
}

}  // namespace sparsa::bench
