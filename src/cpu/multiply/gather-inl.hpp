// Elements of x at a few columns, in one vector.
//
// With AVX-512 that is a gather instruction, and masks cover the end of a row. Elsewhere single
// loads are faster. They are on older and on AMD's processors with AVX-512 too, so kernels that use
// this are chosen with SPARSA_BEST_GATHERING_TARGET.

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

inline constexpr bool has_masks = SPARSA_TARGET_HAS_MASKS;

/// For slices and twins. The processors with fast gathers keep ahead by themselves there, and lose
/// 4% to the hints.
inline constexpr bool fetches_ahead = !has_masks;

template <class R>
inline constexpr int gathered_lanes = has_masks ? 8 : std::min(native_lanes<R>, 4);

template <class R>
using Gathered = Vector<R, gathered_lanes<R>>;

#if SPARSA_TARGET_HAS_MASKS

HWY_INLINE __mmask8 first_lanes(std::ptrdiff_t count) {
  return _bzhi_u32(0xFF, static_cast<unsigned>(count));
}

/// The other lanes are zero, and their memory is not touched.
template <class E>
HWY_INLINE Vector<E, 8> load_masked(const E* from, __mmask8 mask) {
  if constexpr (sizeof(E) == 8) {
    return Vector<E, 8>(_mm512_maskz_loadu_epi64(mask, from));
  } else {
    return Vector<E, 8>(_mm256_maskz_loadu_epi32(mask, from));
  }
}

template <class R, class Columns>
HWY_INLINE Gathered<R> gather_masked(const R* x, Columns at, __mmask8 mask) {
  if constexpr (sizeof(R) == 8 && sizeof at == 32) {
    return _mm512_mask_i32gather_pd(_mm512_setzero_pd(), mask, __m256i(at), x, 8);
  } else if constexpr (sizeof(R) == 8) {
    return _mm512_mask_i64gather_pd(_mm512_setzero_pd(), mask, __m512i(at), x, 8);
  } else if constexpr (sizeof at == 32) {
    return _mm256_mmask_i32gather_ps(_mm256_setzero_ps(), mask, __m256i(at), x, 4);
  } else {
    return _mm512_mask_i64gather_ps(_mm256_setzero_ps(), mask, __m512i(at), x, 4);
  }
}

template <class R, class N>
HWY_INLINE Gathered<R> gather(const R* x, const N* at) {
  __mmask8 all = 0xFF;
  asm("" : "+k"(all));  // Or g++ leaves the register uncleared, and the gather waits for its past.
  if constexpr (sizeof(N) == 2) {
    return gather_masked(x, _mm256_cvtepu16_epi32(__m128i(load<8>(at))), all);
  } else {
    return gather_masked(x, load<8>(at), all);
  }
}

/// Lane k has the sum of vector k, for a third of the shuffles that each would take alone.
template <class R>
HWY_INLINE Gathered<R> sums_across(const Gathered<R> (&vectors)[8]) {
  const auto of_two = [&](int k) HWY_ATTR SPARSA_INLINED {
    return __builtin_shufflevector(vectors[k], vectors[k + 1], 0, 8, 2, 10, 4, 12, 6, 14) +
           __builtin_shufflevector(vectors[k], vectors[k + 1], 1, 9, 3, 11, 5, 13, 7, 15);
  };
  const auto merged = [](Gathered<R> a, Gathered<R> b) HWY_ATTR SPARSA_INLINED {
    return __builtin_shufflevector(a, b, 0, 1, 4, 5, 8, 9, 12, 13) +
           __builtin_shufflevector(a, b, 2, 3, 6, 7, 10, 11, 14, 15);
  };
  return merged(merged(of_two(0), of_two(2)), merged(of_two(4), of_two(6)));
}

#else

template <class R, class N>
HWY_INLINE Gathered<R> gather(const R* x, const N* at) {
  if constexpr (gathered_lanes<R> == 4) {
    return Gathered<R>{x[at[0]], x[at[1]], x[at[2]], x[at[3]]};
  } else {
    return Gathered<R>{x[at[0]], x[at[1]]};
  }
}

#endif

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
