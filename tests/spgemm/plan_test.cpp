// Plans, Galerkin products, and the size of a product.

#include <complex>
#include <cstdint>
#include <thread>
#include <vector>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/plan.hpp>
#include <sparsa/to_blocks.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;
using Z = std::complex<double>;

template <Value T, Index I>
testing::AssertionResult holds_product(const Csr<T, I>& c, const Reference& a, const Reference& b) {
  return is_product(download(c), rounded<T>(a), rounded<T>(b), epsilon<T>);
}

testing::AssertionResult is_galerkin(const Reference& c, const Reference& a, const Reference& p) {
  const Reference scale = product(transposed(magnitudes(p)), product(magnitudes(a), magnitudes(p)));
  return close(c, product(conjugated(transposed(p)), product(a, p)), scale, epsilon<double>);
}

/// Square, with short, mesh-like and long rows.
Reference mixture() {
  Generator make;
  return block_diagonal({make.star_stencil({6, 6, 1}), make.power_law(100, 400), make.arrow(70),
                         make.with_unknowns(make.box_stencil({3, 3, 1}), {3, 3})});
}

SPARSA_SUITE_ON_EACH_DEVICE(ProductPlan);

TEST_P(ProductPlan, TakesNewValuesInEveryType) {
  Generator make;
  const Reference a = make.scattered(30, 20, {0, 9});
  const Reference b = make.scattered(20, 40, {0, 12});
  const Reference new_a = make.with_new_values(a);
  for_each_type_pair([&]<class T, class I> {
    const auto plan = plan_product(upload<T, I>(a, device()), upload<T, I>(b, device()));
    Csr<T, I> c;
    plan.multiply(upload<T, I>(new_a, device()), upload<T, I>(b, device()), c);
    EXPECT_EQ(c.device(), device());
    EXPECT_TRUE(holds_product(c, new_a, b));
    EXPECT_EQ(plan.nnz(), c.nnz());
  });
}

TEST_P(ProductPlan, AnEntryThatCancelledTakesItsNewValue) {
  const auto a = upload(from_rows({{1, 1}, {0, 1}}), device());
  const auto b = upload(from_rows({{1, 2}, {-1, 3}}), device());
  const auto plan = plan_product(a, b);
  Csr<double> c = plan.multiply(a, b);
  EXPECT_THAT(download(c).values, testing::ElementsAre(0.0, 5.0, -1.0, 3.0));
  plan.multiply(a, upload(from_rows({{1, 2}, {4, 3}}), device()), c);
  EXPECT_TRUE(same(download(c), from_rows({{5, 5}, {4, 3}})));
}

TEST_P(ProductPlan, RefillsInPlaceWithTheBitsOfTheProduct) {
  const Reference values = mixture();
  Csr<double> a = upload(Generator(2).with_new_values(values), device());
  const auto plan = plan_product(a, a);
  Csr<double> c = plan.multiply(a, a);
  plan.multiply(a, a, c);
  const double* const place = c.values();

  copy(upload(values, device()).values(), device(), a.values(), device(), a.nnz());
  const std::size_t allocations = device().memory_usage().allocations;
  plan.multiply(a, a, c);
  EXPECT_TRUE(!device().is_gpu() || device().memory_usage().allocations == allocations);
  EXPECT_EQ(c.values(), place);
  EXPECT_TRUE(holds_product(c, values, values));
  EXPECT_TRUE(same(download(c), download(a * a)));
}

TEST_P(ProductPlan, ReplacesAResultWithAnotherPattern) {
  const Reference a = from_rows({{1, 0}, {0, 2}});
  const auto stored = upload(a, device());
  const auto plan = plan_product(stored, stored);
  Csr<double> c = upload(from_rows({{0, 1}, {1, 0}}), device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { plan.multiply(stored, stored, c.view()); }),
              HasSubstr("the result has its entries in other places"));
  plan.multiply(stored, stored, c);
  EXPECT_TRUE(same(download(c), from_rows({{1, 0}, {0, 4}})));
  plan.multiply(stored, upload(filled(a, 3), device()), c.view());
  EXPECT_TRUE(same(download(c), from_rows({{3, 0}, {0, 6}})));
}

