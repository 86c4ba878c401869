#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <sparsa/buffer.hpp>
#include <sparsa/error.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"

namespace sparsa::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

SPARSA_SUITE_ON_EACH_DEVICE(Buffers);

TEST_P(Buffers, CopyToAndFromTheHost) {
  const Buffer<int> buffer(std::vector{3, 1, 2}, device());
  EXPECT_EQ(buffer.device(), device());
  EXPECT_THAT(buffer.clone().to_vector(), ElementsAre(3, 1, 2));
  EXPECT_EQ(buffer.to(Device::cpu()).data()[2], 2);
}

TEST_P(Buffers, LargeCopiesAreWhole) {
  const ThreadCount threads(3);
  // The larger ones reach a GPU in an even and an odd number of pieces, through pinned memory.
  for (const int size : {1'000'003, 1 << 21, (1 << 21) + 1}) {
    std::vector<int> numbers(size);
    std::iota(numbers.begin(), numbers.end(), size);
    EXPECT_TRUE(Buffer<int>(numbers, device()).clone().to_vector() == numbers) << size;
  }
}

TEST_P(Buffers, ZerosAreZeroEvenInReusedMemory) {
  const ThreadCount threads(3);
  for (const std::size_t size : {5, 500'001}) {
    static_cast<void>(Buffer<int>(std::vector<int>(size, -1), device()));
    EXPECT_TRUE(Buffer<int>::zeros(size, device()).to_vector() == std::vector<int>(size));
  }
}

TEST_P(Buffers, AnEmptyOneKnowsItsDeviceAndTakesNothing) {
  const std::size_t allocations = device().memory_usage().allocations;
  const Buffer<double> empty(0, device());
  EXPECT_TRUE(empty.clone().to_vector().empty());
  EXPECT_EQ(empty.device(), device());
  EXPECT_EQ(device().memory_usage().allocations, allocations);
}

TEST_P(Buffers, AMoveHandsTheMemoryOn) {
  const std::size_t before = device().memory_usage().in_use;
  Buffer<int> first(std::vector{7, 7}, device());
  const int* const data = first.data();
  Buffer<int> second(1000, device());
  second = std::move(first);
  EXPECT_EQ(second.data(), data);
  EXPECT_THAT(second.to_vector(), Each(7));
  EXPECT_EQ(device().memory_usage().in_use, before + 8);
}

TEST_P(Buffers, AreCounted) {
  device().reset_peak_memory();
  const MemoryUsage before = device().memory_usage();
  {
    const Buffer<double> a(100, device());
    const Buffer<float> b(50, device());
    EXPECT_EQ(device().memory_usage().in_use, before.in_use + 1000);
  }
  const MemoryUsage after = device().memory_usage();
  EXPECT_EQ(after.in_use, before.in_use);
  EXPECT_EQ(after.peak, before.in_use + 1000);
  EXPECT_EQ(after.allocations, before.allocations + 2);
}

TEST_P(Buffers, KeepToALimit) {
  const MemoryAllowance allowance(device(), 3000);
  const Buffer<char> first(1000, device());
  EXPECT_EQ(device().available_memory(), 2000);
  EXPECT_THAT(message_of<OutOfMemory>([&] { Buffer<char>(2500, device()); }),
              AllOf(HasSubstr(device().name()), HasSubstr("2.50 kB asked for, 2.00 kB free")));
  EXPECT_EQ(Buffer<char>(2000, device()).size(), 2000);
}

TEST_P(Buffers, ImpossibleSizesAreRefused) {
  EXPECT_THROW(Buffer<double>(-1, device()), InvalidArgument);
  EXPECT_THROW(Buffer<double>(INT64_MAX, device()), OutOfMemory);
  EXPECT_THROW(Buffer<char>(2 * device().total_memory(), device()), OutOfMemory);
  EXPECT_THAT(Buffer<int>::zeros(2, device()).to_vector(), ElementsAre(0, 0));
}

TEST_P(Buffers, OutliveTheReleaseOfPooledMemory) {
  const std::vector<int> numbers(100'000, 5);
  const Buffer<int> kept(numbers, device());
  static_cast<void>(kept.clone());
  device().release_memory();
  EXPECT_TRUE(kept.clone().to_vector() == numbers);
}

constexpr int huge_page = 2 << 20;

std::uintptr_t address_of(const Buffer<char>& buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer.data());
}

TEST(HostPool, ReusesAFreedBlockButNeverOneInUse) {
  const Device cpu = Device::cpu();
  const std::uintptr_t freed = address_of(Buffer<char>(5'000'000, cpu));
  const Buffer<char> again(4'999'000, cpu);
  const Buffer<char> another(5'000'000, cpu);
  EXPECT_EQ(address_of(again) / huge_page, freed / huge_page);
  EXPECT_NE(address_of(another) / huge_page, freed / huge_page);
}

TEST(HostPool, BuffersOfOneSizeStartAtDifferentPlacesInTheirPages) {
  for (const auto& [bytes, page] : {std::pair(500'000, 4096), std::pair(8 << 20, huge_page)}) {
    const Buffer<char> x(bytes, Device::cpu());
    const Buffer<char> y(bytes, Device::cpu());
    EXPECT_NE(address_of(x) % page, address_of(y) % page);
    EXPECT_EQ(address_of(x) % 64 + address_of(y) % 64, 0);
  }
}

}  // namespace
}  // namespace sparsa::test
