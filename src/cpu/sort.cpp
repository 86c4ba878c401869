// A radix sort, lowest digit first, with digits so short that each thread's counters stay in cache.

#include "cpu/sort.hpp"

#include <bit>

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {

template <Index I>
void sort_by_key(Backend backend, Buffer<I>& keys, Buffer<I>& payload, std::int64_t key_limit) {
  constexpr int most_digit_bits = 11;
  const std::int64_t count = keys.size();
  if (key_limit <= 1 || count <= 1) return;
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(key_limit - 1)));
  const int digit_bits = ceil_div(bits, ceil_div(bits, most_digit_bits));
  const I digits = I{1} << digit_bits;
  const int parts = part_count(count);

  Buffer<I> other_keys(count, backend.device);
  Buffer<I> other_payload(count, backend.device);
  for (int shift = 0; shift < bits; shift += digit_bits) {
    std::vector<I> places(static_cast<std::size_t>(digits) * parts);
    const auto place = [=, of = places.data()](int part, I key) -> I& {
      return of[part * digits + ((key >> shift) & (digits - 1))];
    };
    for_each_part(count, parts, [&](int part, std::int64_t first, std::int64_t last) {
      for (std::int64_t k = first; k < last; ++k) ++place(part, keys.data()[k]);
    });
    I before = 0;
    for (I digit = 0; digit < digits; ++digit) {
      for (int part = 0; part < parts; ++part) {
        before += std::exchange(places[part * digits + digit], before);
      }
    }
    for_each_part(count, parts, [&](int part, std::int64_t first, std::int64_t last) {
      for (std::int64_t k = first; k < last; ++k) {
        const I to = place(part, keys.data()[k])++;
        other_keys.data()[to] = keys.data()[k];
        other_payload.data()[to] = payload.data()[k];
      }
    });
    keys.swap(other_keys);
    payload.swap(other_payload);
  }
}

#define SPARSA_INSTANTIATE(I) \
  template void sort_by_key(Backend, Buffer<I>&, Buffer<I>&, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
