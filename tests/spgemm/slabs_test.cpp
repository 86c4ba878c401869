// Products of host data that are too large for the GPU.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <sparsa/error.hpp>
#include <sparsa/multiply.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

class Slabs : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, Slabs, testing::Values(Place::gpu), place_name);

/// Its product with its transpose has about 150,000 entries, in rows from empty to full.
Reference tall() { return Generator().scattered(700, 4, {0, 2}); }

constexpr std::size_t small_memory = 400'000;

TEST_P(Slabs, AResultLargerThanTheLimitReachesTheHost) {
  using T = std::complex<float>;
  const Reference a = rounded<T>(tall());
  const auto host = upload<T, std::int64_t>(a, Device::cpu());
  const MemoryAllowance allowance(device(), small_memory);
  const std::size_t before = device().memory_usage().in_use;
  std::vector<double> reports;
  const auto c =
      multiply(device(), host, host.adjoint(), [&](double done) { reports.push_back(done); });
  EXPECT_EQ(c.device(), Device::cpu());
  EXPECT_TRUE(is_product(download(c), a, conjugated(transposed(a)), epsilon<T>));
  EXPECT_GT(reports.size(), 5);
  EXPECT_TRUE(std::ranges::is_sorted(reports));
  EXPECT_EQ(reports.back(), 1);
  EXPECT_EQ(device().memory_usage().in_use, before);
}

TEST_P(Slabs, ProgressCanCancel) {
  const auto host = upload(tall(), Device::cpu());
  const MemoryAllowance allowance(device(), small_memory);
  int reports = 0;
  const auto cancel = [&](double) { throw std::range_error(std::to_string(++reports)); };
  EXPECT_THROW(multiply(device(), host, host.transpose(), cancel), std::range_error);
  EXPECT_EQ(reports, 1);
}

TEST_P(Slabs, SaysWhatDoesNotFit) {
  Generator make;
  const auto ones = upload(make.full(3, 1), Device::cpu());
  const auto row = upload(make.full(1, 20'000), Device::cpu());
  const auto failure = [&](std::size_t bytes) {
    const MemoryAllowance allowance(device(), bytes);
    return message_of<OutOfMemory>([&] { multiply(device(), ones, row); });
  };
  EXPECT_THAT(failure(200'000), HasSubstr("the factors themselves do not fit"));
  EXPECT_THAT(failure(400'000), HasSubstr("row 0 of the product does not fit"));
}

TEST_P(Slabs, AResultThatIsWantedOnTheGpuHasToFit) {
  const auto a = upload(tall(), device());
  const MemoryAllowance allowance(device(), small_memory);
  EXPECT_THROW(multiply(device(), a, a.transpose()), OutOfMemory);
}

}  // namespace
}  // namespace sparsa::test
