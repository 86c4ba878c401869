// Dense owners and views, and the kernels that copy and reduce them.

#include <cmath>
#include <type_traits>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "dense/table.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"

namespace sparsa::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

static_assert(std::is_trivially_copyable_v<DenseView<std::complex<float>>>);
static_assert(std::is_trivially_copyable_v<VectorView<const double>>);
static_assert(!std::is_copy_constructible_v<Dense<double>>);
static_assert(!std::is_copy_assignable_v<Vector<double>>);
static_assert(!std::is_convertible_v<const Dense<double>&, DenseView<double>>);

SPARSA_SUITE_ON_EACH_DEVICE(DenseOperands);

TEST_P(DenseOperands, StartFilled) {
  EXPECT_THAT(Vector<double>(3, 1.5, device()).to_vector(), ElementsAre(1.5, 1.5, 1.5));
  EXPECT_THAT(Vector<float>(2, device()).to_vector(), ElementsAre(0, 0));
  EXPECT_TRUE(std::signbit(Vector<float>(1, -0.0F, device()).at(0)));
  const Dense<double> a(2, 3, 7.0, device(), Layout::col_major);
  EXPECT_EQ(a.device(), device());
  EXPECT_EQ(a.col_stride(), 2);
  EXPECT_THAT(a.to_vector(), ElementsAre(7, 7, 7, 7, 7, 7));
}

TEST_P(DenseOperands, AreEmptyAfterAMove) {
  Dense<double> a(2, 3, 1.0, device());
  const double* const elements = a.data();
  const Dense<double> b = std::move(a).transpose();
  EXPECT_EQ(b.data(), elements);
  EXPECT_EQ(b.rows(), 3);
  EXPECT_EQ(a.rows() + a.cols(), 0);  // NOLINT(bugprone-use-after-move)
}

TEST_P(DenseOperands, ClonesAreIndependent) {
  Vector<double> x({1, 2, 3}, device());
  const Vector<double> copy = x.clone();
  x *= 2;
  EXPECT_THAT(copy.to(Device::cpu()).to_vector(), ElementsAre(1, 2, 3));
  EXPECT_THAT(x.to_vector(), ElementsAre(2, 4, 6));
}

template <Value T>
void check_copies(const Table& a, Device device) {
  for (int from = 0; from < storage_count; ++from) {
    Placed<T> source(a, static_cast<Storage>(from), device);
    for (const Storage to : {Storage::rows, Storage::columns, Storage::spaced, Storage::reversed}) {
      Placed<T> target(0.0 * a, to, device);
      assign(target.view(), source.view());
      ASSERT_TRUE(same(target.download(), a)) << from << " to " << static_cast<int>(to);
    }
    ASSERT_TRUE(same(table_of(Dense<T>(source.view(), Device::cpu())), a));
  }
}

TEST_P(DenseOperands, CopyBetweenAnyStrides) {
  Generator random;
  const std::vector<std::pair<int, int>> shapes{{0, 0},    {0, 4},   {1, 1},   {1, 9},
                                                {1100, 1}, {300, 3}, {2, 700}, {67, 70}};
  for (const auto& [rows, cols] : shapes) {
    SCOPED_TRACE(testing::Message() << rows << " x " << cols);
    check_copies<float>(small_numbers(random, rows, cols, false), device());
    check_copies<std::complex<double>>(small_numbers(random, rows, cols, true), device());
  }
}

TEST_P(DenseOperands, CopyOnSeveralThreads) {
  const ThreadCount threads(3);
  Generator random;
  const Table a = small_numbers(random, 331, 163, false);
  const Dense<double> by_rows = dense_of(a, device());
  EXPECT_TRUE(same(table_of(Dense<double>(by_rows, device(), Layout::col_major)), a));
  EXPECT_TRUE(same(table_of(by_rows + by_rows), 2.0 * a));
}

TEST_P(DenseOperands, CopiesKeepInfinitiesAndSignedZeros) {
  using Z = std::complex<double>;
  const Vector<Z> x({Z(INFINITY, 1), Z(-0.0, -0.0)}, device());
  const Vector<Z> y = 2 * x;
  EXPECT_EQ(y.at(0), Z(INFINITY, 2));
  EXPECT_TRUE(std::signbit(y.at(1).real()) && std::signbit(y.at(1).imag()));
}

TEST_P(DenseOperands, ConstViewsMayRepeatElements) {
  const Vector<double> row({1, 2, 3}, device());
  const DenseView<const double> repeated(2, 3, row.data(), 0, 1, device());
  EXPECT_TRUE(same(table_of(2 * repeated), table_of({{2, 4, 6}, {2, 4, 6}})));
}

TEST_P(DenseOperands, NormsStayInRange) {
  for (const double unit : {1e-200, 1.0, 1e200}) {
    EXPECT_DOUBLE_EQ(norm(Vector<double>({3 * unit, -4 * unit}, device())), 5 * unit);
  }
  using Z = std::complex<float>;
  EXPECT_FLOAT_EQ(norm(Vector<Z>(1, Z(3e20F, 4e20F), device())), 5e20F);
  EXPECT_FLOAT_EQ(norm(0.125 * Vector<float>(4, 2e38F, device())), 5e37F);
  EXPECT_TRUE(std::isnan(norm(Vector<double>({1, NAN}, device()))));
  EXPECT_EQ(norm(Vector<double>(0, device())), 0);
}

TEST_P(DenseOperands, SumsOfFloatsKeepSmallTerms) {
  std::vector<float> terms(1001, 1);
  terms[0] = 1 << 24;
  EXPECT_EQ(sum(Vector<float>(terms, device())), (1 << 24) + 1000);
}

TEST_P(DenseOperands, RefuseWhatCannotBeHeld) {
  EXPECT_THAT(message_of<OutOfMemory>([] { Dense<double>(3'000'000, 5'000'000, device()); }),
              AllOf(HasSubstr("3000000 x 5000000"), HasSubstr("120.00 TB")));
  EXPECT_THROW(Dense<double>(1LL << 40, 1LL << 40, device()), OutOfMemory);
  EXPECT_THROW(Dense<double>(-1, -1, device()), InvalidArgument);
  EXPECT_THROW(Vector<double>(-1, device()), InvalidArgument);
  EXPECT_THROW(Dense<double>(2, 2, Buffer<double>(3, device())), InvalidArgument);
  EXPECT_THROW(Vector<double>(2, device()).at(2), InvalidArgument);
}

TEST(DenseViews, RefuseBadArrays) {
  std::vector<double> memory(12);
  EXPECT_THROW(DenseView<double>(2, 2, nullptr), InvalidArgument);
  EXPECT_THROW(VectorView<double>(3, memory.data(), 0), InvalidArgument);
  EXPECT_THAT(message_of<InvalidArgument>([&] { DenseView<double>(3, 3, memory.data(), 2, 1); }),
              HasSubstr("coincide"));
  EXPECT_NO_THROW(DenseView<double>(3, 2, memory.data(), 2, 3));
  EXPECT_NO_THROW(DenseView<double>(0, 3, nullptr));
}

}  // namespace
}  // namespace sparsa::test
