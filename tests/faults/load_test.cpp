// Many threads, streams that run ahead of the host, and many calls.

#include <malloc.h>

#include <latch>
#include <thread>

#include "faults/operations.hpp"
#include "gpu/runtime/docks.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

/// On a GPU, a stream that does not wait for the default one.
Device with_new_stream(Device device) {
  return device.is_gpu() ? gpu::open_dock(device.id(), 1).device : device;
}

SPARSA_SUITE_ON_EACH_DEVICE(Load);

TEST_P(Load, EightThreadsShareOperandsOnTheirOwnStreams) {
  const Csr<double> a = mixed_matrix(device(), !emulated());
  const Reference host = download(a);
  const auto prepared = prepare(a);
  const auto plan = plan_product(a, a);
  device().synchronize();

  // Each thread has its own factor, so that it would notice another's sums.
  struct Results {
    Reference square;
    Reference planned;
    std::vector<double> vector;
  };
  const auto compute = [&](double factor, Device stream) {
    const auto shared = a.on(stream);
    const Csr<double> own = factor * shared;
    const Vector<double> x(a.cols(), factor, stream);
    Vector<double> y(a.rows(), 0.0, stream);
    for (int round = 0; round < (slow() ? 1 : 50); ++round) {
      y = 0.5 * y + a * x + a.transpose() * x + prepared * x + prepared.transpose() * x;
    }
    return Results{download(shared * own), download(plan.multiply(shared, own)), y.to_vector()};
  };

  constexpr int count = 8;
  std::vector<Results> results(count);
  {
    std::latch start(count);
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int t = 0; t < count; ++t) {
      threads.emplace_back([&, t, stream = with_new_stream(device())] {
        set_cpu_threads(1);
        start.arrive_and_wait();
        results[t] = compute(1 << t, stream);
      });
    }
  }

  const ThreadCount as_they_had(1);
  Results alone = compute(1, device());
  ASSERT_TRUE(is_product(alone.square, host, host, epsilon<double>));
  for (const Results& result : results) {
    EXPECT_TRUE(same(result.square, alone.square));
    EXPECT_TRUE(same(result.planned, alone.square));
    EXPECT_TRUE(result.vector == alone.vector);
    for (Scalar& value : alone.square.values) value *= 2;
    for (double& value : alone.vector) value *= 2;
  }
}

TEST_P(Load, AConversionFollowsTheSlowWorkOnItsStream) {
  constexpr std::int64_t rows = 20;
  constexpr std::int64_t cols = 10'000;
  std::vector<Triplet> entries;
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = (rows - i) % rows; j < cols; j += rows) {
      entries.push_back({i, j, static_cast<double>(i + 1)});
    }
  }
  const Reference expected = from_triplets(rows, cols, entries);

  for (const Device stream : {device(), with_new_stream(device())}) {
    const Dense<double> source = to_dense(upload(expected, stream));
    Dense<double> d(rows, cols, 0.0, stream);
    Vector<double> ballast(device().is_gpu() && !emulated() ? 1 << 25 : 1, 1.0, stream);
    for (int round = 0; round < 100; ++round) ballast *= -1;
    d += source;
    EXPECT_TRUE(same(download(from_dense(d).to(Device::cpu())), expected));
  }
}

SPARSA_SUITE_ON_EACH_DEVICE(LargeLoad);

TEST_P(LargeLoad, MemoryIsFlatOverAHundredThousandCalls) {
  if (emulated()) GTEST_SKIP() << "too slow for the emulator, whose sanitizer finds leaks itself";
  // Making the operands of a round takes eight calls more.
  const int all_rounds = device().is_gpu() ? 12'500 : 100'000;
  const Scratch scratch;
  const Csr<double> matrix = mixed_matrix(device(), false);
  std::vector<Operation> all;
  for (const auto family :
       {conversions, sparse_products, plans, dense_products, toolbox, solvers}) {
    std::ranges::copy(family(), std::back_inserter(all));
  }
  const auto run = [&](std::int64_t rounds) {
    for (std::int64_t round = 0; round < rounds; ++round) {
      const Operation& operation = all[round % all.size()];
      Operands operands(matrix, scratch);
      operation.set_up(operands);
      operation.run(operands);
    }
    device().synchronize();
    const struct mallinfo2 heap = mallinfo2();
    return std::pair(heap.uordblks + heap.hblkhd, device().memory_usage().in_use);
  };

  const auto [heap_before, in_use_before] = run(10 * std::ssize(all));
  const std::size_t free_before = device().available_memory();
  const auto [heap_after, in_use_after] = run(all_rounds);
  EXPECT_EQ(in_use_after, in_use_before);
  // On the CPU, the smallest leak in any one operation would take more.
  EXPECT_LE(heap_after, heap_before + (device().is_gpu() ? 1 << 20 : 48 << 10));
  RecordProperty("heap_growth", static_cast<std::int64_t>(heap_after - heap_before));
  RecordProperty("free_change",
                 static_cast<std::int64_t>(device().available_memory() - free_before));
}

}  // namespace
}  // namespace sparsa::test
