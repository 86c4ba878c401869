// Whatever fails on one rank is thrown on all. A rank that is left waiting shows as a timeout.

#include <chrono>
#include <functional>
#include <thread>

#include <sparsa/error.hpp>

#include "mpi/spread.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

SPARSA_SUITE_ON_EACH_DEVICE(Failures);

bool is_last() { return world().rank() + 1 == world().size(); }

/// Gives the last rank more and more memory until `work` succeeds, so that it fails at each
/// allocation that raises the peak.
void starve(Device device, const std::function<void()>& work) {
  int failures = 0;
  for (std::size_t spare = 0;; spare += 40 + spare / 8) {
    if (is_last()) device.set_memory_limit(device.memory_usage().in_use + spare);
    std::string message;
    try {
      work();
    } catch (const OutOfMemory& error) {
      message = error.what();
    }
    device.set_memory_limit();
    EXPECT_EQ(message, world().from_first(message));
    if (message.empty()) break;
    ++failures;
  }
  EXPECT_GT(failures, 0);
}

TEST_P(Failures, LackOfMemoryOnOneRank) {
  const Reference a = rounded<double>(Generator().star_stencil({4, 14, 1}));
  const auto matrix = spread(a, device());
  const mpi::Vector<double> x(matrix.col_parts(), 1.0, device());
  starve(device(), [&] { matrix.clone() * x; });
  starve(device(), [&] { matrix.clone().transpose() * x; });
  starve(device(), [&] { prepare(matrix) * x; });
  starve(device(), [&] { galerkin_product(matrix, matrix); });
  starve(device(), [&] { matrix + matrix.transpose(); });
  if (!emulated()) {
    starve(device(), [&] { plan_galerkin(matrix, matrix).multiply(matrix, matrix); });
    starve(device(), [&] {
      mpi::Vector<double> solution;
      gmres(matrix, x, solution, {.max_iterations = 2, .restart = 2});
    });
  }
  const auto square = matrix * matrix;
  EXPECT_TRUE(
      is_product(download(square), rows_of(a, square.row_parts().own()), a, epsilon<double>));
}

TEST(FileFailures, LackOfMemoryOnOneRankLeavesNoFile) {
  const SharedFolder folder;
  const auto matrix = spread(Generator().scattered(70, 70, {1, 6}), Device::cpu());
  for (const char* name : {"a.mtx", "a.mtx.gz", "a.npz"}) {
    const std::int64_t before = folder.count();
    starve(Device::cpu(), [&] {
      EXPECT_EQ(folder.count(), before);
      write(folder / name, matrix.transpose());
    });
    starve(Device::cpu(), [&] { mpi::read<mpi::Csr<double>>(world(), folder / name); });
  }
}

TEST(FileFailures, AWriteThatOneRankCancelsKeepsTheOldFile) {
  const SharedFolder folder;
  const auto matrix = spread(Generator().scattered(70, 70, {1, 6}), Device::cpu());
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    const auto path = folder.file(name, "old");
    const Progress cancel = [](double done) {
      if (is_last() && done == 1) throw std::runtime_error("cancelled");
    };
    EXPECT_THAT(message_of<Error>([&] { write(path, matrix, cancel); }), HasSubstr("cancelled"));
    EXPECT_EQ(std::filesystem::file_size(path), 3);
  }
  EXPECT_EQ(folder.count(), 2);
  EXPECT_THROW(write(folder / "absent/a.mtx", matrix), FileError);
}

TEST_P(Failures, TheCallersOwnAreSharedByTogether) {
  const auto matrix = spread(Generator().scattered(30, 30, {1, 4}), device());
  const mpi::Vector<double> x(matrix.col_parts(), 1.0, device());
  const std::vector<std::function<void()>> steps{[] {}, [&] { matrix* matrix; }, [&] { matrix* x; },
                                                 [&] { norm(x); }};
  for (const auto& next_step : steps) {
    const auto work = [&] {
      if (is_last()) throw InvalidArgument("no mesh");
      next_step();
    };
    const std::string rank = " (on rank " + std::to_string(world().size() - 1) + ")";
    EXPECT_EQ(message_of<InvalidArgument>([&] { world().together(work); }),
              "no mesh" + (world().size() > 1 ? rank : ""));
  }
}

/// The others are in any of their products by then, with messages under way that nobody wants.
TEST_P(Failures, BetweenProductsLeaveNoMessageBehind) {
  const Reference a = filled(Generator().star_stencil({40, 1, 1}), 1);
  const auto matrix = spread(a, device());
  const auto prepared = prepare(matrix);
  // A row of the wider operand is too long for a channel, and for MPI to send it unasked.
  for (const std::int64_t width : {1, emulated() ? 3 : 70000}) {
    const mpi::Dense<double> stale(matrix.col_parts(), width, 5.0, device());
    const mpi::Dense<double> x(matrix.col_parts(), width, 1.0, device());
    const mpi::Dense<double> expected = matrix * x;
    mpi::Dense<double> y = expected.clone();
    for (const int last_step : {0, 3, 4}) {
      const auto work = [&] {
        for (int step = 0; step < 6; ++step) {
          if (is_last() && step == last_step) throw InvalidArgument("no mesh");
          if (world().rank() == 1 && step == last_step + 1) throw InvalidArgument("no mesh");
          multiply(1, matrix, stale, 0, y);
          multiply(1, prepared.transpose(), stale, 0, y);
        }
      };
      EXPECT_THAT(message_of<InvalidArgument>([&] { world().together(work); }),
                  HasSubstr("no mesh"));
      EXPECT_EQ(norm(matrix * x - expected), 0);
    }
  }
}

