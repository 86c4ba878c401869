// Plain loops, which the compiler unrolls and vectorises for each common side and instruction set.

#include "cpu/block_product/loops.hpp"

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "core/native.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/block_product/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// A side of 0 is known only at run time.
template <class V, int Rows, int Inner, int Cols>
void add_products(BlockSides sides, const V* HWY_RESTRICT a, const V* HWY_RESTRICT b,
                  std::int64_t count, V* HWY_RESTRICT c, const std::int64_t* targets) {
  const std::int64_t rows = Rows > 0 ? Rows : sides.rows;
  const std::int64_t inner = Inner > 0 ? Inner : sides.inner;
  const std::int64_t cols = Cols > 0 ? Cols : sides.cols;
  for (std::int64_t q = 0; q < count; ++q, b += inner * cols) {
    V* const block = c + targets[q] * rows * cols;
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t k = 0; k < inner; ++k) {
        for (std::int64_t j = 0; j < cols; ++j) {
          block[i * cols + j] += a[i * inner + k] * b[k * cols + j];
        }
      }
    }
  }
}

template <class V, int... Cols>
BlockLoop<V> loop_among(BlockSides sides) {
  BlockLoop<V> loop = add_products<V, 0, 0, 0>;
  const bool square = sides.rows == sides.cols && sides.inner == sides.cols;
  ((loop = sides.cols != Cols ? loop
           : square           ? add_products<V, Cols, Cols, Cols>
                              : add_products<V, 0, 0, Cols>),
   ...);
  return loop;
}

template <class V>
BlockLoop<V> best_loop(BlockSides sides) {
  return loop_among<V, 2, 3, 4, 5, 6>(sides);
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <class V>
BlockLoop<V> block_loop(BlockSides sides) {
  return SPARSA_BEST_TARGET(best_loop, V)(sides);
}

#define SPARSA_INSTANTIATE(T) \
  template BlockLoop<Native<Backend, T>> block_loop<Native<Backend, T>>(BlockSides);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
