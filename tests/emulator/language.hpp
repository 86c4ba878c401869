// The keywords, variables and functions that CUDA and HIP compilers share, for a host compiler.
// Every kernel source is compiled with this file in front of it.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "emulator/scheduler.hpp"

#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
// One block runs at a time, so it can have the variable to itself. The tag is for shared_memory.ld.
#define __shared__ static __attribute__((abi_tag("shared")))

using sparsa::emulator::blockDim;
using sparsa::emulator::blockIdx;
using sparsa::emulator::gridDim;
using sparsa::emulator::threadIdx;

namespace sparsa::emulator {

template <class T>
struct alignas(2 * sizeof(T)) Two {
  T x, y;
};

template <class T>
struct alignas(4 * sizeof(T)) Four {
  T x, y, z, w;
};

/// The operands of the atomics that both vendors have. `std::uint64_t` is not among them.
template <class T>
concept AtomicWord =
    std::same_as<T, int> || std::same_as<T, unsigned> || std::same_as<T, unsigned long long>;

}  // namespace sparsa::emulator

using int2 = sparsa::emulator::Two<int>;
using uint2 = sparsa::emulator::Two<unsigned>;
using float2 = sparsa::emulator::Two<float>;
using double2 = sparsa::emulator::Two<double>;
using int4 = sparsa::emulator::Four<int>;
using uint4 = sparsa::emulator::Four<unsigned>;
using float4 = sparsa::emulator::Four<float>;

inline int __syncthreads_or(int vote) { return sparsa::emulator::meet_block(vote != 0) ? 1 : 0; }
inline void __syncthreads() { __syncthreads_or(0); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

inline int __popc(unsigned word) { return std::popcount(word); }
inline int __clz(unsigned word) { return std::countl_zero(word); }
inline int __clzll(unsigned long long word) { return std::countl_zero(word); }
inline int __ffs(unsigned word) { return word == 0 ? 0 : std::countr_zero(word) + 1; }
inline int __ffsll(unsigned long long word) { return word == 0 ? 0 : std::countr_zero(word) + 1; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (std::uint64_t{a} * b) >> 32U; }

inline unsigned __brev(unsigned word) {
  unsigned reversed = 0;
  for (unsigned bit = 0; bit < 32; ++bit) reversed = reversed << 1U | (word >> bit & 1U);
  return reversed;
}

// Threads change only at calls to the scheduler, so whatever lies between two is atomic.
#define SPARSA_EMULATE_ATOMIC(name, result)                \
  template <sparsa::emulator::AtomicWord T>                \
  T name(T* target, std::type_identity_t<T> operand) {     \
    sparsa::emulator::maybe_give_way();                    \
    return std::exchange(*target, static_cast<T>(result)); \
  }
SPARSA_EMULATE_ATOMIC(atomicAdd, static_cast<std::make_unsigned_t<T>>(*target) + operand)
SPARSA_EMULATE_ATOMIC(atomicSub, static_cast<std::make_unsigned_t<T>>(*target) - operand)
SPARSA_EMULATE_ATOMIC(atomicAnd, *target& operand)
SPARSA_EMULATE_ATOMIC(atomicOr, *target | operand)
SPARSA_EMULATE_ATOMIC(atomicMin, operand < *target ? operand : *target)
SPARSA_EMULATE_ATOMIC(atomicMax, operand > *target ? operand : *target)
SPARSA_EMULATE_ATOMIC(atomicExch, operand)
#undef SPARSA_EMULATE_ATOMIC

template <sparsa::emulator::AtomicWord T>
T atomicCAS(T* target, std::type_identity_t<T> expected, std::type_identity_t<T> desired) {
  sparsa::emulator::maybe_give_way();
  return std::exchange(*target, *target == expected ? desired : *target);
}
