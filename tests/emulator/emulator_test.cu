// The emulator runs sound kernels rightly, and exposes each kind of fault that it is there for.

#include <numeric>
#include <vector>

#include <gmock/gmock.h>

#include <sparsa/buffer.hpp>
#include <sparsa/error.hpp>

#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::Ne;

/// What each thread returns from `body`.
std::vector<int> results(LaunchShape shape, int (*body)()) {
  Buffer<int> out(shape.blocks * shape.threads, Device::gpu());
  void (*kernel)(int*, int (*)()) = [](int* to, int (*call)()) { to[thread_in_grid()] = call(); };
  launch({Device::gpu()}, kernel, shape, out.data(), body);
  return out.to_vector();
}

int* shared_ints() { return reinterpret_cast<int*>(dynamic_shared_memory()); }

TEST(Emulator, LetsTeamsDivergeAndLeaveEarly) {
  const auto right = [] {
    using Four = Team<4>;
    const int team = Four::index_in_block();
    if (team % 3 == 0) return 1;
    int sum = 0;
    for (int step = 0; step < team; ++step) sum += Four::reduce(Four::rank(), Plus{});
    const bool voted = Four::ballot(Four::rank() == team % 4) == 1U << (team % 4);
    return static_cast<int>(Block::any(team == 1) && sum == 6 * team && voted);
  };
  EXPECT_THAT(results({3, 160}, right), Each(1));
}

TEST(Emulator, ScansTheLargestBlock) {
  std::vector<int> ranks(1024);
  std::iota(ranks.begin(), ranks.end(), 0);
  EXPECT_EQ(results({1, 1024}, [] { return Block::scan(1).before; }), ranks);
}

TEST(Emulator, LetsThreadsLoseRacesForAtomics) {
  const auto retries = [] {
    __shared__ int counter;
    if (Block::rank() == 0) counter = 0;
    Block::sync();
    int lost = 0;
    for (int seen = counter; atomicCAS(&counter, seen, seen + 1) != seen; seen = counter) ++lost;
    Block::sync();
    return counter == Block::size() ? lost : -1;
  };
  EXPECT_THAT(results({2, 128}, retries), AllOf(Each(Ne(-1)), Contains(testing::Gt(0))));
}

TEST(Emulator, ExposesAMissingBarrier) {
  const auto neighbour = [] {
    shared_ints()[Block::rank()] = 1;
    FullTeam::sync();
    return shared_ints()[Block::rank() ^ max_team_size];
  };
  EXPECT_THAT(results({1, 64, 64 * sizeof(int)}, neighbour), Contains(Ne(1)));
}

TEST(Emulator, StartsMemoryWithGarbage) {
  const auto unwritten = [] {
    __shared__ int word;
    return std::exchange(word, 0);
  };
  for (int repeat = 0; repeat < 2; ++repeat) EXPECT_THAT(results({1, 1}, unwritten), Each(Ne(0)));
  EXPECT_THAT(results({9, 1, sizeof(int)}, [] { return std::exchange(*shared_ints(), 0); }),
              Each(Ne(0)));
  EXPECT_THAT(Buffer<double>(9, Device::gpu()).to_vector(), Each(testing::IsNan()));
}

TEST(Emulator, EnforcesTheLimitsOfALaunch) {
  const std::size_t most = properties(0).shared_bytes_per_block;
  EXPECT_NO_THROW(results({1, 32, most}, [] { return 0; }));
  EXPECT_THROW(results({1, 32, most + 1}, [] { return 0; }), DeviceError);
  EXPECT_THROW(results({1, 32, most}, [] { return Block::scan(1).total; }), DeviceError);
  EXPECT_THROW(results({1, 1025}, [] { return 0; }), DeviceError);
}

TEST(EmulatorDeathTest, ReportsALaneThatSkipsACollective) {
  EXPECT_DEATH(results({1, 64}, [] { return Block::rank() == 5 ? 0 : FullTeam::shuffle(1, 0); }),
               "deadlock");
}

TEST(EmulatorDeathTest, ReportsAReadPastSharedMemory) {
  EXPECT_DEATH(results({1, 32, 31 * sizeof(int)}, [] { return shared_ints()[Block::rank()]; }),
               "heap-buffer-overflow");
}

}  // namespace
}  // namespace sparsa::gpu
