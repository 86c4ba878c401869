// What expressions promise beyond their values: laziness, no temporaries, safe aliasing and errors.

#include <cmath>
#include <cstddef>

#include <sparsa/sparsa.hpp>

#include "dense/table.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"

namespace sparsa::test {
namespace {

using namespace std::complex_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Z = std::complex<double>;

/// How many buffers `action` allocates once the matrices in it have been analysed.
std::size_t allocations_of(Device device, const std::function<void()>& action) {
  action();
  const std::size_t before = device.memory_usage().allocations;
  action();
  return device.memory_usage().allocations - before;
}

template <Value T = double>
Csr<T> square(Device device) {
  return upload<T>(from_rows({{1, 2, 0}, {0, 0, 0}, {0, 3, 4}}), device);
}

SPARSA_SUITE_ON_EACH_DEVICE(Expressions);

TEST_P(Expressions, LinearCombinationsAllocateNothing) {
  const Csr<Z> a = square<Z>(device());
  const Vector<Z> x(3, 1.0, device());
  const Dense<Z> d(3, 3, 1i, device(), Layout::col_major);
  Vector<Z> y(3, device());
  Dense<Z> e(3, 3, device());
  const auto count = [](const std::function<void()>& f) { return allocations_of(device(), f); };
  EXPECT_EQ(count([&] { y = 2.0 * a.adjoint() * x + 3.0 * y; }), 0);
  EXPECT_EQ(count([&] { y = x - a * (2 * x) + a.transpose() * x.conjugate() - y / 2; }), 0);
  EXPECT_EQ(count([&] { y = x + x + x + x + x + y + hadamard(x, y); }), 0);
  EXPECT_EQ(count([&] { e = to_dense(a) * d + d * a - 1i * to_dense(a).adjoint() + e; }), 0);
  EXPECT_EQ(count([&] { e -= (a * d).adjoint() + to_dense(a); }), 0);
  EXPECT_EQ(count([&] { e = hadamard(to_dense(a), d) + d; }), 0);
  EXPECT_EQ(count([&] { const Dense<Z> fresh = to_dense(a) + 2.0 * to_dense(a) + a * d; }), 1);
}

TEST_P(Expressions, ColumnsOfOneMatrixCombineInPlace) {
  Dense<double> basis = dense_of(table_of({{1, 10}, {2, 20}, {3, 30}}), device());
  const VectorView<double> first(3, basis.data(), 2, device());
  const VectorView<double> second(3, basis.data() + 1, 2, device());
  EXPECT_EQ(allocations_of(device(), [&] { second -= 2 * first; }), 0);
  EXPECT_THAT(basis.to_vector(), ElementsAre(1, 6, 2, 12, 3, 18));
}

TEST_P(Expressions, HugeDenseFormsAreNeverMade) {
  constexpr std::int64_t n = 20'000;
  const Csr<double> a = to_csr(Coo<double>(n, n, {0, n - 1}, {n - 1, 5}, {3, -4}, device()));
  const Vector<double> x(n, 2.0, device());
  const MemoryAllowance allowance(device(), 10'000'000);
  const auto lazy = to_dense(a);
  EXPECT_EQ(lazy.rows(), n);
  EXPECT_EQ(norm(2 * lazy), 10);
  EXPECT_EQ(sum(lazy - 3 * lazy.transpose()), 2);
  EXPECT_EQ(lazy(n - 1, 5), -4);
  EXPECT_EQ(hadamard(lazy, lazy)(0, n - 1), 9);
  EXPECT_EQ(sum(-lazy.transpose() * x), 2);
  EXPECT_THAT(message_of<OutOfMemory>([&] { const Dense<double> all = lazy; }),
              AllOf(HasSubstr("20000 x 20000"), HasSubstr("3.20 GB")));
}

TEST_P(Expressions, ReadTheirOperandsWhenUsed) {
  Vector<double> x({1, 2, 3}, device());
  const Csr<double> a = square(device());
  const auto lazy = a * x;
  x *= 10;
  EXPECT_THAT(Vector<double>(lazy).to_vector(), ElementsAre(50, 0, 180));
}

TEST_P(Expressions, HoldTemporariesUntilTheyEnd) {
  const Csr<double> a = square(device());
  const std::size_t before = device().memory_usage().in_use;
  {
    const auto e = to_dense(a * a) + Dense<double>(3, 3, 1.0, device());
    const auto scaled = 2 * (3 * (a * a).adjoint());
    const auto f = -square(device()) * Vector<double>(3, 1.0, device()).conjugate();
    const Dense<double> reusing_freed_memory(3, 3, NAN, device());
    EXPECT_TRUE(same(table_of(e), table_of({{2, 3, 1}, {1, 1, 1}, {1, 13, 17}})));
    EXPECT_EQ(to_dense(scaled)(1, 2), 72);
    EXPECT_THAT(Vector<double>(f).to_vector(), ElementsAre(-3, 0, -7));
  }
  EXPECT_EQ(device().memory_usage().in_use, before);
}

TEST_P(Expressions, MayReadTheirTarget) {
  const Csr<double> a = square(device());
  Vector<double> x({1, 2, 3}, device());
  const double* const elements = x.data();
  x = a * x;
  EXPECT_THAT(x.to_vector(), ElementsAre(5, 0, 18));
  x = a * x + a.transpose() * x - x;
  EXPECT_THAT(x.to_vector(), ElementsAre(5, 64, 126));
  EXPECT_EQ(x.data(), elements);

  VectorView<double> tail(2, x.data() + 1, device());
  assign(tail, VectorView<double>(2, x.data(), device()));
  EXPECT_THAT(x.to_vector(), ElementsAre(5, 5, 64));

  x = tail;
  EXPECT_THAT(x.to_vector(), ElementsAre(5, 64));

  Dense<double> d = dense_of(table_of({{1, 2}, {3, 4}}), device());
  d = d.transpose();
  EXPECT_THAT(d.to_vector(), ElementsAre(1, 3, 2, 4));
  d += d.transpose();
  EXPECT_THAT(d.to_vector(), ElementsAre(2, 5, 5, 8));
}

TEST_P(Expressions, MayWriteIntoTheValuesOfTheirMatrix) {
  Csr<double> a = upload(from_rows({{0, 2}, {3, 0}}), device());
  const Vector<double> x({1, 10}, device());
  VectorView<double>(2, a.values(), device()) = x + a * x;
  EXPECT_TRUE(same(download(a), from_rows({{0, 21}, {13, 0}})));
}

TEST_P(Expressions, ZeroFactorsReadNothing) {
  const Csr<double> a = square(device());
  const Vector<double> x({1, 2, 3}, device());
  Vector<double> y(3, NAN, device());
  y = 2 * a * x + 0 * y;
  EXPECT_THAT(y.to_vector(), ElementsAre(10, 0, 36));
  y = Vector<double>({NAN, INFINITY, NAN}, device());
  y = 0 * a.transpose() * x + 0 * y;
  EXPECT_THAT(y.to_vector(), ElementsAre(0, 0, 0));
}

TEST_P(Expressions, TakeNumbersOfAnyType) {
  const Vector<std::complex<float>> x(1, 1.0F, device());
  const Csr<std::complex<float>> a = upload<std::complex<float>>(from_rows({{1}}), device());
  EXPECT_EQ(Z(sum(2 * x + x * 0.5 + 3UL * x + x / 4.0L + 1i * x + Complex<float>(0, 2) * x)),
            5.75 + 3i);
  EXPECT_EQ(Z(sum(a * 3 * x - a / 2 * x)), 2.5);
}

TEST_P(Expressions, VectorsOnTheLeftAreRows) {
  const Csr<double> a = upload(from_rows({{1, 2, 0}, {0, 3, 4}}), device());
  const Vector<double> x({1, 10}, device());
  EXPECT_THAT(Vector<double>(2 * x * a).to_vector(), ElementsAre(2, 64, 80));
  EXPECT_TRUE(same(table_of(x.transpose() * a), table_of({{1, 32, 40}})));
}

TEST_P(Expressions, OwnersTakeTheShapeThatIsAssigned) {
  const Csr<double> a = upload(from_rows({{1, 2, 0}, {0, 3, 4}}), device());
  Vector<double> x(3, 1.0, device());
  Vector<double> total;
  total -= a * x;
  EXPECT_EQ(total.device(), device());
  x = a * x;
  EXPECT_THAT(x.to_vector(), ElementsAre(3, 7));
  EXPECT_THAT(total.to_vector(), ElementsAre(-3, -7));

  Dense<double> y = a * Dense<double>(3, 5, 1.0, device(), Layout::col_major);
  EXPECT_EQ(y.layout(), Layout::col_major);
  y = to_dense(a);
  EXPECT_THAT(y.to_vector(), ElementsAre(1, 0, 2, 3, 0, 4));
}

TEST_P(Expressions, NameShapesThatDoNotMatch) {
  const Csr<double> a = square(device());
  Vector<double> x(3, 1.0, device());
  Vector<double> y(4, 1.0, device());
  const auto message = [](const auto& f) { return message_of<InvalidArgument>(f); };
  const auto names_both = AllOf(HasSubstr("3 x "), HasSubstr("4 x 1"));
  EXPECT_THAT(message([&] { a* y; }), names_both);
  EXPECT_THAT(message([&] { y += x; }), names_both);
  EXPECT_THAT(message([&] { hadamard(x, y); }), names_both);
  EXPECT_THAT(message([&] { y.view() = a * x; }), names_both);
  EXPECT_THAT(message([&] { y = to_dense(a); }), HasSubstr("3 x 3"));
  EXPECT_THAT(message([&] { to_dense(a)(3, 0); }), HasSubstr("(3, 0)"));
  EXPECT_THAT(y.to_vector(), ElementsAre(1, 1, 1, 1));
}

TEST(ExpressionsAcrossDevices, AreRefusedNamingBoth) {
  if (gpu_count() == 0) GTEST_SKIP() << "needs a GPU: " << why_no_gpu();
  const Vector<double> there(3, Device::gpu());
  Vector<double> here(3);
  const auto names_both = AllOf(HasSubstr("cpu"), HasSubstr("gpu:0"));
  EXPECT_THAT(message_of<InvalidArgument>([&] { here + there; }), names_both);
  EXPECT_THAT(message_of<InvalidArgument>([&] { square(there.device()) * here; }), names_both);
  EXPECT_THAT(message_of<InvalidArgument>([&] { here = 2 * there; }), names_both);
}

TEST_P(Expressions, LeaveTheTargetWhenATemporaryDoesNotFit) {
  const Csr<double> a = square(device());
  Vector<double> y({1, 2, 3}, device());
  {
    const MemoryAllowance nothing(device(), 0);
    EXPECT_THROW(y = 2 * y + a * (a * y), OutOfMemory);
  }
  EXPECT_THAT(y.to_vector(), ElementsAre(1, 2, 3));
}

TEST_P(Expressions, MayHaveHundredsOfProducts) {
  const Csr<double> a = 2.0 * identity<double>(3, device());
  Vector<double> y({1, 2, 3}, device());
  const Vector<double> x = y.clone();
  Expression<double> e = 3 * y;
  for (int term = 0; term < 200; ++term) e = e + a * x;
  y = e;
  EXPECT_THAT(y.to_vector(), ElementsAre(403, 806, 1209));
}

TEST(Expression, DescribesItself) {
  const Csr<Z> a(4, 3);
  const Vector<Z> x(4);
  const Vector<Z> y(3);
  const Dense<Z> d(4, 3);
  EXPECT_EQ((2.0 * a.adjoint() * x + 3.0 * y).describe(),
            "2 * conj(Csc[3 x 4]) * Vector[4] + 3 * Vector[3]");
  EXPECT_EQ((-to_dense(a) - 0.5 * hadamard(d, d.conjugate())).describe(),
            "-to_dense(Csr[4 x 3]) - 0.5 * hadamard(Dense[4 x 3], conj(Dense[4 x 3]))");
  EXPECT_EQ(((1.0 - 2i) * ((d + d).transpose() * a)).describe(),
            "(1-2i) * (Dense[3 x 4] + Dense[3 x 4]) * Csr[4 x 3]");
}

}  // namespace
}  // namespace sparsa::test
