// Clocks for the benchmarks. Times are in milliseconds.
#pragma once

#include <cstddef>
#include <functional>

#include <sparsa/device.hpp>

namespace sparsa::bench {

/// The median time from the call of `work` until the device has finished, after one warm-up. Quick
/// work is repeated more often. `batch` calls are queued for each sample, for operations that do
/// not wait for the device and would otherwise be timed by the wait.
/// Sampling stops after `enough_time`, but not before there are three samples.
double median_time(Device device, const std::function<void()>& work, int batch = 1,
                   double enough_time = 30);

/// The most memory that one call of `work` holds, its result included.
std::size_t peak_memory(Device device, const std::function<void()>& work);

/// The time that `bytes` of reads and writes take at the speed of a large copy on `device`.
double floor_time(Device device, double bytes);

}  // namespace sparsa::bench
