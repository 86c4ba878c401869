// The compiler's own vectors, which unlike Highway's come in every width on every instruction set.

#include <algorithm>
#include <cstring>
#include <type_traits>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

/// Leaves no loop, so that the arrays which it indexes can live in registers.
#define SPARSA_UNROLLED _Pragma("GCC unroll 16")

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

/// Single loads beat the gather instructions of most processors, up to this many lanes.
template <class R>
inline constexpr int gathered_lanes = std::min(native_lanes<R>, 4);

template <class R, class N>
HWY_INLINE Vector<R, gathered_lanes<R>> gather(const R* x, const N* at) {
  if constexpr (gathered_lanes<R> == 4) {
    return Vector<R, 4>{x[at[0]], x[at[1]], x[at[2]], x[at[3]]};
  } else {
    return Vector<R, 2>{x[at[0]], x[at[1]]};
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
