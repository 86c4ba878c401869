// The toolbox against plain loops, on every shape of row.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include <sparsa/error.hpp>
#include <sparsa/io.hpp>
#include <sparsa/to_blocks.hpp>
#include <sparsa/toolbox.hpp>

#include "support/compare.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"
#include "toolbox/plain_loops.hpp"

namespace sparsa::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Z = std::complex<double>;
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

std::vector<int> shuffled(std::int64_t count) {
  std::vector<int> order = numbers(0, count);
  std::shuffle(order.begin(), order.end(), std::mt19937(count));
  return order;
}

/// Some twice and some not at all.
std::vector<int> some_of(std::int64_t count) {
  Generator make;
  std::vector<int> chosen(count / 2);
  for (int& index : chosen) index = static_cast<int>(make.integer({0, count - 1}));
  return chosen;
}

template <class Matrix>
void check_row_reductions(const Matrix& x, const Reference& a) {
  const Reference scale = norms_of_rows(a, Norm::one);
  const double eps = 8 * epsilon<typename Matrix::value_type>;
  EXPECT_TRUE(close(as_column(row_sums(x)), sums_of_rows(a), scale, eps));
  for (const Norm norm : {Norm::one, Norm::two, Norm::infinity}) {
    EXPECT_TRUE(close(as_column(row_norms(x, norm)), norms_of_rows(a, norm), scale, eps));
  }
}

void check_rowwise(const Csr<Z>& x, const Reference& a) {
  check_row_reductions(x, a);
  check_row_reductions(x.adjoint(), conjugated(transposed(a)));
  for (const std::int64_t offset : {-2, 0, 1}) {
    const std::int64_t count =
        std::min(a.rows + std::min(offset, 0L), a.cols - std::max(offset, 0L));
    std::vector<Scalar> expected(std::max(count, 0L));
    for (const auto& [row, col, value] : triplets_of(a)) {
      if (col - row == offset) expected[std::min(row, col)] = value;
    }
    EXPECT_EQ(diagonal(x, offset).to_vector(), expected);
    EXPECT_EQ(diagonal(x.transpose(), -offset).to_vector(), expected);
  }
  const auto factor = [](std::int64_t i) { return Z(0, 1 << i % 5); };
  const auto factors = [&](std::int64_t count) {
    std::vector<Z> all;
    for (const int i : numbers(0, count)) all.push_back(factor(i));
    return Vector<Z>(all, x.device());
  };
  EXPECT_TRUE(same(download(scale_rows(x, factors(a.rows))),
                   with_values(a, [&](const Triplet& e) { return e.value * factor(e.row); })));
  EXPECT_TRUE(same(download(scale_cols(x, factors(a.cols))),
                   with_values(a, [&](const Triplet& e) { return e.value * factor(e.col); })));
}

void check_selections(const Csr<Z>& x, const Reference& a) {
  EXPECT_TRUE(same(download(prune(x, 1.4)),
                   filtered(a, [](const Triplet& e) { return std::abs(e.value) > 1.4; })));
  EXPECT_TRUE(same(download(upper_triangle(x, 1)),
                   filtered(a, [](const Triplet& e) { return e.col > e.row; })));
  EXPECT_TRUE(same(download(lower_triangle(x)),
                   filtered(a, [](const Triplet& e) { return e.col <= e.row; })));
  EXPECT_TRUE(
      same(download(slice_rows(x, a.rows / 3, a.rows)), rows_at(a, numbers(a.rows / 3, a.rows))));
  EXPECT_TRUE(same(download(slice_cols(x, a.cols / 3, a.cols / 2)),
                   cols_at(a, numbers(a.cols / 3, a.cols / 2))));
  EXPECT_TRUE(same(download(select_rows(x, some_of(a.rows))), rows_at(a, some_of(a.rows))));
  std::vector<int> cols = some_of(a.cols);
  EXPECT_TRUE(same(download(select_cols(x, cols)), cols_at(a, cols)));
  std::ranges::sort(cols);
  EXPECT_TRUE(same(download(select_cols(x, Buffer<int>(cols, x.device()))), cols_at(a, cols)));
  cols = shuffled(a.cols);
  cols.resize(a.cols / 2);
  EXPECT_TRUE(same(download(select_cols(x, cols)), cols_at(a, cols)));
  EXPECT_TRUE(same(download(permute(x, shuffled(a.rows), shuffled(a.cols))),
                   cols_at(rows_at(a, shuffled(a.rows)), shuffled(a.cols))));
}

