// The instruction sets for which Highway compiles a kernel: AVX-512, AVX2 and the baseline on x86,
// and NEON on Arm. Comes before any Highway header.
//
// A source with such kernels includes itself once for each set, through <hwy/foreach_target.h>. The
// headers named *-inl.hpp are compiled anew each time, so they have no include guard, and the
// source lists them in the order in which they need each other.
#pragma once

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#include <algorithm>
#include <array>
#include <cstddef>

#include <hwy/targets.h>
#if HWY_ARCH_X86
#include <cpuid.h>
#endif

namespace sparsa::cpu {

/// Where the best set that this processor has stands in Highway's dispatch tables.
inline std::size_t best_target_index() {
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  if (!chosen.IsInitialized()) chosen.Update(hwy::SupportedTargets());
  return chosen.GetIndex();
}

/// As that, but AVX-512 counts only where its gathers are fast: on Intel's processors from Sapphire
/// Rapids on, which are those with AVX512-FP16. Microcode against Downfall slows the earlier ones.
inline std::size_t best_gathering_target_index() {
#if HWY_ARCH_X86
  static const bool has_fp16 = [] {
    constexpr int bit_in_edx = 23;  // Older compilers have no name for it.
    std::array<unsigned, 4> r{};
    __get_cpuid_count(7, 0, r.data(), &r[1], &r[2], &r[3]);
    return (r[3] >> bit_in_edx & 1) != 0;
  }();
  if (!has_fp16) {
    hwy::ChosenTarget avx2;
    avx2.Update(HWY_AVX2);
    return std::max(best_target_index(), avx2.GetIndex());
  }
#endif
  return best_target_index();
}

}  // namespace sparsa::cpu

/// The compiled versions of the function template `name<...>`, which each set's namespace has.
/// Highway's own HWY_EXPORT takes no templates.
#define SPARSA_TARGETS(name, ...)                                      \
  std::to_array<decltype(&HWY_STATIC_DISPATCH(name) < __VA_ARGS__ >)>( \
      {&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_TARGET_LIST(name), HWY_CHOOSE_FALLBACK(name)})

#define SPARSA_BEST_TARGET(...) SPARSA_TARGETS(__VA_ARGS__)[sparsa::cpu::best_target_index()]
#define SPARSA_BEST_GATHERING_TARGET(...) \
  SPARSA_TARGETS(__VA_ARGS__)[sparsa::cpu::best_gathering_target_index()]
