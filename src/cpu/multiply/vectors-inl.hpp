// The compiler's own vectors, which unlike Highway's come in every width on every instruction set.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

/// Leaves no loop, so that the arrays which it indexes can live in registers.
#define SPARSA_UNROLLED _Pragma("GCC unroll 16")
#define SPARSA_INLINED __attribute__((always_inline))
#define SPARSA_TARGET_HAS_MASKS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <class R>
inline constexpr int native_lanes = std::max<int>(HWY_MAX_BYTES, 16) / sizeof(R);

template <class R, int Lanes>
struct VectorType {
  using type [[gnu::vector_size(Lanes * sizeof(R))]] = R;
};

template <class R>
struct VectorType<R, 1> : std::type_identity<R> {};

template <class R, int Lanes>
using Vector = typename VectorType<R, Lanes>::type;

template <int Lanes, class R>
HWY_INLINE Vector<R, Lanes> load(const R* from) {
  Vector<R, Lanes> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vec, class R>
HWY_INLINE void store(Vec vector, R* to) {
  std::memcpy(to, &vector, sizeof vector);
}

/// Two elements, and the same two again.
template <class R>
HWY_INLINE Vector<R, 4> load_twice(const R* from) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // g++ would load and then shuffle.
  if constexpr (sizeof(R) == 8) return _mm256_broadcast_pd(reinterpret_cast<const __m128d*>(from));
#endif
  return __builtin_shufflevector(load<2>(from), load<2>(from), 0, 1, 0, 1);
}

template <class E, int Lanes>
HWY_INLINE bool any_lane(Vector<E, Lanes> vector) {
  if constexpr (sizeof vector <= 8) {
    return std::bit_cast<std::uint64_t>(vector) != 0;
  } else {
    Vector<E, Lanes / 2> halves[2];
    std::memcpy(halves, &vector, sizeof vector);
    return any_lane<E, Lanes / 2>(halves[0] | halves[1]);
  }
}

template <class R, int Lanes>
HWY_INLINE R sum_of_lanes(Vector<R, Lanes> vector) {
  if constexpr (Lanes == 1) {
    return vector;
  } else {
    Vector<R, Lanes / 2> halves[2];
    std::memcpy(halves, &vector, sizeof vector);
    return sum_of_lanes<R, Lanes / 2>(halves[0] + halves[1]);
  }
}

/// For an array that is read from start to end. Left alone, a core keeps too few loads under way to
/// get its share of the memory's speed.
HWY_INLINE void fetch_ahead_of(const void* data) {
  constexpr int distance = 2048;
  __builtin_prefetch(static_cast<const char*>(data) + distance);
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