TEST_P(ProductPlan, TheResultMayBeAnOperand) {
  Generator make;
  for (const Reference& values : {make.full(40, 40), make.star_stencil({7, 5, 1})}) {
    Csr<double> a = upload(values, device());
    plan_product(a, a).multiply(a, a, a);
    EXPECT_TRUE(holds_product(a, values, values));
  }
}

TEST_P(ProductPlan, RefusesOtherPatterns) {
  const Reference upper = from_rows({{1, 2}, {0, 3}});
  Csr<double> a = upload(upper, device());
  const auto plan = plan_product(a, a);
  Csr<double> c = plan.multiply(a, a);
  const auto refusal = [&](const auto& left, const auto& right) {
    return message_of<InvalidArgument>([&] { plan.multiply(left, right, c); });
  };
  EXPECT_THAT(refusal(a, upload(from_rows({{1, 2}, {3, 0}}), device())),
              HasSubstr("the second operand has its entries in other places"));
  EXPECT_THAT(refusal(a.transpose(), a),
              HasSubstr("the first operand is a 2 x 2 Csc with 3 entries, not a 2 x 2 Csr"));
  // The new matrix is likely to get the old one's addresses.
  a = {};
  a = upload(from_rows({{1, 0}, {2, 3}}), device());
  EXPECT_THAT(refusal(a, a), HasSubstr("other places"));
  EXPECT_TRUE(holds_product(c, upper, upper));
  EXPECT_THROW(Plan<Csr<double>>().multiply(a, a), InvalidArgument);
  EXPECT_THROW(plan_product(a, Csr<double>(3, 2, device())), InvalidArgument);

  const Coo<double> triplets = to_coo(a);
  EXPECT_THROW(plan_product(triplets, a).multiply(triplets.transpose(), a), InvalidArgument);
}

TEST_P(ProductPlan, RefusesBorrowedArraysThatWereRewritten) {
  const auto a = upload(from_rows({{1, 0}, {0, 2}}), device());
  Buffer<int> indices(std::vector{0, 1}, device());
  const CsrView<const double> borrowed(2, 2, 2, a.offsets(), indices.data(), a.values(), device());
  const auto plan = plan_product(borrowed, a);
  EXPECT_TRUE(same(download(plan.multiply(borrowed, a)), from_rows({{1, 0}, {0, 4}})));
  copy(std::vector{1, 0}.data(), Device::cpu(), indices.data(), device(), 2);
  EXPECT_THROW(plan.multiply(borrowed, a), InvalidArgument);
}

TEST_P(ProductPlan, TakesEveryFormatAndOperation) {
  Generator make;
  const Reference shape = make.scattered(12, 9, {0, 5});
  const Csr<Z> old_values = upload<Z>(shape, device());
  const Csr<Z> new_values = upload<Z>(make.with_new_values(shape), device());
  const auto in_format = [&](const auto& planned, const auto& a) {
    const Reference values = download(to_csr(a));
    const Reference other = download(new_values);
    EXPECT_TRUE(
        holds_product(plan_product(planned.adjoint(), old_values).multiply(a.adjoint(), new_values),
                      conjugated(transposed(values)), other));
    EXPECT_TRUE(holds_product(plan_product(old_values.transpose(), planned)
                                  .multiply(new_values.transpose(), a.conjugate()),
                              transposed(other), conjugated(values)));
  };
  in_format(old_values, new_values);
  in_format(to_csc(old_values), to_csc(new_values));
  const BlockShape blocks{2, 3, Layout::col_major};
  in_format(to_bsr(old_values, blocks), to_bsr(new_values, blocks));
  in_format(to_bsc(old_values, {3, 1}), to_bsc(new_values, {3, 1}));

  std::vector<Triplet> triplets = make.triplets(12, 9, 90);
  const Coo<Z> planned = upload<Z>(12, 9, triplets, device());
  for (Triplet& triplet : triplets) triplet.value = make.value();
  in_format(planned, upload<Z>(12, 9, triplets, device()));
}

