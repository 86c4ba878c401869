// The sums of a few columns of one row of Y, in registers.
//
// A row of complex numbers is taken as real numbers, twice as many. The real and the imaginary
// parts of A's values get sums of their own, which meet only when they are stored.

#include <array>

#include "core/arithmetic.hpp"
#include "core/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <class V>
using PartOf = decltype(real(V{}));

template <class V>
inline constexpr int parts_of = RealValue<V> ? 1 : 2;

/// Columns of X and Y that are contiguous in X.
struct Band {
  std::int64_t first;
  int count;
  bool fetches_x;  ///< X is too large for the cache, so its rows are asked for ahead of time.
  bool streams_y;  ///< Y is too, and is written past the cache where it is aligned.
};

/// A band's row in `Count` vectors of `Lanes`. They overlap if the band is narrower than that.
template <class V, int Lanes, int Count>
class Stripe {
 public:
  using R = PartOf<V>;
  using Vec = Vector<R, Lanes>;
  static constexpr int parts = parts_of<V>;

  struct Sums {
    Vec of_part[parts][Count];

    HWY_INLINE void add(const Sums& other) {
      SPARSA_UNROLLED
      for (int k = 0; k < parts * Count; ++k)
        of_part[k / Count][k % Count] += other.of_part[k / Count][k % Count];
    }
  };
  using Row = std::array<Vec, Count>;

  template <Index I>
  Stripe(const Product<V, I>& product, Band band)
      : band_(band),
        x_(reinterpret_cast<const R*>(&product.x(0, band.first))),
        x_stride_(product.x.row_stride * parts),
        y_(reinterpret_cast<R*>(&product.y(0, band.first))),
        y_stride_(product.y.row_stride * parts),
        in_vectors_((product.y.col_stride == 1 || band.count == 1) && imag(product.alpha) == 0 &&
                    imag(product.beta) == 0),
        overwrites_(in_vectors_ && real(product.beta) == 0 && !band.streams_y) {
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v)
      starts_[v] = v == 0 ? 0 : lesser(v * Lanes, band.count * parts - Lanes);
    if constexpr (parts == 2) {
      for (int lane = 0; lane < Lanes; ++lane)
        signs_[lane] = (lane % 2 == 0) == product.a.conjugated ? 1 : -1;
    }
  }

  HWY_INLINE Row x_row(std::int64_t row) const {
    Row vectors;
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v) vectors[v] = load<Lanes>(x_ + row * x_stride_ + start(v));
    return vectors;
  }

  HWY_INLINE void fetch_x_row(std::int64_t row) const {
    constexpr int step = std::max<int>(64 / sizeof(Vec), 1);
    SPARSA_UNROLLED
    for (int v = 0; v < Count; v += step) __builtin_prefetch(x_ + row * x_stride_ + start(v));
  }

  HWY_INLINE static void add(Sums& sums, const V& value, const Row& x) {
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v) {
      sums.of_part[0][v] += real(value) * x[v];
      if constexpr (parts == 2) sums.of_part[1][v] += imag(value) * x[v];
    }
  }

  template <Index I>
  HWY_INLINE void store_row(const Product<V, I>& product, std::int64_t row,
                            const Sums& sums) const {
    Row result;
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v) {
      result[v] = sums.of_part[0][v];
      if constexpr (parts == 2) result[v] += signs_ * swap_neighbours(sums.of_part[1][v]);
    }
    R* const y = y_ + row * y_stride_;
    if (overwrites_) [[likely]] {
      SPARSA_UNROLLED
      for (int v = 0; v < Count; ++v) store(result[v] * real(product.alpha), y + start(v));
      return;
    }
    if (!in_vectors_) [[unlikely]] {
      std::array<V, Lanes * Count / parts> elements;
      put(result, reinterpret_cast<R*>(elements.data()));
      return store_elements(product, row, band_, elements.data());
    }
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v) result[v] *= real(product.alpha);
    if (real(product.beta) != 0) {
      SPARSA_UNROLLED
      for (int v = 0; v < Count; ++v) result[v] += real(product.beta) * load<Lanes>(y + start(v));
    } else if constexpr (Lanes == native_lanes<R> && HWY_TARGET != HWY_SCALAR) {
      if (band_.streams_y) return stream(result, y);
    }
    put(result, y);
  }

 private:
  /// Only the later half of the vectors can be out of step.
  HWY_INLINE std::ptrdiff_t start(int v) const { return 2 * v < Count ? v * Lanes : starts_[v]; }

  HWY_INLINE void put(const Row& vectors, R* to) const {
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v) store(vectors[v], to + start(v));
  }

  HWY_INLINE void stream(const Row& vectors, R* to) const {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<R> d;
    SPARSA_UNROLLED
    for (int v = 0; v < Count; ++v) {
      HWY_ALIGN R lanes[Lanes];
      store(vectors[v], lanes);
      hn::Stream(hn::Load(d, lanes), d, to + start(v));
    }
  }

  HWY_INLINE static Vec swap_neighbours(Vec vector) {
    return swap_neighbours(vector, std::make_index_sequence<Lanes>());
  }
  template <std::size_t... Lane>
  HWY_INLINE static Vec swap_neighbours(Vec vector, std::index_sequence<Lane...>) {
    return Vec{vector[Lane ^ 1]...};
  }

  template <Index I>
  HWY_NOINLINE static void store_elements(Product<V, I> product, std::int64_t row, Band band,
                                          const V* sums) {
    for (int c = 0; c < band.count; ++c) product.store(row, band.first + c, sums[c]);
  }

  Band band_;
  const R* x_;
  std::int64_t x_stride_;
  R* y_;
  std::int64_t y_stride_;
  bool in_vectors_;
  bool overwrites_;  // The usual case, which then costs a row one test.
  std::ptrdiff_t starts_[Count];
  Vec signs_{};  // With which the imaginary parts' sums count.
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