void check_compositions(const Csr<Z>& x, const Reference& a) {
  const Csr<Z> upper = upper_triangle(x);
  EXPECT_TRUE(
      same(download(vstack(x, upper.conjugate())), stacked(a, conjugated(download(upper)))));
  EXPECT_TRUE(same(download(hstack(upper, x)),
                   transposed(stacked(transposed(download(upper)), transposed(a)))));
  const Reference small = from_rows({{2, 0}, {0, 0}, {-1, Z(0, 4)}});
  EXPECT_TRUE(same(download(kron(x, upload<Z>(small, x.device()))), kronecker(a, small)));
  EXPECT_TRUE(same(download(kron(upload<Z>(small, x.device()), x)), kronecker(small, a)));
}

void check_all(const Reference& a, Device device) {
  SCOPED_TRACE(testing::Message() << a.rows << " x " << a.cols << ", " << a.nnz() << " entries");
  const Csr<Z> x = upload<Z>(a, device);
  check_rowwise(x, a);
  check_selections(x, a);
  check_compositions(x, a);
}

SPARSA_SUITE_ON_EACH_DEVICE(Toolbox);

TEST_P(Toolbox, RowsOfEveryLength) {
  const ThreadCount threads(3);
  Generator make;
  const std::int64_t entries = emulated() ? 3000 : 70'000;
  for (const std::int64_t longest : {1, 12, 400}) {
    check_all(make.scattered(entries / longest, 2 * longest, {0, longest}), device());
  }
  check_all(make.rows_of_lengths({0, 1024, 0, 0, 5, entries, 1, 0}, entries), device());
  check_all(make.power_law(entries / 10, entries / 3), device());
}

TEST_P(Toolbox, EmptyShapesAndRows) {
  for (const auto& [rows, cols] : {std::pair(0, 0), {0, 3}, {3, 0}, {4, 2}}) {
    check_all(from_triplets(rows, cols, {}), device());
  }
  check_all(from_triplets(900, 4, {{450, 3, 1.0}}), device());
}

TEST_P(Toolbox, RealMatrices) {
  if (emulated()) GTEST_SKIP() << "too large for the emulator";
  for (const char* name : {"matrices/wiki-Vote.mtx.xz", "matrices/conf6_0-4x4-30.mtx.xz"}) {
    SPARSA_SKIP_WITHOUT_DATA(name);
    check_all(download(read<Csr<Z>>(data_folder() / name)), device());
  }
}

TEST_P(Toolbox, EveryType) {
  Generator make;
  const Reference source = make.scattered(30, 30, {0, 9});
  const Reference two = from_rows({{2}});
  for_each_type_pair([&]<class T, class I> {
    const Reference a = rounded<T>(source);
    const Csr<T, I> x = upload<T, I>(a, device());
    check_row_reductions(x, a);
    const Csr<T, I> doubled = kron(upload<T, I>(two, device()), x);
    EXPECT_TRUE(same(download(doubled), kronecker(two, a)));
    EXPECT_TRUE(same(download(scale_rows(x, Vector<T>(30, 2, device()))), download(doubled)));
    EXPECT_TRUE(same(download(slice_cols(hstack(doubled, prune(x)), 30, 60)), a));
    EXPECT_TRUE(same(download(select_cols(x, {7, 2})), cols_at(a, {7, 2})));
    EXPECT_TRUE(same(download(diagonal_matrix<I>(diagonal(identity<T, I>(1, device())))),
                     from_rows({{1}})));
    EXPECT_TRUE(same(download(cast<Z, std::int32_t>(x)), a));
    EXPECT_TRUE(same(download(cast<T, I>(upload<Z>(source, device()))), a));
  });
}

