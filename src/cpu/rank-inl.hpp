// Ordering a few keys by comparing every pair. With vectors, and no branch that depends on a key,
// that beats a sort up to a few hundred keys.

#include <array>

#include <hwy/highway.h>

#include <sparsa/types.hpp>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The arrays of rank_keys must have room for their count rounded up to a multiple of this.
inline constexpr int rank_padding = 64;

template <int Vectors, Index I>
HWY_INLINE void rank_block(const I* keys, int count, int first, I* ranks) {
  const hn::ScalableTag<I> d;
  hn::Vec<decltype(d)> mine[Vectors];
  hn::Vec<decltype(d)> smaller[Vectors];
  for (int v = 0; v < Vectors; ++v) {
    mine[v] = hn::LoadU(d, keys + first + v * hn::Lanes(d));
    smaller[v] = hn::Zero(d);
  }
  for (int k = 0; k < count; ++k) {
    const auto key = hn::Set(d, keys[k]);
    for (int v = 0; v < Vectors; ++v) {
      smaller[v] = hn::Sub(smaller[v], hn::VecFromMask(d, hn::Lt(key, mine[v])));
    }
  }
  for (int v = 0; v < Vectors; ++v) hn::StoreU(smaller[v], d, ranks + first + v * hn::Lanes(d));
}

/// For each key, the number of smaller ones. Equal keys get equal ranks, and leave a gap after
/// them.
template <Index I>
HWY_INLINE void rank_keys(const I* keys, int count, I* ranks) {
  const int lanes = hn::Lanes(hn::ScalableTag<I>());
  if (count <= lanes) return rank_block<1>(keys, count, 0, ranks);
  if (count <= 2 * lanes) return rank_block<2>(keys, count, 0, ranks);
  for (int first = 0; first < count; first += 4 * lanes) rank_block<4>(keys, count, first, ranks);
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
