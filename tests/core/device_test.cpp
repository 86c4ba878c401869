#include <string>
#include <type_traits>

#include <sparsa/device.hpp>
#include <sparsa/error.hpp>
#include <sparsa/spgemm.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

static_assert(std::is_trivially_copyable_v<Device>);
static_assert(Device() == Device::cpu() && !Device::cpu().is_gpu());

SPARSA_SUITE_ON_EACH_DEVICE(Devices);

TEST_P(Devices, DescribeThemselves) {
  EXPECT_EQ(device().name(), device().is_gpu() ? "gpu:0" : "cpu");
  EXPECT_FALSE(device().model().empty());
  EXPECT_GT(device().available_memory(), 0);
  EXPECT_LE(device().available_memory(), device().total_memory());
}

TEST_P(Devices, TheBestIsAGpuIfThereIsOne) {
  EXPECT_EQ(Device::best().is_gpu(), gpu_count() > 0);
  EXPECT_EQ(why_no_gpu().empty(), gpu_count() > 0);
}

TEST_P(Devices, AGpuThatIsNotThereIsRefusedWithTheReason) {
  const std::string reason = gpu_count() == 0 ? why_no_gpu() : "there is no gpu:";
  EXPECT_THAT(message_of<DeviceError>([] { Device::gpu(gpu_count()); }), HasSubstr(reason));
  EXPECT_THROW(Device::gpu(-1), DeviceError);
}

TEST(CpuThreads, CanBeSetToAnyPositiveCount) {
  const ThreadCount three(3);
  EXPECT_THROW(set_cpu_threads(0), InvalidArgument);
  EXPECT_EQ(cpu_threads(), 3);
}

TEST(WorkAcrossDevices, StaysOnItsGpuAndLeavesTheCurrentOne) {
  if (gpu_count() < 2) GTEST_SKIP() << "needs two GPUs";
  const Device current = Device::best();
  const Device other = Device::gpu(1);
  const auto held = upload(from_rows({{0, 0, 3}, {4, 0, 0}}), current).to(other);
  const CsrView<const double> a(2, 3, 2, held.offsets(), held.indices(), held.values(), other);
  const Csr<double> y = a * upload(from_rows({{1}, {2}, {3}}), other);
  EXPECT_EQ(y.device(), other);
  EXPECT_TRUE(same(download(y), from_rows({{9}, {4}})));
  EXPECT_EQ(Device::best(), current);
}

}  // namespace
}  // namespace sparsa::test
