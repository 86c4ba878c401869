// From 64 bytes to the bits of one word, and from those to a list of positions.

#include <bit>
#include <cstdint>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// Bit k tells whether byte k, taken as signed, is greater than `limit`.
HWY_INLINE std::uint64_t bits_above(const void* bytes, std::int8_t limit) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<std::int8_t, 64> d;
  std::uint64_t all = 0;
  for (std::size_t done = 0; done < 64; done += hn::Lanes(d)) {
    const auto some = hn::LoadU(d, static_cast<const std::int8_t*>(bytes) + done);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Gt(some, hn::Set(d, limit)), reinterpret_cast<std::uint8_t*>(&bits));
    all |= bits << done;
  }
  return all;
}

/// Appends `first` plus the position of each bit, and returns the new end. Writes in rounds, as a
/// loop of their exact number would be mispredicted, and so needs room for a round past the end.
template <int Round, class Position>
HWY_INLINE Position* list_bits(std::uint64_t bits, Position first, Position* list) {
  constexpr std::uint64_t last_bit = std::uint64_t{1} << 63;  // Spares each step a test for zero.
  Position* const end = list + std::popcount(bits);
  do {
    HWY_UNROLL(8)
    for (int k = 0; k < Round; ++k, bits &= bits - 1) {
      Position position = first + std::countr_zero(bits | last_bit);
      asm("" : "+r"(position));  // Or g++ gathers them in a vector, which is slower.
      *list++ = position;
    }
  } while (bits != 0);
  return end;
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
