// Each line is tried twice. `parse_plain_line` is quick, knows only what programs usually write,
// and gives up on anything else. `parse_any_line` then takes the line word by word, and either
// understands it or says what is wrong.

#include "io/matrix_market/parse.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "io/errors.hpp"

namespace sparsa::io {
namespace {

/// The shape of a line, and where its entry goes.
template <RealValue R>
struct Slot {
  int index_count;
  int number_count;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t* row;
  std::int64_t* col;
  R* numbers;
};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Reads up to 18 digits; 0 if there are none. The first eight take no branch, since the length of
/// an index is hard to predict.
inline std::uint64_t take_digits(const char*& at) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t digits = 0;
  std::memcpy(&digits, at, sizeof digits);
  digits ^= '0' * each_byte;
  const std::uint64_t above_nine = ((digits + (0x80 - 10) * each_byte) | digits) & 0x80 * each_byte;
  const int length = std::countr_zero(above_nine) / 8;
  if (length == 0) return 0;
  at += length;

  // Neighbours merge into numbers of two, four and eight digits.
  digits <<= 64 - 8 * length;
  digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  digits = digits * (1 + (10000ULL << 32)) >> 32;
  if (length == 8) {
    for (int more = 0; more < 10 && is_digit(*at); ++more) digits = digits * 10 + (*at++ - '0');
  }
  return digits;
}

inline void skip_blanks(const char*& at) {
  while (is_blank(*at)) ++at;
}

/// Moves to the next word or to the line's end. False if the present word goes on.
inline bool end_word(const char*& at) {
  if (!is_blank(*at)) return is_line_end(*at);
  skip_blanks(++at);
  return true;
}

inline bool take_plain_index(const char*& at, std::int64_t size, std::int64_t* index) {
  const std::uint64_t zero_based = take_digits(at) - 1;
  *index = static_cast<std::int64_t>(zero_based);
  return zero_based < static_cast<std::uint64_t>(size) && end_word(at);
}

template <RealValue R>
inline bool take_plain_number(const char*& at, const char* end, R& number) {
  const auto [after, error] = fast_float::from_chars(at, end, number);
  at = after;
  return error == std::errc() && std::isfinite(number) && end_word(at);
}

/// The start of the next line, or null.
template <RealValue R>
inline const char* parse_plain_line(const char* at, const char* end, const Slot<R>& slot) {
  skip_blanks(at);
  if (slot.index_count == 1) return nullptr;
  if (slot.index_count == 2 &&
      !(take_plain_index(at, slot.rows, slot.row) && take_plain_index(at, slot.cols, slot.col))) {
    return nullptr;
  }
  for (int n = 0; n < slot.number_count; ++n) {
    if (!take_plain_number(at, end, slot.numbers[n])) return nullptr;
  }
  if (*at == '\n') return at + 1;
  if (*at == '\r') return at + (at[1] == '\n' ? 2 : 1);
  return nullptr;
}

std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

std::int64_t parse_index(const char* axis, std::string_view word, std::int64_t size) {
  if (word.empty()) throw BadLine{fmt::format("the entry has no {} index", axis)};
  const std::string_view digits = without_plus(word);
  const char* const first = digits.data();
  const char* const last = first + digits.size();
  std::int64_t index = -1;
  if (digits.empty() || std::from_chars(first, last, index).ptr != last) {
    throw BadLine{fmt::format("the {} index {} is not a whole number", axis, excerpt(word))};
  }
  if (index == 0) {
    throw BadLine{fmt::format("the {} index is 0, but Matrix Market counts from 1", axis)};
  }
  if (index < 0 || index > size) {
    throw BadLine{fmt::format("the {0} index {1} is out of range: the matrix has {2} {0}s", axis,
                              excerpt(word), size)};
  }
  return index - 1;
}

template <RealValue R>
R parse_number(const char* part, std::string_view word) {
  if (word.empty()) throw BadLine{fmt::format("the entry has no {}", part)};
  std::string text(without_plus(word));
  // Fortran writes the exponent of a double with a D.
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');

  R number = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = fast_float::from_chars(text.data(), last, number);
  if (end != last || error == std::errc::invalid_argument) {
    throw BadLine{fmt::format("the {} {} is not a number{}", part, excerpt(word),
                              *end == ',' ? "; Matrix Market has a decimal point, no comma" : "")};
  }
  if (std::isinf(number) && std::ranges::any_of(word, is_digit)) {
    throw BadLine{fmt::format("the {} {} is too large for {} precision", part, excerpt(word),
                              std::same_as<R, float> ? "single" : "double")};
  }
  return number;
}

/// False for a comment or a blank line.
template <RealValue R>
[[gnu::noinline]] bool parse_any_line(std::string_view line, Slot<R> slot) {
  if (std::string_view ahead = line; take_word(ahead).empty()) return false;
  if (slot.index_count > 0) {
    *slot.row = parse_index("row", take_word(line), slot.rows);
    *slot.col = slot.index_count == 1 ? 0 : parse_index("column", take_word(line), slot.cols);
  }
  for (int n = 0; n < slot.number_count; ++n) {
    slot.numbers[n] = parse_number<R>(n == 0 ? "value" : "imaginary part", take_word(line));
  }
  if (const auto extra = take_word(line); !extra.empty()) {
    throw BadLine{fmt::format("by the banner a line has {} number{}, but this one goes on with {}",
                              slot.index_count + slot.number_count,
                              slot.index_count + slot.number_count == 1 ? "" : "s",
                              excerpt(extra))};
  }
  return true;
}

template <class T>
T* room_for(Buffer<T>& buffer, std::int64_t count) {
  if (buffer.size() < count) buffer = {count + count / 8, Device::cpu()};
  return buffer.data();
}

}  // namespace

template <RealValue R>
void parse_entries(std::string_view text, const MatrixMarketHeader& header, Batch<R>& batch) {
  const int index_count = header.indices_a_line();
  const int number_count = header.numbers_a_line();
  // A word takes at least two bytes, and a line that fails has used a slot too.
  const std::int64_t most = std::ssize(text) / 2 / (index_count + number_count) + 1;
  Slot<R> slot{index_count,
               number_count,
               header.rows,
               header.cols,
               room_for(batch.rows, most),
               room_for(batch.cols, most),
               room_for(batch.numbers, most * number_count)};
  batch.skipped.clear();
  batch.error.reset();

  std::int32_t count = 0;
  const char* const end = text.data() + text.size();
  try {
    for (const char* at = text.data(); at != end;) {
      if (const char* next = parse_plain_line(at, end, slot)) [[likely]] {
        at = next;
      } else {
        std::string_view rest(at, end);
        const bool is_entry = parse_any_line(take_line(rest), slot);
        at = rest.data();
        if (!is_entry) {
          batch.skipped.push_back(std::int32_t{count});
          continue;
        }
      }
      ++count;
      ++slot.row;
      ++slot.col;
      slot.numbers += number_count;
    }
  } catch (BadLine& bad) {
    batch.error = std::move(bad);
  }
  batch.count = count;
}

template void parse_entries(std::string_view, const MatrixMarketHeader&, Batch<float>&);
template void parse_entries(std::string_view, const MatrixMarketHeader&, Batch<double>&);

}  // namespace sparsa::io
