// Runs a test once on the CPU and once on the GPU.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include <sparsa/device.hpp>

namespace sparsa::test {

enum class Place : std::uint8_t { cpu, gpu };

/// Whether `device` is the emulator of tests/emulator, which is too slow for large inputs.
inline bool is_emulated(Device device) { return device.model().starts_with("emulated"); }

/// Whether each launch is costly, as on the emulator or under compute-sanitizer. Tests then run
/// fewer rounds, through the same kernels.
inline bool is_slow(Device device) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  return is_emulated(device) || (device.is_gpu() && std::getenv("SPARSA_SLOW_GPU") != nullptr);
}

class OnEachDevice : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override {
    if (GetParam() == Place::gpu && gpu_count() == 0)
      GTEST_SKIP() << "needs a GPU: " << why_no_gpu();
  }

  static Device device() { return GetParam() == Place::gpu ? Device::gpu() : Device::cpu(); }
  static bool emulated() { return is_emulated(device()); }
  static bool slow() { return is_slow(device()); }
};

inline std::string place_name(const testing::TestParamInfo<Place>& info) {
  return info.param == Place::gpu ? "gpu" : "cpu";
}

}  // namespace sparsa::test

/// Declares a suite whose tests, written with TEST_P, are named Suite.Test/cpu and Suite.Test/gpu.
#define SPARSA_SUITE_ON_EACH_DEVICE(Suite)                                                      \
  class Suite : public sparsa::test::OnEachDevice {};                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                             \
                           testing::Values(sparsa::test::Place::cpu, sparsa::test::Place::gpu), \
                           sparsa::test::place_name)