TEST_P(ProductPlan, EmptyShapesAndEmptyResults) {
  Generator make;
  const auto check = [&](const Reference& a, const Reference& b) {
    const Csc<double> left = to_csc(upload(a, device()));
    const Csr<double> right = upload(b, device());
    Csr<double> c;
    plan_product(left, right).multiply(left, right, c);
    EXPECT_TRUE(holds_product(c, a, b));
    EXPECT_EQ(product_nnz(left, right), 0);
  };
  for (const auto& [rows, inner, cols] : {Grid{0, 0, 0}, Grid{0, 3, 4}, Grid{3, 0, 4}}) {
    check(make.full(rows, inner), make.full(inner, cols));
  }
  check(from_rows({{0, 1}, {0, 2}}), from_rows({{3, 4}, {0, 0}}));
}

TEST_P(ProductPlan, ReportsTheMemoryThatItHolds) {
  const auto a = upload(mixture(), device());
  const std::size_t before = device().memory_usage().in_use;
  const auto plan = plan_galerkin(a.transpose(), a);
  EXPECT_EQ(plan.memory_bytes(), device().memory_usage().in_use - before);

  // 64 products an entry.
  const auto full = upload(Generator().full(64, 64), device());
  EXPECT_LT(plan_product(full, full).memory_bytes(), 24 * full.nnz());
}

TEST_P(ProductPlan, ThreadsShareAPlan) {
  const Reference shape = Generator().scattered(30, 30, {0, 6});
  const auto planned = upload(shape, device());
  const auto plan = plan_galerkin(planned, planned);
  std::vector<std::jthread> threads;
  for (const int seed : {2, 3, 4}) {
    threads.emplace_back([&, seed, place = device()] {
      const Reference values = rounded<double>(Generator(seed).with_new_values(shape));
      const auto a = upload(values, place);
      EXPECT_TRUE(is_galerkin(download(plan.multiply(a, a)), values, values));
    });
  }
}

TEST_P(ProductPlan, GalerkinProductAndItsPlan) {
  Generator make;
  const Reference a = make.box_stencil({5, 4, 3});
  const Reference p = make.scattered(a.rows, 9, {0, 3});
  const auto stored_a = upload<Z>(a, device());
  const auto stored_p = upload<Z>(p, device());
  Csr<Z> c = galerkin_product(stored_a, stored_p);
  EXPECT_TRUE(is_galerkin(download(c), a, p));
  const Csr<Z> restriction = to_csr(stored_p.adjoint());
  EXPECT_TRUE(is_galerkin(download(galerkin_product(stored_a, restriction.adjoint())), a, p));

  const Reference new_a = make.with_new_values(a);
  const Reference new_p = make.with_new_values(p);
  plan_galerkin(stored_a, stored_p)
      .multiply(upload<Z>(new_a, device()), upload<Z>(new_p, device()), c);
  EXPECT_TRUE(is_galerkin(download(c), new_a, new_p));

  EXPECT_THROW(galerkin_product(restriction, stored_p), InvalidArgument);
  EXPECT_THROW(plan_galerkin(restriction, stored_p), InvalidArgument);
}

TEST_P(ProductPlan, SizeWithoutTheProduct) {
  const Reference a = mixture();
  const auto stored = upload(a, device());
  EXPECT_EQ(product_nnz(stored, stored), product(a, a).nnz());
  EXPECT_EQ(product_nnz(stored.transpose(), stored), product(transposed(a), a).nnz());
}

TEST_P(ProductPlan, ATransposedOperandIsReadAfreshEachTime) {
  Generator make;
  const Reference first = make.scattered(20, 15, {0, 6});
  const Reference second = make.with_new_values(first);
  Csr<Z> a = upload<Z>(first, device());
  EXPECT_TRUE(holds_product(a.adjoint() * a, conjugated(transposed(first)), first));
  copy(upload<Z>(second, device()).values(), device(), a.values(), device(), a.nnz());
  EXPECT_TRUE(holds_product(a * a.transpose(), second, transposed(second)));
}

}  // namespace
}  // namespace sparsa::test
