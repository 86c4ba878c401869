// Refusing host memory that Linux would grant but could not provide.

#include <filesystem>

#include <gtest/gtest.h>

#include <sparsa/buffer.hpp>
#include <sparsa/error.hpp>

#include "cpu/system_memory.hpp"
#include "io/scratch.hpp"
#include "support/compare.hpp"

namespace sparsa::test {
namespace {

using testing::FieldsAre;

class SystemMemory : public testing::Test {
 protected:
  SystemMemory() {
    put("proc/meminfo", "MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable: 500 kB\n");
  }

  void put(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    root_.file(text, name);
  }
  cpu::SystemMemory measured() const { return cpu::system_memory(root_ / ""); }

 private:
  Scratch root_;
};

TEST_F(SystemMemory, IsTheMachinesWithoutALimit) {
  put("proc/self/cgroup", "0::/job\n");
  put("sys/fs/cgroup/job/memory.max", "max\n");
  EXPECT_THAT(measured(), FieldsAre(1'024'000, 512'000));
}

TEST_F(SystemMemory, KeepsWithinEachControlGroupAbove) {
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "8000\n");
  put("sys/fs/cgroup/job/step/memory.current", "1000\n");
  put("sys/fs/cgroup/job/memory.max", "9000\n");
  put("sys/fs/cgroup/job/memory.current", "7000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 6700\ninactive_file 100\nactive_file 200\n");
  EXPECT_THAT(measured(), FieldsAre(8000, 2300));
}

TEST_F(SystemMemory, FindsAContainersGroupOfVersionOne) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/\n4:memory:/docker/1f\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "9500\n");
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 600\n");
  EXPECT_THAT(measured(), FieldsAre(9000, 100));
}

// Nothing is written, so this takes no memory whichever way it ends.
TEST(LargeBuffers, CountBeforeTheyAreWritten) {
  const Device host = Device::cpu();
  const auto share = static_cast<std::int64_t>(host.available_memory() / 10 * 6);
  {
    const Buffer<char> first(share, host);
    EXPECT_LT(host.available_memory(), share);
    EXPECT_THAT(message_of<OutOfMemory>([&] { const Buffer<char> second(share, host); }),
                testing::HasSubstr("asked for"));
  }
  EXPECT_NO_THROW(Buffer<char>(share, host));
}

}  // namespace
}  // namespace sparsa::test
