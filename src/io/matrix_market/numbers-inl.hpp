// Numbers from text, one in each lane of a vector, which holds eight of its characters at a time.
// Nothing here branches, so lengths, signs and exponents may vary freely from number to number.

#include <algorithm>
#include <bit>
#include <cstdint>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsa::io::HWY_NAMESPACE {

static_assert(std::endian::native == std::endian::little);

inline constexpr int lane_count = std::max<int>(HWY_MAX_BYTES, 16) / 8;

/// The compiler's own vectors, because Highway's lack products of 64-bit lanes. A comparison gives
/// all ones or zero.
template <class Lane>
using VectorOf [[gnu::vector_size(8 * lane_count)]] = Lane;
using Lanes = VectorOf<std::uint64_t>;

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// A one in each byte before the first that is no digit.
HWY_INLINE Lanes leading_digits(Lanes characters) {
  const Lanes digits = characters ^ ('0' * each_byte);
  const Lanes above_nine = ((digits + (0x80 - 10) * each_byte) | digits) & (0x80 * each_byte);
  return ((above_nine - 1) & ~above_nine) >> 7 & each_byte;
}

HWY_INLINE Lanes sum_of_bytes(Lanes bytes) {
  bytes += bytes >> 32;
  bytes += bytes >> 16;
  return (bytes + (bytes >> 8)) & 0xFF;
}

/// Of eight digits. Neighbours merge into numbers of two, four and eight.
HWY_INLINE Lanes value_of(Lanes digits) {
  const auto twos = VectorOf<std::uint16_t>(digits & (15 * each_byte)) * (1 + (10 << 8)) >> 8;
  const auto fours = Lanes(VectorOf<std::uint32_t>(twos) * (1 + (100 << 16)) >> 16);
  return Lanes(VectorOf<std::uint32_t>(fours) * 10000) % (1ULL << 32) + (fours >> 32);
}

struct Whole {
  Lanes value;
  Lanes length;
};

/// The digits that the characters start with; 0 if there are none.
HWY_INLINE Whole leading_number(Lanes characters) {
  const Lanes length = sum_of_bytes(leading_digits(characters));
  const Lanes half_shift = 32 - 4 * length;
  return {value_of(characters << half_shift << half_shift), length};
}

/// `digits` times ten to the `power`, from a text of `length` characters.
struct Decimal {
  /// The power of a text without digits, with too many, or with eight before the point.
  static constexpr std::int64_t unknown = 1 << 30;

  Lanes digits;
  Lanes power;
  Lanes length;
};

/// Digits with or without a point, from the characters at places 0, 1, 9 and 17 on. They are filled
/// up to 19 digits with zeros, so that each has a fixed weight.
HWY_INLINE Decimal leading_decimal(Lanes from0, Lanes from1, Lanes from9, Lanes from17) {
  const Lanes in_whole = leading_digits(from0);
  const Lanes whole = sum_of_bytes(in_whole);
  const auto point = Lanes((from0 >> (8 * whole % 64) & 0xFF) == '.');
  const Lanes moved = point & ~(in_whole * 0xFF);
  const Lanes without_point = (from0 & ~moved) | (from1 & moved);

  const Lanes in_first = leading_digits(without_point);
  const Lanes in_second = leading_digits(from9) & -(in_first >> 56);
  const Lanes in_third = leading_digits(from17) & -(in_second >> 56);
  const Lanes count = sum_of_bytes(in_first + in_second + in_third);
  const Lanes digits = value_of(without_point & (in_first * 0xFF)) * 100'000'000'000 +
                       value_of(from9 & (in_second * 0xFF)) * 1000 +
                       value_of((from17 & (in_third * 0xFF)) << 40);
  const auto odd = Lanes((count - 1 >= 19) | (whole == 8));
  return {digits, whole - 19 + (odd & Decimal::unknown), count - point};
}

/// Adds an exponent such as e-05, if the characters after the number start with one.
HWY_INLINE void add_exponent(Decimal& number, Lanes characters) {
  const Lanes sign = characters >> 8 & 0xFF;
  const auto minus = Lanes(sign == '-');
  const Lanes before_digits = 1 - (minus | Lanes(sign == '+'));
  const Whole exponent = leading_number(characters >> (8 * before_digits));
  const auto present = Lanes((((characters & 0xFF) | ('a' - 'A')) == 'e') & (exponent.length != 0));
  number.power += ((exponent.value ^ minus) - minus) & present;
  number.length += (before_digits + exponent.length) & present;
}

}  // namespace sparsa::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
