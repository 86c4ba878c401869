#include <cmath>

#include "mpi/spread.hpp"

namespace sparsa::test {
namespace {

SPARSA_SUITE_ON_EACH_DEVICE(Products);

using Complex = std::complex<double>;
constexpr double tolerance = epsilon<double>;

/// Meshes have a band of rows without ghosts, and scattered matrices have none.
std::vector<Reference> square_matrices(Generator& g) {
  return {g.star_stencil({5, 4, 9}),
          g.scattered(61, 61, {0, 9}),
          g.arrow(40),
          g.full(2, 2),
          g.scattered(9, 9, {0, 0}),
          g.full(0, 0)};
}

template <class Matrix>
testing::AssertionResult holds_product(const Matrix& c, const Reference& a, const Reference& b,
                                       double epsilon = tolerance) {
  return is_product(download(c), rows_of(a, c.row_parts().own()), b, epsilon);
}

Reference sum_of(const Reference& a, Scalar factor, const Reference& b) {
  std::vector<Triplet> all = triplets_of(a);
  for (const Triplet& t : triplets_of(b)) all.push_back({t.row, t.col, factor * t.value});
  return from_triplets(a.rows, a.cols, all);
}

/// Whether y is A * x + beta * old.
testing::AssertionResult is_update(const mpi::Dense<Complex>& y, const Reference& a,
                                   const Reference& x, Scalar beta, const Reference& old) {
  const mpi::Window own = y.row_parts().own();
  const Reference scale = sum_of(product(magnitudes(a), magnitudes(x)), 2, magnitudes(old));
  return close(download(y), rows_of(sum_of(product(a, x), beta, old), own), rows_of(scale, own),
               tolerance);
}

template <class View>
void check_dense_products(Generator& g, const View& matrix, const Reference& a) {
  for (const std::int64_t width : {1, 5}) {
    const Reference x = g.full(a.cols, width);
    const Reference old = g.full(a.rows, width);
    const auto operand = spread_dense<Complex>(x, matrix.col_parts(), matrix.device());
    auto y = spread_dense<Complex>(old, matrix.row_parts(), matrix.device());
    multiply(1, matrix, operand, {0, 2}, y);
    EXPECT_TRUE(is_update(y, a, x, {0, 2}, old));
    y = spread_dense<Complex>(filled(old, NAN), matrix.row_parts(), matrix.device());
    multiply(1, matrix, operand, 0, y);
    EXPECT_TRUE(is_update(y, a, x, 0, old));
  }
}

TEST_P(Products, WithDenseOperands) {
  Generator g;
  std::vector<Reference> matrices = square_matrices(g);
  matrices.push_back(g.scattered(23, 50, {0, 6}));
  for (const Reference& a : matrices) {
    const mpi::Partition rows = uneven(g, a.rows);
    const bool is_mesh = a.rows > 100;
    const auto matrix = spread<Complex>(a, rows, is_mesh ? rows : uneven(g, a.cols), device());
    const auto prepared = prepare(matrix);
    check_dense_products<mpi::CsrView<Complex>>(g, matrix, a);
    check_dense_products(g, matrix.conjugate(), conjugated(a));
    check_dense_products(g, matrix.adjoint(), conjugated(transposed(a)));
    check_dense_products<mpi::PreparedView<Complex>>(g, prepared, a);
    check_dense_products(g, prepared.transpose(), transposed(a));
  }
}

TEST_P(Products, ReadValuesAfreshUnlessPrepared) {
  Generator g;
  const Reference a = g.star_stencil({60, 1, 1});
  const Reference ones = filled(g.full(60, 1), 1);
  auto matrix = spread(filled(a, 1), device());
  auto prepared = prepare(matrix);
  const mpi::Vector<double> x(matrix.col_parts(), 1.0, device());
  EXPECT_TRUE(holds(matrix * x, product(filled(a, 1), ones)));

  VectorView<double> values(matrix.local().nnz(), matrix.local().values(), device());
  values *= 2.0;
  EXPECT_TRUE(holds(matrix * x, product(filled(a, 2), ones)));
  EXPECT_TRUE(holds(prepared * x, product(filled(a, 1), ones)));
  prepared.refresh(matrix);
  EXPECT_TRUE(holds(3 * prepared * x, product(filled(a, 6), ones)));

  auto y = x.clone();
  multiply(1, matrix, y, 0, y);
  EXPECT_TRUE(holds(y, product(filled(a, 2), ones)));
}

/// A rank needs nothing of the higher ones, so it runs ahead until its messages are not taken.
TEST_P(Products, InARowKeepTheirMessagesApart) {
  std::vector<Triplet> below{{0, 0, 1}};
  for (std::int64_t row = 1; row < 30; ++row) below.push_back({row, row - 1, 1});
  const Reference a = from_triplets(30, 30, below);
  const auto matrix = spread(a, device());
  mpi::Vector<double> x(matrix.col_parts(), device());
  mpi::Vector<double> y(matrix.row_parts(), device());
  world().together([&] {
    for (int step = 0; step < 20; ++step) {
      assign(x.local(), Vector<double>(x.local().size(), 1.0 * step, device()));
      multiply(step, matrix, x, 1, y);
    }
  });
  constexpr int sum_of_squares = 19 * 20 * 39 / 6;
  EXPECT_TRUE(holds(y, product(a, filled(Generator().full(30, 1), sum_of_squares))));
}

TEST_P(Products, WithOneRankOnItsCpu) {
  Generator g;
  const Reference a = g.scattered(30, 30, {1, 5});
  const Reference x = g.full(30, 1);
  const Device own = world().rank() == 0 ? Device::cpu() : device();
  const auto matrix = spread<Complex>(a, own);
  EXPECT_TRUE(holds_product(matrix * spread_dense<Complex>(x, matrix.col_parts(), own), a, x));
  EXPECT_TRUE(holds_product(matrix * matrix, a, a));
}

TEST_P(Products, SendOnlyWhatIsNeeded) {
  const Reference a = Generator().star_stencil({1000, 1, 1});
  const auto matrix = spread(a, device());
  const mpi::Vector<double> x(matrix.col_parts(), 1.0, device());
  const auto bytes_sent = [](const auto& work) {
    work();
    const std::int64_t before = world().traffic().bytes;
    work();
    return world().sum(world().traffic().bytes - before);
  };
  const std::int64_t neighbours = std::int64_t{2} * (world().size() - 1);
  EXPECT_EQ(bytes_sent([&] { matrix* x; }), neighbours * 8);
  EXPECT_EQ(bytes_sent([&] { matrix.transpose() * x; }), neighbours * 8);
  // A row of three entries: its length, its columns and its values. A plan sends the values alone.
  EXPECT_EQ(bytes_sent([&] { matrix* matrix; }), neighbours * (4 + 3 * 16));
  const auto plan = plan_product(matrix, matrix);
  EXPECT_EQ(bytes_sent([&] { plan.multiply(matrix, matrix); }), neighbours * 3 * 8);
}

TEST_P(Products, OfSparseMatricesHoweverTheyAreSpread) {
  Generator g;
  for (const Reference& a : square_matrices(g)) {
    const Reference b = g.scattered(a.cols, 33, {0, 5});
    const auto left = spread<Complex>(a, uneven(g, a.rows), uneven(g, a.cols), device());
    const auto right = spread<Complex>(b, left.col_parts(), uneven(g, b.cols), device());
    EXPECT_TRUE(holds_product(left * right, a, b));
    EXPECT_TRUE(holds_product(left * left, a, a));
    EXPECT_TRUE(holds_product(left.adjoint() * right, conjugated(transposed(a)), b));
    EXPECT_TRUE(holds_product(right * right.transpose(), b, transposed(b)));
    EXPECT_EQ((left * right).nnz(), product(a, b).nnz());
    EXPECT_EQ(product_work(left, right).products, product_count(a, b));
  }
}

TEST_P(Products, InEachType) {
  Generator g;
  const Reference a = g.scattered(30, 30, {1, 5});
  const Reference x = g.full(30, 2);
  const mpi::Partition parts = uneven(g, 30);
  for_each_type_pair([&]<class T, class I> {
    const auto matrix = spread<T, I>(a, parts, parts, device());
    const auto y = matrix * spread_dense<T>(x, parts, device());
    EXPECT_TRUE(holds_product(matrix * matrix, rounded<T>(a), rounded<T>(a), epsilon<T>));
    EXPECT_TRUE(holds_product(y, rounded<T>(a), rounded<T>(x), epsilon<T>));
  });
}

TEST_P(Products, PlansAndGalerkinProducts) {
  Generator g;
  for (Reference a : square_matrices(g)) {
    Reference p = g.scattered(a.rows, a.rows / 3 + 1, {0, 3});
    const mpi::Partition fine = uneven(g, a.rows);
    const mpi::Partition coarse = uneven(g, p.cols);
    const auto matrix = [&] { return spread<Complex>(a, fine, fine, device()); };
    const auto prolongator = [&] { return spread<Complex>(p, fine, coarse, device()); };
    const auto is_galerkin = [&](const mpi::Csr<Complex>& c) {
      const auto own_rows = [&](const Reference& middle, const Reference& side) {
        return product(rows_of(conjugated(transposed(side)), coarse.own()), product(middle, side));
      };
      return close(download(c), own_rows(a, p), own_rows(magnitudes(a), magnitudes(p)), tolerance);
    };
    EXPECT_TRUE(is_galerkin(galerkin_product(matrix(), prolongator())));
    const auto elsewhere = spread<Complex>(p, uneven(g, p.rows), coarse, device());
    EXPECT_TRUE(is_galerkin(galerkin_product(matrix(), elsewhere)));

    const auto plan = plan_product(matrix(), prolongator());
    const auto galerkin = plan_galerkin(matrix(), prolongator());
    mpi::Csr<Complex> ap;
    mpi::Csr<Complex> c;
    for (int round = 0; round < 2; ++round) {
      a = g.with_new_values(a);
      p = g.with_new_values(p);
      plan.multiply(matrix(), prolongator(), ap);
      galerkin.multiply(matrix(), prolongator(), c);
      EXPECT_TRUE(holds_product(ap, a, p));
      EXPECT_TRUE(is_galerkin(c));
    }
  }
}

TEST_P(Products, GlobalIndicesPass32BitsWhereLocalOnesDoNot) {
  // Each rank has its share of the columns, and that has to fit.
  const std::int64_t cols = (std::int64_t{INT32_MAX} - 1000) * world().size();
  Generator g;
  const Reference a = g.scattered(12, 12, {1, 4});
  const Reference b = g.with_columns_spread(g.scattered(12, 40, {1, 6}), cols);
  EXPECT_TRUE(holds_product(spread<Complex>(a, device()) * spread<Complex>(b, device()), a, b));
}

TEST_P(Products, TransposesSumsAndMoves) {
  Generator g;
  for (const Reference& a : square_matrices(g)) {
    const mpi::Partition parts = uneven(g, a.rows);
    const auto matrix = spread<Complex>(a, parts, parts, device());
    EXPECT_TRUE(holds(to_csr(matrix.adjoint()), conjugated(transposed(a))));
    EXPECT_TRUE(holds(matrix - matrix.transpose(), sum_of(a, -1, transposed(a))));
    const mpi::Partition rows = uneven(g, a.rows);
    EXPECT_TRUE(holds(redistribute(matrix, rows, uneven(g, a.cols)), a));
    EXPECT_TRUE(holds(matrix.to(Device::cpu()), a));
    double squares = 0;
    for (const Scalar value : a.values) squares += std::norm(value);
    EXPECT_NEAR(norm(matrix), std::sqrt(squares), 1e-12);
  }
}

TEST_P(Products, DenseAlgebra) {
  Generator g;
  const Reference x = g.full(17, 3);
  const auto dense = spread_dense<Complex>(x, uneven(g, 17), device());
  EXPECT_TRUE(holds(redistribute(dense, uneven(g, 17)), x));
  EXPECT_TRUE(holds(transposed(dense, uneven(g, 3)), transposed(x)));
  EXPECT_TRUE(holds(2 * dense - dense, x));

  const mpi::Vector<Complex> u(uneven(g, 25), Complex(0, 1), device());
  auto v = u + u;
  axpy(1, u, v);
  EXPECT_EQ(dot(u, v), Complex(75));
  EXPECT_EQ(sum(v), Complex(0, 75));
  EXPECT_NEAR(norm(1e300 * u) / 1e300, 5, 1e-14);
}

TEST(Assembly, SumsTripletsFromAnyRankAndBalancesThem) {
  Generator g;
  std::vector<Triplet> all = g.triplets(30, 3000, 3000);
  for (const Triplet& t : g.triplets(3000, 3000, 1000)) all.push_back(t);
  const mpi::Window own = uneven(g, std::ssize(all)).own();
  const auto triplets = upload<Complex, std::int64_t>(
      3000, 3000, {all.begin() + own.first, all.begin() + own.last}, Device::cpu());
  const mpi::Csr<Complex> a(world(), triplets);
  EXPECT_TRUE(holds(a, from_triplets(3000, 3000, all)));
  EXPECT_LT(a.local().nnz() + a.local().rows(), 7000 / world().size() + 200);

  const mpi::ProductWork work = product_work(a, a);
  const Reference whole = from_triplets(3000, 3000, all);
  const Reference share = rows_of(whole, work.balanced_rows.own());
  EXPECT_LT(product_count(share, whole), (work.products + 7000) / world().size() + 1000);
}

TEST(Assembly, OnHalvesOfTheRanksThatWorkApart) {
  const int half = world().rank() % 2;
  MPI_Comm split = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, half, 0, &split);
  const mpi::Communicator ranks(split);
  MPI_Comm_free(&split);
  const Reference a = Generator(half).scattered(20 + half, 20 + half, {1, 4});
  const mpi::Window own = mpi::Partition::even(ranks, a.rows).own();
  const mpi::Csr<Complex> matrix(ranks, upload<Complex, std::int64_t>(rows_of(a, own), {}));
  EXPECT_TRUE(holds_product(matrix * matrix, a, a));
}

TEST(Large, AMessageOfMoreThan2To31Bytes) {
  constexpr std::int64_t size = (std::int64_t{1} << 28) + 1000;
  if (world().sum(Device::cpu().available_memory() < 10e9 ? 1 : 0) > 0) {
    GTEST_SKIP() << "needs 10 GB of memory";
  }
  const auto all_on = [&](int rank) {
    return mpi::Partition::of_counts(world(), world().rank() == rank ? size : 0);
  };
  mpi::Vector<double> x(all_on(0), 1.0);
  constexpr std::int64_t step = 1 << 20;
  for (std::int64_t i = 0; i < x.local().size(); i += step) x.local().data()[i] += i;
  x = redistribute(x, all_on(world().size() - 1));
  for (std::int64_t i = 0; i < x.local().size(); i += step) EXPECT_EQ(x.local().data()[i], i + 1);
  EXPECT_EQ(sum(x), size + step * 256 * 257 / 2);
}

}  // namespace
}  // namespace sparsa::test