TEST_P(Toolbox, FunctionsOfValuesKeepTheFormat) {
  const Reference a = from_rows({{Z(3, -4), 0}, {Z(0, 2), 1}});
  Csr<Z> x = upload<Z>(a, device());
  EXPECT_THAT(download(abs(x)).values, ElementsAre(5.0, 2.0, 1.0));
  EXPECT_THAT(download(real(x)).values, ElementsAre(3.0, 0.0, 1.0));
  EXPECT_THAT(download(imag(x.conjugate())).values, ElementsAre(4.0, -2.0, 0.0));
  EXPECT_THAT(download(ones_like(x)).values, ElementsAre(1.0, 1.0, 1.0));
  EXPECT_EQ(download(reciprocal(x)).values[1], Z(0, -0.5));

  using W = std::complex<float>;
  const Csc<W, std::int64_t> by_columns = cast<W, std::int64_t>(x.transpose());
  const Coo<W, std::int64_t> triplets = cast<W, std::int64_t>(to_coo(x));
  const Bsr<W, std::int64_t> blocks = cast<W, std::int64_t>(to_bsr(x, {1, 2}));
  EXPECT_TRUE(same(download(to_csr(by_columns)), transposed(a)));
  EXPECT_TRUE(same(download(to_csr(triplets)), a));
  EXPECT_TRUE(same(download(prune(blocks)), a));

  const Dense<Z> d = to_dense(x);
  EXPECT_THAT(cast<float>(d).to_vector(), ElementsAre(3, 0, 0, 1));
  EXPECT_EQ(imag(2 * d.transpose()).at(0, 1), 4);
  const Vector<double> every_other = abs(VectorView<const Z>(2, d.data(), 2, device()));
  EXPECT_THAT(cast<Z>(reciprocal(every_other)).to_vector(), ElementsAre(0.2, 0.5));

  x *= 4;
  x.view() /= Z(0, 2);
  EXPECT_THAT(download(x).values, ElementsAre(Z(-8, -6), 4.0, Z(0, -2)));
}

TEST_P(Toolbox, ExtremeValues) {
  const auto x = upload<Z>(from_triplets(4, 2,
                                         {{0, 0, 3e300},
                                          {0, 1, Z(0, 4e300)},
                                          {1, 0, 3e-300},
                                          {1, 1, 4e-300},
                                          {2, 0, nan},
                                          {2, 1, inf},
                                          {3, 0, 0.0},
                                          {3, 1, -0.0}}),
                           device());
  const std::vector<double> norms = row_norms(x).to_vector();
  EXPECT_DOUBLE_EQ(norms[0], 5e300);
  EXPECT_DOUBLE_EQ(norms[1], 5e-300);
  EXPECT_TRUE(std::isnan(norms[2]));
  EXPECT_TRUE(std::isnan(row_norms(x, Norm::infinity).at(2)));
  EXPECT_TRUE(std::isnan(col_norms(x, Norm::infinity).at(0)));
  EXPECT_EQ(col_sums(x).at(1), Z(inf, 4e300));
  EXPECT_THAT(download(prune(x)).offsets, ElementsAre(0, 2, 4, 6, 6));
  EXPECT_THAT(download(prune(x, 3e300)).offsets, ElementsAre(0, 1, 1, 3, 3));
  EXPECT_EQ(band(x, INT64_MIN, INT64_MAX).nnz(), 8);
  EXPECT_EQ(band(x, 1, -1).nnz(), 0);
  EXPECT_EQ(diagonal(x, INT64_MIN).size(), 0);
}

TEST_P(Toolbox, Diagonals) {
  const Vector<double> d({1, 2}, device());
  EXPECT_TRUE(same(download(diagonal_matrix(d, 1)), from_rows({{0, 1, 0}, {0, 0, 2}, {0, 0, 0}})));
  EXPECT_TRUE(same(download(diagonal_matrix(d, -1)), from_rows({{0, 0, 0}, {1, 0, 0}, {0, 2, 0}})));
  EXPECT_TRUE(same(download(identity<double>(2, device())), from_rows({{1, 0}, {0, 1}})));
  EXPECT_EQ(identity<double>(0, device()).rows(), 0);
}

TEST_P(Toolbox, MemoryDoesNotFollowTheColumns) {
  constexpr std::int64_t cols = std::int64_t{1} << 40;
  const auto x = upload<double, std::int64_t>(
      from_triplets(2, cols, {{0, 5, 1.0}, {0, cols - 1, 2.0}, {1, 9, 3.0}}), device());
  EXPECT_TRUE(
      same(download(select_cols(x, {cols - 1, 5, 6, 5})), from_rows({{2, 1, 0, 1}, {0, 0, 0, 0}})));
  EXPECT_THROW((cast<double, std::int32_t>(x)), IndexOverflow);
  EXPECT_THROW(kron(x, x), IndexOverflow);
}

