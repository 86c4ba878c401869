// The files of this folder are compiled twice, once for each back end. They are written on the
// primitives that both provide under the same names: for_each, for_each_entry, for_each_strip,
// reduce, sort_by_key and exclusive_scan. `Target` is the back end of the present pass, and
// SPARSA_KERNEL marks the lambdas that run on it.
#pragma once

#include "core/instantiate.hpp"
#include "core/native.hpp"

#ifdef SPARSA_GPU_PASS

#include "gpu/primitives/for_each.cuh"
#include "gpu/primitives/reduce.cuh"
#include "gpu/primitives/strips.cuh"
#include "gpu/runtime/algorithms.hpp"

#define SPARSA_KERNEL __device__
#define SPARSA_UNROLL _Pragma("unroll")

namespace sparsa::portable {
using Target = gpu::Backend;
using gpu::Strip;
__device__ inline int count_ones(std::uint32_t word) { return __popc(word); }
}  // namespace sparsa::portable

#else

#include <bit>

#include "cpu/primitives.hpp"
#include "cpu/sort.hpp"
#include "cpu/strips.hpp"

#define SPARSA_KERNEL
#define SPARSA_UNROLL

namespace sparsa::portable {
using Target = cpu::Backend;
using cpu::Strip;
inline int count_ones(std::uint32_t word) { return std::popcount(word); }
}  // namespace sparsa::portable

#endif
