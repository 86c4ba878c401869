// Parsing a line is one long chain of steps that wait for each other, too long for a processor to
// overlap with the next line's. So the words are found first, and each short step is then taken for
// a block of lines at once, on the guess that every line has the right number of words. The last
// step checks what lies between the words, and so how far the guess held.

#include "io/matrix_market/plain_lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include <fast_float/fast_float.h>

#include "core/arithmetic.hpp"
#include "cpu/simd_targets.hpp"
#include "io/matrix_market/text.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/matrix_market/plain_lines.cpp"
#include <hwy/foreach_target.h>

#include "cpu/byte_bits-inl.hpp"
#include "io/matrix_market/numbers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::io::HWY_NAMESPACE {

template <class Position>
Words find_words(std::string_view text, Position* const room) {
  Position* starts = room;
  const auto size = static_cast<Position>(text.size());
  std::uint64_t in_word = 0;
  for (Position block = 0; block < size; block += 64) {
    const std::uint64_t visible = cpu::HWY_NAMESPACE::bits_above(text.data() + block, ' ');
    starts = cpu::HWY_NAMESPACE::list_bits<8>(visible & ~(visible << 1 | in_word), block, starts);
    in_word = visible >> 63;
  }
  std::fill_n(starts, spare_room, 0);
  return {room, starts};
}

HWY_INLINE const char* skip_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

/// Whether there are blanks from `at` to `word`, and nothing else.
HWY_INLINE bool blanks_lead_to(const char* at, const char* word) {
  if (word - at == 1) [[likely]]
    return is_blank(*at);
  return word > at && skip_blanks(at) == word;
}

inline constexpr int most_lines = 128;

/// Eight bytes for each line of a block.
struct alignas(Lanes) Column : std::array<std::uint64_t, most_lines> {
  HWY_INLINE void load(int line, const char* text) {
    std::memcpy(data() + line, text, 8);
    asm("");  // Or g++ makes vectors of these loads, which is slower.
  }
  HWY_INLINE void set(int line, Lanes lanes) { std::memcpy(data() + line, &lanes, sizeof lanes); }
  HWY_INLINE Lanes lanes(int line) const {
    Lanes result;
    std::memcpy(&result, data() + line, sizeof result);
    return result;
  }
};

/// `count` lines that are taken to have `Width` words each.
template <int Width>
class Block {
 public:
  Block(std::string_view text, const std::uint32_t* starts, int count)
      : text_(text), starts_(starts), count_(count) {}

  HWY_INLINE void parse_indices(int word, std::uint64_t size, std::int64_t* HWY_RESTRICT indices) {
    Column heads;
    for (int line = 0, count = padded_count(); line < count; ++line)
      heads.load(line, start(line, word));
    Lanes doubtful{};
    for (int line = 0; line < count_; line += lane_count) {
      const Whole index = leading_number(heads.lanes(line));
      const Lanes zero_based = index.value - 1;
      std::memcpy(indices + line, &zero_based, sizeof zero_based);
      lengths_[word].set(line, index.length);
      doubtful |= Lanes((zero_based >= size) | (index.length == 8));
    }
    for (int lane = 1; lane < lane_count; ++lane) doubtful[0] |= doubtful[lane];
    if (doubtful[0] != 0) finish_indices(word, size, indices);
  }

  template <std::ptrdiff_t Stride, RealValue R>
  HWY_INLINE void parse_numbers(int word, R* HWY_RESTRICT numbers) {
    Column digits;
    Column powers;
    split_numbers(word, digits, powers);
    for (int line = 0, count = count_; line < count; ++line) {
      using Format = fast_float::binary_format<R>;
      const bool negative = *start(line, word) == '-';
      const auto power = static_cast<std::int64_t>(powers[line]);
      const auto binary = fast_float::compute_float<Format>(power, digits[line]);
      fast_float::to_float(negative, binary, numbers[line * Stride]);
      lengths_[word][line] += negative;
      const bool known = power < Decimal::unknown / 2 && binary.power2 >= 0 &&
                         binary.power2 < Format::infinite_power();
      if (!known && !parse_any_number(line, word, numbers[line * Stride])) [[unlikely]] {
        count_ = line;
        return;
      }
    }
  }

  /// How many lines were as guessed and parsed. `at` moves from the first to the one after those.
  HWY_INLINE int check(const char*& at) const {
    for (int line = 0; line < count_; ++line) {
      if (start(line, 0) != at && skip_blanks(at) != start(line, 0)) [[unlikely]]
        return line;
      for (int word = 1; word < Width; ++word) {
        if (!blanks_lead_to(end(line, word - 1), start(line, word))) [[unlikely]]
          return line;
      }
      const char* last = end(line, Width - 1);
      if (*last != '\n') [[unlikely]] {
        last = skip_blanks(last);
        if (!is_line_end(*last)) return line;
        if (last[0] == '\r' && last[1] == '\n') ++last;
      }
      at = last + 1;
    }
    return count_;
  }