/// The last rank fails while the second still waits for the first, in a product that must succeed.
TEST(LateRanks, FinishTheProductsBeforeAFailure) {
  const Reference a = filled(Generator().star_stencil({40, 1, 1}), 1);
  const auto matrix = spread(a, Device::cpu());
  const mpi::Vector<double> x(matrix.col_parts(), 1.0);
  mpi::Vector<double> y(matrix.row_parts());
  multiply(1, matrix, x, 0, y);
  if (world().rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  multiply(2, matrix, x, 0, y);
  const auto work = [] {
    if (is_last()) throw InvalidArgument("no mesh");
  };
  EXPECT_THROW(world().together(work), InvalidArgument);
  EXPECT_TRUE(holds(y, product(a, filled(Generator().full(40, 1), 2))));
}

/// They have no roll call, so nothing in them may fail.
TEST(RepeatedProducts, AllocateNothing) {
  Generator g;
  for (const Reference& a : {g.star_stencil({30, 30, 20}), g.scattered(900, 900, {0, 9})}) {
    const auto matrix = spread(a, Device::cpu());
    auto prepared = prepare(matrix);
    const mpi::Vector<double> x(matrix.col_parts(), 1.0);
    mpi::Vector<double> y(matrix.row_parts());
    const auto allocations_with = [&](double alpha, double beta) {
      const std::size_t before = Device::cpu().memory_usage().allocations;
      multiply(alpha, matrix, x, beta, y);
      multiply(alpha, matrix.transpose(), x, beta, y);
      multiply(alpha, prepared, x, beta, y);
      multiply(alpha, prepared.transpose(), x, beta, y);
      return Device::cpu().memory_usage().allocations - before;
    };
    allocations_with(1, 0);
    prepared.refresh(matrix);
    EXPECT_EQ(allocations_with(1, 0), 0);
    EXPECT_EQ(allocations_with(2, 3), 0);
  }
}

TEST_P(Failures, OperandsThatDoNotFit) {
  Generator g;
  const auto a = spread(g.scattered(20, 30, {1, 4}), device());
  const auto square = spread(g.scattered(20, 20, {1, 4}), device());
  const auto other = spread(g.scattered(20, 20, {1, 4}), device());
  const mpi::Vector<double> x(a.row_parts(), 1.0, device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { a* a; }), HasSubstr("20 x 30"));
  EXPECT_THROW(a * x, InvalidArgument);
  EXPECT_THROW(galerkin_product(a, a.transpose()), InvalidArgument);
  EXPECT_THROW(a + square, InvalidArgument);
  EXPECT_THROW(mpi::Csr<double>() * a, InvalidArgument);
  EXPECT_THROW(redistribute(a, a.col_parts(), a.col_parts()), InvalidArgument);
  EXPECT_THROW(redistribute(a, a.row_parts(), a.row_parts()), InvalidArgument);
  EXPECT_THROW(plan_product(square, a).multiply(other, a), InvalidArgument);
  EXPECT_THROW(prepare(square).refresh(other), InvalidArgument);
  EXPECT_THROW(
      mpi::Vector<double>(a.row_parts(), Vector<double>(is_last() ? 21 : x.local().size())),
      InvalidArgument);
  if (device().is_gpu()) {
    EXPECT_THROW(square * x.to(is_last() ? Device::cpu() : device()), InvalidArgument);
    const auto on_cpus = square.to(Device::cpu());
    mpi::Vector<double> y(square.row_parts());
    multiply(1, on_cpus, x.to(Device::cpu()), 0, y);
    EXPECT_THROW(multiply(1, on_cpus, x.to(is_last() ? device() : Device::cpu()), 0, y),
                 InvalidArgument);
  }
  if (world().size() == 1) return;

  const mpi::Vector<double> elsewhere(mpi::Partition::of_counts(world(), is_last() ? 20 : 0), 1.0);
  EXPECT_THAT(message_of<InvalidArgument>([&] { square* elsewhere; }), HasSubstr("redistribute"));
  EXPECT_THAT(message_of<InvalidArgument>([] { mpi::Partition::even(world(), world().rank()); }),
              HasSubstr("disagree"));
  const Coo<double, std::int64_t> triplets(is_last() ? 5 : 6, 6, Device::cpu());
  EXPECT_THROW(mpi::Csr<double>(world(), triplets), InvalidArgument);
}

TEST(Starting, RefusesASecondSessionAndAnIntercommunicator) {
  EXPECT_THROW(mpi::Session(), InvalidArgument);
  if (world().size() == 1) return;
  const int side = world().rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &bridge);
  EXPECT_THROW(mpi::Communicator{bridge}, InvalidArgument);
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);
}

}  // namespace
}  // namespace sparsa::test
