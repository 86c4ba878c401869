#include "cpu/convert/distribution.hpp"

#include <algorithm>
#include <bit>

#include "core/instantiate.hpp"
#include "cpu/locality.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

using std::int64_t;

/// Whether the keys can go straight to their places, judging by a few stretches. They cannot if a
/// stretch touches more lines than the cache keeps, or if threads would fight over the lines.
template <Index I>
bool keys_are_local(const I* keys, I count, I limit, int parts) {
  constexpr int64_t cached_keys = 1 << 13;
  constexpr int64_t cached_entries = 1 << 16;
  constexpr int64_t entries_on_lines_of_their_own = 64;
  const bool cached = limit <= cached_keys || count <= cached_entries;
  constexpr int parts_to_pay_for_buckets = 4;
  const bool apart =
      parts < parts_to_pay_for_buckets || count / parts / limit >= entries_on_lines_of_their_own;
  if (cached && apart) return true;

  constexpr int64_t stretches = 4;
  constexpr int64_t stretch = 2048;
  std::size_t lines = 0;
  Touched by_any;
  for (int64_t s = 0; s < stretches; ++s) {
    const I* const first = keys + count / stretches * s + count / (2 * stretches);
    const Touched touched = touched_by(first, stretch, 8);
    lines += touched.count();
    by_any |= touched;
  }
  const bool crowded = lines * entries_on_lines_of_their_own <= stretches * stretch;
  return (cached || lines < stretches * stretch / 2) &&
         (apart || crowded || 4 * by_any.count() > 3 * lines);
}

/// Buckets that fit the cache, but not so many that writing to all of them at once overflows it.
int bucket_shift(int64_t count, int64_t limit, int64_t parts) {
  const int64_t buckets = std::min<int64_t>(std::max<int64_t>(count >> 13, 4 * parts), 1024);
  return std::clamp<int>(std::bit_width(static_cast<std::uint64_t>(limit / buckets)), 1, 16);
}

}  // namespace

template <Index I>
Distribution<I>::Distribution(const I* keys, I count, I limit) {
  choose_buckets(keys, count, limit);
  starts_ = {((limit - 1) >> shift_) + int64_t{2}, Device::cpu()};

  // A cache line between the counters of two threads keeps them from fighting over it.
  constexpr int64_t gap = 16;
  int64_t total = 0;
  for (const Cursors<I>& part : cursors_) total += part.last - part.first + gap;
  counters_ = {total, Device::cpu()};
  I* unused = counters_.data();
  for (Cursors<I>& part : cursors_) {
    part.counters = std::exchange(unused, unused + (part.last - part.first) + gap);
  }

  for_each_part(count, parts(), [&, shift = shift_](int part, int64_t first, int64_t last) {
    const Cursors<I> counts = cursors_[part];
    std::fill_n(counts.counters, counts.last - counts.first, 0);
    for (int64_t k = first; k < last; ++k) ++counts[keys[k] >> shift];
  });
  place_buckets();
}

template <Index I>
void Distribution<I>::choose_buckets(const I* keys, I count, I limit) {
  const int parts = part_count(count);
  if (keys_are_local(keys, count, limit, parts)) {
    cursors_.assign(parts, {nullptr, 0, limit});
    const auto affordable = [&] {
      int64_t counters = 0;
      for (const Cursors<I>& part : cursors_) counters += part.last - part.first;
      return counters <= int64_t{limit} + count / 2;
    };
    if (affordable()) return;
    for_each_part(count, parts, [&](int part, int64_t first, int64_t last) {
      I least = limit;
      I greatest = 0;
      for (int64_t k = first; k < last; ++k) {
        least = lesser(least, keys[k]);
        greatest = greater(greatest, keys[k]);
      }
      cursors_[part] = {nullptr, least, greatest + 1};
    });
    if (affordable()) return;
  }
  shift_ = bucket_shift(count, limit, parts);
  cursors_.assign(parts, {nullptr, 0, ((limit - 1) >> shift_) + 1});
}

/// Turns the counts into places: buckets in order, and within a bucket the slices in order.
template <Index I>
void Distribution<I>::place_buckets() {
  const auto for_each_counter = [&](int64_t first, int64_t last, auto body) {
    for (const Cursors<I> part : cursors_) {
      const I end = static_cast<I>(lesser(last, part.last));
      for (I bucket = static_cast<I>(greater(first, part.first)); bucket < end; ++bucket) {
        body(part[bucket], bucket);
      }
    }
  };
  I* const starts = starts_.data();
  const int slices = part_count(size());
  for_each_part(size(), slices, [&](int, int64_t first, int64_t last) {
    std::fill(starts + first, starts + last, 0);
    for_each_counter(first, last, [=](I& counter, I bucket) {
      starts[bucket] += std::exchange(counter, starts[bucket]);
    });
  });
  starts[size()] = 0;
  exclusive_scan(Backend{}, starts, starts_.size());
  for_each_part(size(), slices, [&](int, int64_t first, int64_t last) {
    for_each_counter(first, last, [=](I& counter, I bucket) { counter += starts[bucket]; });
  });
}

#define SPARSA_INSTANTIATE(I) template class Distribution<I>;
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
