// The instruction sets for which Highway compiles a kernel: AVX-512, AVX2 and the baseline on x86,
// and NEON on Arm. Comes before any Highway header.
//
// A source with such kernels includes itself once for each set, through <hwy/foreach_target.h>. The
// headers named *-inl.hpp are compiled anew each time, so they have no include guard, and the
// source lists them in the order in which they need each other.
#pragma once

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#include <array>
#include <cstddef>

#include <hwy/targets.h>

namespace sparsa::cpu {

/// Where the best set that this processor has stands in Highway's dispatch tables.
inline std::size_t best_target_index() {
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  if (!chosen.IsInitialized()) chosen.Update(hwy::SupportedTargets());
  return chosen.GetIndex();
}

}  // namespace sparsa::cpu

/// The best compiled version of the function template `name<...>`, which each set's namespace has.
/// Highway's own HWY_EXPORT takes no templates.
#define SPARSA_BEST_TARGET(name, ...)                                  \
  std::to_array<decltype(&HWY_STATIC_DISPATCH(name) < __VA_ARGS__ >)>( \
      {&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_TARGET_LIST(name),       \
       HWY_CHOOSE_FALLBACK(name)})[sparsa::cpu::best_target_index()]
