// Ordering a few keys by comparing every pair. With vectors, and no branch that depends on a key,
// that beats a sort up to a few hundred keys.

#include <limits>

#include <hwy/highway.h>

#include <sparsa/types.hpp>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The functions here round their counts up to at most a multiple of this, and need room for it.
inline constexpr int rank_padding = 64;

template <int Vectors, Index I>
HWY_INLINE void rank_block(const I* keys, const I* rivals, int rival_count, I base, I* ranks) {
  const hn::ScalableTag<I> d;
  hn::Vec<decltype(d)> mine[Vectors];
  hn::Vec<decltype(d)> rank[Vectors];
  HWY_UNROLL(4)
  for (int v = 0; v < Vectors; ++v) {
    mine[v] = hn::LoadU(d, keys + v * hn::Lanes(d));
    rank[v] = hn::Set(d, base);
  }
  // Rivals come in whole groups, filled up with one that counts for nothing, because a loop of
  // their exact number would be mispredicted.
  const hn::CappedTag<I, 8> dg;
  constexpr int group_size = hn::MaxLanes(dg);
  for (int first = 0; first < rival_count; first += group_size) {
    HWY_ALIGN I group[group_size];
    hn::Store(hn::IfThenElse(hn::FirstN(dg, rival_count - first), hn::LoadU(dg, rivals + first),
                             hn::Set(dg, std::numeric_limits<I>::max())),
              dg, group);
    asm("" : "+m"(group));  // Broadcasts from memory are cheaper than those that g++ would make.
    HWY_UNROLL(8)
    for (const I rival : group) {
      HWY_UNROLL(4)
      for (int v = 0; v < Vectors; ++v) {
        const auto smaller = hn::Gt(mine[v], hn::Set(d, rival));
        // Each is one instruction, with mask registers and without.
        rank[v] = HWY_TARGET == HWY_AVX3
                      ? hn::IfThenElse(smaller, hn::Add(rank[v], hn::Set(d, 1)), rank[v])
                      : hn::Sub(rank[v], hn::VecFromMask(d, smaller));
      }
    }
  }
  HWY_UNROLL(4)
  for (int v = 0; v < Vectors; ++v) hn::StoreU(rank[v], d, ranks + v * hn::Lanes(d));
}

/// For each key, `base` plus the number of rivals that are smaller.
template <Index I>
HWY_INLINE void rank_among(const I* keys, int count, const I* rivals, int rival_count, I base,
                           I* ranks) {
  const int lanes = hn::Lanes(hn::ScalableTag<I>());
  if (count <= lanes) return rank_block<1>(keys, rivals, rival_count, base, ranks);
  if (count <= 2 * lanes) return rank_block<2>(keys, rivals, rival_count, base, ranks);
  for (int first = 0; first < count; first += 4 * lanes) {
    rank_block<4>(keys + first, rivals, rival_count, base, ranks + first);
  }
}

/// Among themselves. Equal keys get equal ranks, and leave a gap after them.
template <Index I>
HWY_INLINE void rank_keys(const I* keys, int count, I* ranks, I base = 0) {
  rank_among(keys, count, keys, count, base, ranks);
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
