// Products and matrices whose counts pass 2^31.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include <sparsa/builder.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/error.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/plan.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using std::int64_t;

/// Ones where the column minus the row is a multiple of `period`, which divides `cols`.
template <Index I>
Csr<float, I> periodic_ones(int64_t rows, int64_t cols, int64_t period) {
  const int64_t length = cols / period;
  Buffer<I> offsets(rows + 1, Device::cpu());
  Buffer<I> indices(rows * length, Device::cpu());
  Buffer<float> values(rows * length, Device::cpu());
  I* const columns = indices.data();
  for (int64_t row = 0; row <= rows; ++row) offsets.data()[row] = static_cast<I>(row * length);
  for (int64_t k = 0; k < period * length; ++k) {
    columns[k] = static_cast<I>(k % length * period + k / length);
  }
  std::fill_n(values.data(), period * length, 1.0F);
  for (int64_t row = period; row < rows; ++row) {
    std::copy_n(columns + row % period * length, length, columns + row * length);
    std::copy_n(values.data(), length, values.data() + row * length);
  }
  return CsrBuilder<float, I>(rows, cols, std::move(offsets), std::move(indices), std::move(values))
      .finish();
}

template <class T>
T element(const T* array, int64_t index, Device device) {
  return Buffer<T>(array + index, 1, device, Device::cpu()).data()[0];
}

bool has_room(Device device, double bytes) {
  return !is_emulated(device) && static_cast<double>(device.available_memory()) > bytes;
}

SPARSA_SUITE_ON_EACH_DEVICE(Large);

TEST_P(Large, BillionsOfProductsForAFewEntries) {
  if (!has_room(device(), 1e9)) GTEST_SKIP() << "needs a real device with 1 GB free";
  const Reference pattern = download(periodic_ones<std::int32_t>(5000, 5000, 20));
  for (const int64_t rows : {10'000, 20'000, 50'000}) {
    const auto x = periodic_ones<std::int32_t>(rows, 5000, 20).to(device());
    EXPECT_EQ(count_products(x.transpose(), x), rows * 250 * 250);
    EXPECT_TRUE(same(download(x.transpose() * x), filled(pattern, static_cast<double>(rows) / 20)));
  }
}

TEST_P(Large, AnOuterProductOfBillionsOfEntries) {
  if (!has_room(device(), 32e9)) GTEST_SKIP() << "needs a real device with 32 GB free";
  const auto u = periodic_ones<int64_t>(50'000, 1, 1).to(device());
  const auto c = u * u.transpose();
  EXPECT_EQ(c.nnz(), 2'500'000'000);
  EXPECT_EQ(element(c.offsets(), 49'999, device()), 2'499'950'000);
  EXPECT_EQ(element(c.values(), c.nnz() - 1, device()), 1);
  EXPECT_EQ(norm(c), 50'000);
  // With that many entries, only full rows are valid.
  EXPECT_NO_THROW((CsrView<const float, int64_t>(c.rows(), c.cols(), c.nnz(), c.offsets(),
                                                 c.indices(), c.values(), device())));
}

TEST_P(Large, ThirtyTwoBitIndicesGetTheTrueCount) {
  if (!has_room(device(), 1e9)) GTEST_SKIP() << "needs a real device with 1 GB free";
  const auto host = periodic_ones<std::int32_t>(50'000, 1, 1);
  const auto u = host.to(device());
  EXPECT_EQ(product_nnz(u, u.transpose()), 2'500'000'000);
  const auto true_count = testing::HasSubstr("2500000000 entries needs int64_t");
  EXPECT_THAT(message_of<IndexOverflow>([&] { plan_product(u, u.transpose()); }), true_count);
  EXPECT_THAT(message_of<IndexOverflow>([&] { multiply(device(), host, host.transpose()); }),
              true_count);
}

TEST_P(Large, AMatrixOfBillionsOfEntriesTravelsAndMultiplies) {
  if (!has_room(device(), 28e9) || !has_room(Device::cpu(), 56e9)) {
    GTEST_SKIP() << "needs a real device with 28 GB free, and 56 GB on the host";
  }
  const auto host = periodic_ones<int64_t>(32'768, 65'537, 1);
  auto a = host.to(device());
  EXPECT_EQ(a.nnz(), 2'147'516'416);
  EXPECT_EQ(element(a.offsets(), a.rows(), device()), 2'147'516'416);

  const Vector<float> x(a.cols(), 1.0F, device());
  Vector<float> y(a.rows(), 0.0F, device());
  multiply(1.0F, a, x, 0.0F, y);
  EXPECT_THAT(Buffer<float>(y.data(), a.rows(), device(), Device::cpu()).to_vector(),
              testing::Each(65'537.0F));

  const auto back = std::move(a).to(Device::cpu());
  EXPECT_EQ(std::memcmp(back.offsets(), host.offsets(), 8 * (host.rows() + 1)), 0);
  EXPECT_EQ(std::memcmp(back.indices(), host.indices(), 8 * host.nnz()), 0);
  EXPECT_EQ(std::memcmp(back.values(), host.values(), 4 * host.nnz()), 0);
}

}  // namespace
}  // namespace sparsa::test
