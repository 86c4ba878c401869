#include <cstdio>

#include <gtest/gtest.h>

#include "mpi/spread.hpp"

namespace sparsa::test {
namespace {

constexpr int skipped = 77;

/// All that ranks after the first have to say.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("rank %d: %s:%d: %s\n", world().rank(), result.file_name(), result.line_number(),
                result.message());
    std::fflush(stdout);
  }
};

int run(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (world().rank() != 0) {
    delete tests.listeners().Release(tests.listeners().default_result_printer());
    tests.listeners().Append(new FailurePrinter);
  } else {
    std::printf("Device memory goes %s\n",
                world().is_gpu_aware() ? "straight to MPI" : "through the host");
  }
  if (world().sum(RUN_ALL_TESTS()) != 0) return 1;
  return tests.successful_test_count() == 0 ? skipped : 0;
}

}  // namespace
}  // namespace sparsa::test

int main(int argc, char** argv) {
  const sparsa::mpi::Session session;
  return sparsa::test::run(argc, argv);
}