 private:
  const char* start(int line, int word) const {
    return text_.data() + starts_[line * Width + word];
  }
  const char* end(int line, int word) const { return start(line, word) + lengths_[word][line]; }
  int padded_count() const { return round_up(count_, lane_count); }

  /// Reads on past eight digits, and ends the block before an index that is out of range.
  HWY_NOINLINE void finish_indices(int word, std::uint64_t size, std::int64_t* indices) {
    for (int line = 0; line < count_; ++line) {
      std::uint64_t& length = lengths_[word][line];
      for (const char* at = end(line, word); is_digit(*at) && length < 18; ++at, ++length) {
        indices[line] = (indices[line] + 1) * 10 + (*at - '0') - 1;
      }
      if (static_cast<std::uint64_t>(indices[line]) >= size) count_ = line;
    }
  }

  /// All but the sign.
  HWY_INLINE void split_numbers(int word, Column& digits, Column& powers) {
    std::array<const char*, most_lines> firsts;
    Column from9;
    Column from17;
    Column& from0 = digits;
    Column& from1 = powers;
    for (int line = 0, count = padded_count(); line < count; ++line) {
      const char* const first = firsts[line] = start(line, word) + (*start(line, word) == '-');
      from0.load(line, first);
      from1.load(line, first + 1);
      from9.load(line, first + 9);
      from17.load(line, first + 17);
    }
    Column& lengths = lengths_[word];
    const auto keep = [&](int line, const Decimal& number) HWY_ATTR {
      digits.set(line, number.digits);
      powers.set(line, number.power);
      lengths.set(line, number.length);
    };
    for (int line = 0; line < count_; line += lane_count) {
      keep(line, leading_decimal(from0.lanes(line), from1.lanes(line), from9.lanes(line),
                                 from17.lanes(line)));
    }
    Column& tails = from9;
    for (int line = 0, count = padded_count(); line < count; ++line) {
      tails.load(line, firsts[line] + lengths[line]);
    }
    for (int line = 0; line < count_; line += lane_count) {
      Decimal number{digits.lanes(line), powers.lanes(line), lengths.lanes(line)};
      add_exponent(number, tails.lanes(line));
      keep(line, number);
    }
  }

  template <RealValue R>
  HWY_NOINLINE bool parse_any_number(int line, int word, R& number) {
    const char* const first = start(line, word);
    const auto [last, error] = fast_float::from_chars(first, text_.data() + text_.size(), number);
    lengths_[word][line] = last - first;
    return error == std::errc() && std::isfinite(number);
  }

  std::string_view text_;
  const std::uint32_t* starts_;
  int count_;
  std::array<Column, Width> lengths_;
};

template <int Indices, int Numbers, RealValue R>
const char* parse_lines(std::string_view text, const char* line, Words& words, Slot<R>& slot) {
  using Lines = Block<Indices + Numbers>;
  // Blocks start small, so that little work is lost in a file where few lines are plain.
  for (std::ptrdiff_t wanted = 1;; wanted = std::min<int>(2 * wanted, most_lines)) {
    const auto count = std::min(wanted, std::ssize(words) / (Indices + Numbers));
    Lines block(text, words.data(), static_cast<int>(count));
    if constexpr (Indices == 2) {
      block.parse_indices(0, slot.rows, slot.row);
      block.parse_indices(1, slot.cols, slot.col);
    }
    for (int n = 0; n < Numbers; ++n) {
      block.template parse_numbers<Numbers>(Indices + n, slot.numbers + n);
    }
    const std::ptrdiff_t done = block.check(line);
    words = words.subspan(done * (Indices + Numbers));
    slot.advance(done);
    if (done < wanted) return line;
  }
}

template <RealValue R>
const char* parse_plain_lines(std::string_view text, const char* line, Words& words,
                              Slot<R>& slot) {
  if (slot.index_count == 1) return line;
  const std::array of_arrays{parse_lines<0, 1, R>, parse_lines<0, 2, R>};
  const std::array of_entries{parse_lines<2, 0, R>, parse_lines<2, 1, R>, parse_lines<2, 2, R>};
  const auto parse =
      slot.index_count == 0 ? of_arrays[slot.number_count - 1] : of_entries[slot.number_count];
  return parse(text, line, words, slot);
}

}  // namespace sparsa::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::io {

Words find_words(std::string_view text, std::uint32_t* room) {
  return SPARSA_BEST_TARGET(find_words, std::uint32_t)(text, room);
}

template <RealValue R>
const char* parse_plain_lines(std::string_view text, const char* line, Words& words,
                              Slot<R>& slot) {
  return SPARSA_BEST_TARGET(parse_plain_lines, R)(text, line, words, slot);
}

template const char* parse_plain_lines(std::string_view, const char*, Words&, Slot<float>&);
template const char* parse_plain_lines(std::string_view, const char*, Words&, Slot<double>&);

}  // namespace sparsa::io
#endif
