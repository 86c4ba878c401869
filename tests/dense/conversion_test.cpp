// to_dense and from_dense.

#include <cmath>

#include <sparsa/sparsa.hpp>

#include "dense/table.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"

namespace sparsa::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

SPARSA_SUITE_ON_EACH_DEVICE(DenseConversions);

template <Value T, Index I>
void check_round_trip(const Table& a, Storage storage, Device device) {
  const Reference entries = nonzeros(a);
  Placed<T> dense(Scalar(NAN) * a, storage, device);
  dense.view() = to_dense(upload<T, I>(entries, device));
  EXPECT_TRUE(same(dense.download(), a));
  EXPECT_TRUE(same(download(from_dense<Csr<T, I>>(dense.view())), entries));
}

TEST_P(DenseConversions, AreInversesInEveryTypeAndLayout) {
  Generator random;
  const std::vector<std::pair<int, int>> shapes{{0, 0},  {0, 5},  {5, 0},   {70, 1}, {40, 16},
                                                {9, 17}, {3, 32}, {35, 33}, {2, 700}};
  for (int turn = 0; const auto& shape : shapes) {
    SCOPED_TRACE(testing::Message() << shape.first << " x " << shape.second);
    for_each_type_pair([&]<class T, class I> {
      const Table full = small_numbers(random, shape.first, shape.second, ComplexValue<T>);
      const auto storage = static_cast<Storage>(turn++ % storage_count);
      check_round_trip<T, I>(thinned(random, full, random.integer({1, 9})), storage, device());
    });
  }
}

TEST_P(DenseConversions, WorkOnSeveralThreads) {
  const ThreadCount threads(3);
  Generator random;
  const Table a = thinned(random, small_numbers(random, emulated() ? 70 : 1100, 1000, false), 10);
  check_round_trip<double, int>(a, Storage::rows, device());
  check_round_trip<double, int>(a, Storage::columns, device());
}

TEST_P(DenseConversions, GiveEachFormatFromAnyExpression) {
  const Table a = table_of({{1, 0, 2}, {0, 3, 0}});
  const Dense<double> d = dense_of(a, device());
  EXPECT_TRUE(same(download(to_csr(from_dense<Csc<double>>(d))), nonzeros(a)));
  EXPECT_TRUE(same(download(to_csr(from_dense<Coo<double>>(2 * d))), nonzeros(2.0 * a)));
  EXPECT_EQ(from_dense(d - d).nnz(), 0);
}

TEST_P(DenseConversions, DropOnlyZeros) {
  const Csr<double> a = from_dense(Vector<double>({0, -0.0, NAN, 5e-324, INFINITY}, device()));
  EXPECT_TRUE(same(download(a), from_rows({{0}, {0}, {NAN}, {5e-324}, {INFINITY}})));
}

TEST_P(DenseConversions, AddDuplicateTriplets) {
  const Coo<double> a(2, 3, {0, 1, 0, 0, 1}, {0, 1, 0, 0, 2}, {10, 0, 20, 30, 7}, device());
  EXPECT_THAT(Dense<double>(to_dense(a)).to_vector(), ElementsAre(60, 0, 0, 0, 0, 7));
  EXPECT_EQ(to_dense(a)(0, 0), 60);
  EXPECT_DOUBLE_EQ(norm(to_dense(a)), std::hypot(60, 7));
}

TEST_P(DenseConversions, AddDuplicatesRepeatably) {
  Generator random;
  const Coo<float> a = upload<float>(3, 3, random.triplets(3, 3, 3000), device());
  const std::vector<float> first = Dense<float>(to_dense(a)).to_vector();
  for (int run = 0; run < 3; ++run) EXPECT_EQ(Dense<float>(to_dense(a)).to_vector(), first);
}

TEST_P(DenseConversions, SeeTheSumOfABuildersDuplicates) {
  CsrBuilder<double> builder(1, 3, 5, device());
  copy(std::vector{0, 5}.data(), Device::cpu(), builder.offsets(), device(), 2);
  copy(std::vector(5, 1).data(), Device::cpu(), builder.indices(), device(), 5);
  copy(std::vector{0., 1., 2., 3., 4.}.data(), Device::cpu(), builder.values(), device(), 5);
  const Csr<double> a = builder.finish();
  EXPECT_THAT(Dense<double>(to_dense(a)).to_vector(), ElementsAre(0, 10, 0));
  EXPECT_THAT(Vector<double>(a * Vector<double>(3, 1.0, device())).to_vector(), ElementsAre(10));
}

TEST_P(DenseConversions, TakeEmptyMatricesOfEachFormat) {
  const Csc<double> a(0, 0, device());
  EXPECT_TRUE(same(table_of(to_dense(a) + to_dense(to_csr(a)) + to_dense(to_bsr(a, {1, 1}))), {}));
  EXPECT_THAT(Dense<double>(to_dense(Coo<double>(1, 2, device()))).to_vector(), ElementsAre(0, 0));
}

TEST_P(DenseConversions, NameTheIndexTypeThatIsNeeded) {
  const Vector<float> one(1, 1.0F, device());
  const DenseView<const float> wide(1, 3'000'000'000, one.data(), 0, 0, device());
  EXPECT_THAT(message_of<IndexOverflow>([&] { from_dense(wide); }), HasSubstr("int64_t"));
}

}  // namespace
}  // namespace sparsa::test
