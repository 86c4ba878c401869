#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/spgemm.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

template <class Owner>
constexpr bool move_only =
    std::is_nothrow_move_constructible_v<Owner> && std::is_nothrow_move_assignable_v<Owner> &&
    !std::is_copy_constructible_v<Owner>;
static_assert(move_only<Csr<double>> && move_only<Csc<float>> && move_only<Coo<double>>);

template <class Owner>
void expect_empty(const Owner& a) {
  EXPECT_EQ(a.device(), Device::cpu());
  EXPECT_EQ(a.view().analysis(), nullptr);
  EXPECT_EQ(norm(a), 0);
  EXPECT_TRUE(same(download(a * a.clone()), Reference{}));
}

SPARSA_SUITE_ON_EACH_DEVICE(Owners);

TEST(NewOwners, AreEmpty) {
  expect_empty(Csr<double>());
  expect_empty(Csc<double>());
  expect_empty(Coo<double>());
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST_P(Owners, AreEmptyAfterAMove) {
  const Reference expected = from_rows({{1, 0, 2}});
  const auto check = [&](auto a) {
    auto b = std::move(a);
    expect_empty(a);
    const auto transposed_b = std::move(b).transpose();
    expect_empty(b);
    EXPECT_TRUE(same(download(to_csr(transposed_b)), transposed(expected)));
  };
  check(upload(expected, device()));
  check(to_coo(upload(expected, device())));
}
// NOLINTEND(bugprone-use-after-move)

TEST_P(Owners, MayHaveAShapeAndNoEntries) {
  const auto check = [&](const auto& a) {
    EXPECT_EQ(a.device(), device());
    EXPECT_EQ(to_coo(a).device(), device());
    EXPECT_TRUE(same(download(to_csr(a.to(Device::cpu()))), from_triplets(3, 5, {})));
  };
  check(Csr<double>(3, 5, device()));
  check(Csc<double>(3, 5, device()));
  check(Coo<double>(3, 5, device()));
  EXPECT_THROW(Csr<double>(-1, 5, device()), InvalidArgument);
  EXPECT_THROW(Csr<double>(1, 1LL << 31, device()), IndexOverflow);
}

TEST_P(Owners, TravelWithTheirBits) {
  const Reference a = Generator().scattered(30, 20, {0, 8});
  for_each_type_pair([&]<class T, class I> {
    const Csr<T, I> here = upload<T, I>(a, Device::cpu());
    const Csr<T, I> there = here.to(device());
    EXPECT_EQ(there.device(), device());
    EXPECT_NE(there.values(), here.values());
    EXPECT_TRUE(same(download(there.to(Device::cpu())), rounded<T>(a)));
  });
}

TEST_P(Owners, ATemporaryThatIsAlreadyThereIsNotCopied) {
  Csr<double> a = upload(from_rows({{1}}), device());
  const double* const values = a.values();
  EXPECT_NE(a.clone().values(), values);
  EXPECT_EQ(std::move(a).to(device()).values(), values);
}

TEST_P(Owners, FreeTheirMemory) {
  const std::size_t before = device().memory_usage().in_use;
  {
    Csr<double> a = upload(from_rows({{1, 2}, {3, 4}}), device());
    a = to_csr(to_coo(a.transpose()));
    EXPECT_GT(device().memory_usage().in_use, before);
  }
  EXPECT_EQ(device().memory_usage().in_use, before);
}

TEST_P(Owners, TransposesAndConjugatesAreFree) {
  const auto a = upload<Scalar>(from_rows({{Scalar(1, 2), 0, 3}}), device());
  const std::size_t allocations = device().memory_usage().allocations;
  EXPECT_EQ(a.transpose().values(), a.values());
  EXPECT_EQ(a.adjoint().rows(), 3);
  EXPECT_EQ(a.adjoint().adjoint().values(), a.values());
  EXPECT_EQ(a.conjugate().conjugate().values(), a.values());
  EXPECT_EQ(device().memory_usage().allocations, allocations);
}

TEST_P(Owners, ViewsOfTemporariesKeepThemAlive) {
  const Reference a = from_rows({{Scalar(1, 2), 2}, {0, Scalar(0, 3)}});
  const Reference square = product(a, a);
  const auto held = upload<Scalar>(a, device());
  const std::size_t before = device().memory_usage().in_use;
  const auto check = [&](const auto& kept, const Reference& expected) {
    EXPECT_GT(device().memory_usage().in_use, before);
    EXPECT_TRUE(same(download(to_csr(kept)), expected));
  };
  const auto check_made_by = [&](auto make, const Reference& expected) { check(make(), expected); };
  check_made_by([&] { return (held * held).transpose(); }, transposed(square));
  check_made_by([&] { return (held * held).conjugate(); }, conjugated(square));
  check_made_by([&] { return (held * held).adjoint(); }, conjugated(transposed(square)));
  check_made_by([&] { return (held * held).adjoint().transpose(); }, conjugated(square));
  check_made_by([&] { return (held * held).conjugate().adjoint(); }, transposed(square));
  check_made_by([&] { return to_coo(held).adjoint().conjugate(); }, transposed(a));
}

TEST_P(Owners, TripletsAreCheckedOnTheWayIn) {
  EXPECT_THAT(
      message_of<InvalidArgument>([&] { Coo<double>(2, 2, {0}, {0, 1}, {1, 2}, device()); }),
      HasSubstr("1 row indices, but 2 are needed"));
  EXPECT_THAT(message_of<InvalidArgument>([&] { Coo<double>(2, 2, {2}, {0}, {1}, device()); }),
              HasSubstr("row index 2"));
}

}  // namespace
}  // namespace sparsa::test
