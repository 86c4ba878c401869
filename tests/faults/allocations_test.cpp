// Fails every allocation of each main operation in turn.

#include <dlfcn.h>

#include <filesystem>
#include <new>

#include "faults/failure.hpp"
#include "faults/operations.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"

namespace sparsa::test {
namespace {

enum class Outcome : std::uint8_t { untouched, coped, threw };

Outcome attempt(const Operation& operation, Operands& operands, Allocation kind,
                std::int64_t number) try {
  const Failure failure(kind, number);
  operation.run(operands);
  return failure.has_come() ? Outcome::coped : Outcome::untouched;
} catch (const OutOfMemory&) {
  return Outcome::threw;
} catch (const std::bad_alloc&) {
  return Outcome::threw;
}

class Trial {
 public:
  Trial(const Operation& operation, const Csr<double>& matrix)
      : operation_(operation), matrix_(matrix) {
    Operands operands = fresh();
    before_ = operands.state();
    operation.run(operands);
    after_ = operands.state();
  }

  /// Returns how many allocations there were.
  std::int64_t fail_each(Allocation kind) const {
    for (std::int64_t number = 1; !testing::Test::HasFailure(); ++number) {
      SCOPED_TRACE(operation_.name + (kind == Allocation::heap ? ", new " : ", buffer ") +
                   std::to_string(number));
      const auto used = bytes_in_use();
      const std::ptrdiff_t files = scratch_.file_count();
      const Outcome outcome = fail(kind, number);
      EXPECT_EQ(bytes_in_use(), used);
      EXPECT_EQ(scratch_.file_count(), files);
      if (outcome == Outcome::untouched) return number - 1;
    }
    return 0;
  }

 private:
  Operands fresh() const {
    Operands operands(matrix_, scratch_);
    operation_.set_up(operands);
    return operands;
  }

  Outcome fail(Allocation kind, std::int64_t number) const {
    Operands operands = fresh();
    const Outcome outcome = attempt(operation_, operands, kind, number);
    if (outcome == Outcome::threw) {
      if (operation_.refills_c) operands.c = fresh().c;
      EXPECT_TRUE(operands.state() == before_) << "an operand or the output has changed";
      operation_.run(operands);
    }
    EXPECT_TRUE(operands.state() == after_) << "the result differs";
    return outcome;
  }

  std::size_t bytes_in_use() const {
    return Device::cpu().memory_usage().in_use + matrix_.device().memory_usage().in_use;
  }

  const Operation& operation_;
  const Csr<double>& matrix_;
  Scratch scratch_;
  std::string before_;
  std::string after_;
};

void fail_each(const std::vector<Operation>& operations, Device device) {
  const ThreadCount threads(2);
  const Csr<double> small = mixed_matrix(device, false);
  const bool is_sanitized = dlsym(RTLD_DEFAULT, "__asan_init") != nullptr;  // As the emulator is.
  const Csr<double> large = mixed_matrix(device, !is_sanitized);
  std::int64_t buffers = 0;
  std::int64_t news = 0;
  for (const Operation& operation : operations) {
    buffers += Trial(operation, large).fail_each(Allocation::buffer);
    // A GPU's runtime, and the emulator, use `new` for themselves.
    if (!device.is_gpu()) news += Trial(operation, small).fail_each(Allocation::heap);
  }
  EXPECT_GE(buffers, std::ssize(operations));
  testing::Test::RecordProperty("operations", std::ssize(operations));
  testing::Test::RecordProperty("buffers", buffers);
  testing::Test::RecordProperty("news", news);
}

SPARSA_SUITE_ON_EACH_DEVICE(FailedAllocations);

TEST_P(FailedAllocations, InConversions) { fail_each(conversions(), device()); }
TEST_P(FailedAllocations, InSparseProducts) { fail_each(sparse_products(), device()); }
TEST_P(FailedAllocations, InPlans) { fail_each(plans(), device()); }
TEST_P(FailedAllocations, InDenseProducts) { fail_each(dense_products(), device()); }
TEST_P(FailedAllocations, InTheToolbox) { fail_each(toolbox(), device()); }
TEST_P(FailedAllocations, InSolvers) { fail_each(solvers(), device()); }
TEST_P(FailedAllocations, InFiles) { fail_each(files(), device()); }

}  // namespace
}  // namespace sparsa::test