TEST_P(Toolbox, RefusesBadArguments) {
  const auto x = upload(from_rows({{1, 2, 0}, {0, 3, 4}}), device());
  const auto refusal = [](auto action) { return message_of<InvalidArgument>(action); };
  EXPECT_THAT(refusal([&] { select_rows(x, {0, 2}); }), HasSubstr("row 2 of a matrix with 2 rows"));
  EXPECT_THAT(refusal([&] { select_cols(x, {-1}); }), HasSubstr("column -1"));
  EXPECT_THAT(refusal([&] { permute(x, {1, 0}, {2, 0, 2}); }), HasSubstr("column 2 twice"));
  EXPECT_THAT(refusal([&] { permute(x, {1, 0}); }), HasSubstr("3 columns cannot have 2"));
  EXPECT_THAT(refusal([&] { slice_rows(x, 1, 3); }), HasSubstr("rows from 1 to before 3"));
  EXPECT_THAT(refusal([&] { vstack(x, x.transpose()); }), HasSubstr("3 x 2 matrix below a 2 x 3"));
  EXPECT_THAT(refusal([&] { hstack(std::vector<Csr<double>>()); }), HasSubstr("no matrices"));
  EXPECT_THAT(refusal([&] { scale_rows(x, Vector<double>(3, device())); }), HasSubstr("3 factors"));
  EXPECT_THROW(prune(x, nan), InvalidArgument);
  EXPECT_THROW(identity<double>(-1, device()), InvalidArgument);

  const auto wide = upload(Generator().full(1, 50'000), device());
  EXPECT_THROW(kron(wide, wide.transpose()), IndexOverflow);
  EXPECT_THROW(select_rows(wide, std::vector<int>(50'000)), IndexOverflow);
}

TEST_P(Toolbox, AssemblySumsNewValuesIntoTheSameMatrix) {
  Generator make;
  std::vector<Triplet> triplets = make.triplets(40, 40, 4000);
  triplets.resize(7000, triplets[0]);
  const auto plan = plan_assembly(upload<Z>(40, 40, triplets, device()));
  Csr<Z> a;
  const Z* stored = nullptr;
  for (int step = 0; step < 3; ++step) {
    std::vector<Z> values;
    for (Triplet& triplet : triplets) {
      triplet.value = Z(make.integer({-9, 9}), make.integer({-9, 9}));
      values.push_back(triplet.value);
    }
    plan.assemble(Vector<Z>(values, device()), a);
    EXPECT_TRUE(same(download(a), from_triplets(40, 40, triplets)));
    if (step == 0) stored = a.values();
    EXPECT_EQ(a.values(), stored);
  }
  EXPECT_EQ(plan.nnz(), a.nnz());
  EXPECT_THAT(message_of<InvalidArgument>([&] { plan.assemble(Vector<Z>(3, device())); }),
              HasSubstr("there are 3 values, but 7000 are needed"));
  EXPECT_THROW(AssemblyPlan<Z>().assemble(Vector<Z>()), InvalidArgument);
}

TEST_P(Toolbox, AssemblyOfAWideMatrixOnSeveralThreads) {
  const ThreadCount threads(3);
  Generator make;
  constexpr std::int64_t cols = 1 << 30;
  std::vector<Triplet> triplets = make.triplets(900, 30, emulated() ? 2000 : 50'000);
  std::vector<double> values;
  for (Triplet& triplet : triplets) {
    triplet.col *= cols / 30;
    triplet.value = values.emplace_back(make.integer({-9, 9}));
  }
  const auto plan = plan_assembly(upload(900, cols, triplets, device()));
  EXPECT_TRUE(same(download(plan.assemble(Vector<double>(values, device()))),
                   from_triplets(900, cols, triplets)));
}

TEST_P(Toolbox, AssemblyFromTheMatrixItselfOrFromNothing) {
  const auto plan = plan_assembly(upload(1, 2, {{0, 1, 0.0}, {0, 0, 0.0}}, device()));
  Csr<double> a = plan.assemble(Vector<double>({1, 2}, device()));
  plan.assemble(VectorView<const double>(2, a.values(), device()), a);
  EXPECT_THAT(download(a).values, ElementsAre(1.0, 2.0));
  plan_assembly(Coo<double>(3, 4, device())).assemble(Vector<double>(), a);
  EXPECT_TRUE(same(download(a), from_triplets(3, 4, {})));
  EXPECT_EQ(a.device(), device());
}

}  // namespace
}  // namespace sparsa::test
