// The CPU kernels are compiled for several instruction sets, and a processor would run only one.
#pragma once

#include <cstdint>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace sparsa::test {

/// Calls `body()` with the processor's best set, then without AVX-512, then without AVX2 too.
template <class Body>
void for_each_instruction_set(Body body) {
  constexpr std::int64_t avx512 = HWY_AVX2 - 1;  // Better sets have lower bits.
  constexpr std::int64_t avx2_too = avx512 | HWY_AVX2;
  for (const std::int64_t disabled : {std::int64_t{0}, avx512, avx2_too}) {
    SCOPED_TRACE(testing::Message() << "without Highway's targets " << disabled);
    hwy::DisableTargets(disabled);
    body();
  }
  hwy::DisableTargets(0);
}

}  // namespace sparsa::test
