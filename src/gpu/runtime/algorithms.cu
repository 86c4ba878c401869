#include "gpu/runtime/algorithms.hpp"

#include <bit>

#ifdef SPARSA_HIP
#include <iostream>  // rocPRIM 5 uses it without including it.

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>
#endif

#include "core/instantiate.hpp"
#include "gpu/runtime/vendor.hpp"

namespace sparsa::gpu {
namespace {

#ifdef SPARSA_HIP

template <class I>
using DoubleBuffer = rocprim::double_buffer<I>;

auto* current(auto& pair) { return pair.current(); }
auto vendor_sort(auto&&... arguments) { return rocprim::radix_sort_pairs(arguments...); }

template <class I>
auto vendor_scan(void* workspace, std::size_t& bytes, I* data, std::int64_t count,
                 hipStream_t stream) {
  return rocprim::exclusive_scan(workspace, bytes, data, data, I{0}, count, rocprim::plus<I>(),
                                 stream);
}

#else

using cub::DoubleBuffer;

auto* current(auto& pair) { return pair.Current(); }
auto vendor_sort(auto&&... arguments) { return cub::DeviceRadixSort::SortPairs(arguments...); }

template <class I>
auto vendor_scan(void* workspace, std::size_t& bytes, I* data, std::int64_t count,
                 cudaStream_t stream) {
  if (CUB_VERSION < 200800 && count > INT32_MAX) {
    throw DeviceError("scanning 2^31 items or more needs sparsa built with CUDA 12.9 or later");
  }
  return cub::DeviceScan::ExclusiveSum(workspace, bytes, data, count, stream);
}

#endif

/// Calls `algorithm(workspace, bytes)` twice: to learn the size, and then to run.
template <class Algorithm>
void with_workspace(Backend backend, const char* action, Algorithm algorithm) {
  // Both libraries take an error that the caller has left on record for one of their own.
  static_cast<void>(cudaGetLastError());
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), action);
  Buffer<std::byte> workspace(static_cast<std::int64_t>(bytes) + 1, backend.device);
  check(algorithm(workspace.data(), bytes), action);
}

}  // namespace

template <Index I>
void exclusive_scan(Backend backend, I* data, std::int64_t count) {
  with_workspace(backend, "scan", [&](void* workspace, std::size_t& bytes) {
    return vendor_scan(workspace, bytes, data, count, stream_of(backend.device));
  });
}

template <Index I>
void sort_by_key(Backend backend, Buffer<I>& keys, Buffer<I>& payload, std::int64_t key_limit) {
  if (key_limit <= 1 || keys.size() <= 1) return;
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(key_limit - 1)));
  Buffer<I> other_keys(keys.size(), backend.device);
  Buffer<I> other_payload(keys.size(), backend.device);
  DoubleBuffer<I> key_pair(keys.data(), other_keys.data());
  DoubleBuffer<I> payload_pair(payload.data(), other_payload.data());
  with_workspace(backend, "sort", [&](void* workspace, std::size_t& bytes) {
    return vendor_sort(workspace, bytes, key_pair, payload_pair, static_cast<I>(keys.size()), 0,
                       bits, stream_of(backend.device));
  });
  if (current(key_pair) != keys.data()) keys.swap(other_keys);
  if (current(payload_pair) != payload.data()) payload.swap(other_payload);
}

#define SPARSA_INSTANTIATE(I)                              \
  template void exclusive_scan(Backend, I*, std::int64_t); \
  template void sort_by_key(Backend, Buffer<I>&, Buffer<I>&, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
