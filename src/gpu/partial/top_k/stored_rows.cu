// The k largest entries of rows that are stored already, by a radix selection.

#include "core/instantiate.hpp"
#include "gpu/partial/partial.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {
namespace {

/// An unsigned number that is greater for a better value, and zero for one that is out.
template <class V>
__device__ BitsOf<PartOf<V>> key_of(V value, PartOf<V> threshold) {
  using Key = BitsOf<PartOf<V>>;
  constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  const PartOf<V> score = score_of(value);
  if (is_vacant(value) || score < threshold) return 0;
  const Key bits = __builtin_bit_cast(Key, score);
  return score < 0 ? ~bits : bits | sign;
}

constexpr int digits = 256;

/// A block finds the key of its row's kth best, a byte at a time.
template <class V, Index I>
__global__ void __launch_bounds__(digits)
    select_kernel(const I* offsets, const I* rows, I k, PartOf<V> threshold, V* values) {
  using Key = BitsOf<PartOf<V>>;
  using Count = std::conditional_t<sizeof(I) == 4, unsigned, unsigned long long>;
  __shared__ Count histogram[digits];
  const std::int64_t row = rows != nullptr ? rows[blockIdx.x] : blockIdx.x;
  const std::int64_t first = offsets[row];
  const std::int64_t last = offsets[row + 1];
  Key kth = 0;
  Count ties_kept = k;
  for (int shift = 8 * sizeof(Key) - 8; shift >= 0 && last - first > k; shift -= 8) {
    const int digit = digits - 1 - Block::rank();
    histogram[digit] = 0;
    Block::sync();
    for (std::int64_t e = first + Block::rank(); e < last; e += digits) {
      const Key difference = (key_of(values[e], threshold) ^ kth) >> shift;
      if (difference < digits) atomicAdd(histogram + difference, Count{1});
    }
    Block::sync();
    const Count above = Block::scan(histogram[digit]).before;
    const bool has_kth = above < ties_kept && ties_kept <= above + histogram[digit];
    kth |= Key(Block::reduce<std::uint32_t>(has_kth ? digit : 0, Plus{})) << shift;
    ties_kept -= Block::reduce<Count>(has_kth ? above : 0, Plus{});
  }
  Count ties = 0;
  for (std::int64_t batch = first; batch < last; batch += digits) {
    const std::int64_t e = batch + Block::rank();
    const Key key = e < last ? key_of(values[e], threshold) : 0;
    const Scan<std::uint32_t> tied = Block::scan<std::uint32_t>(key == kth);
    const bool stays = key > kth || (key == kth && key != 0 && ties + tied.before < ties_kept);
    if (e < last && !stays) values[e] = vacant<V>();
    ties += tied.total;
  }
}

}  // namespace

template <Value T, Index I>
void vacate_all_but_best(Backend backend, const I* offsets, RowList<I> list, I k, Real<T> threshold,
                         T* values) {
  launch(backend, select_kernel<Native<Backend, T>, I>, {list.count, digits}, offsets, list.rows, k,
         threshold, native(backend, values));
}

#define SPARSA_INSTANTIATE(T, I) \
  template void vacate_all_but_best(Backend, const I*, RowList<I>, I, Real<T>, T*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
