// Each line is tried twice. `parse_plain_lines` is quick, but gives up on anything
// unusual. `parse_any_line` then takes the line word by word, and either
// understands it or says what is wrong.

#include "io/matrix_market/parse.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "io/errors.hpp"
#include "io/matrix_market/plain_lines.hpp"

namespace sparsa::io {
namespace {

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
bool parse_any_line(std::string_view line, Slot<R> slot) {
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
  // A word takes at least two bytes.
  const std::int64_t most = std::ssize(text) / 2 / (index_count + number_count) + spare_room;
  Slot<R> slot{index_count,
               number_count,
               header.rows,
               header.cols,
               room_for(batch.rows, most),
               room_for(batch.cols, most),
               room_for(batch.numbers, most * number_count)};
  batch.skipped.clear();
  batch.error.reset();

  Words words = find_words(text, room_for(batch.words, std::ssize(text) / 2 + spare_room));
  const auto count = [&] { return static_cast<std::int32_t>(slot.row - batch.rows.data()); };
  try {
    for (std::string_view rest = text; !rest.empty();) {
      while (!words.empty() && &text[words.front()] < rest.data()) words = words.subspan(1);
      const char* const line = &rest.front();
      rest.remove_prefix(parse_plain_lines(text, line, words, slot) - line);
      if (rest.empty()) break;
      if (parse_any_line(take_line(rest), slot)) {
        slot.advance(1);
      } else {
        batch.skipped.push_back(count());
      }
    }
  } catch (BadLine& bad) {
    batch.error = std::move(bad);
  }
  batch.count = count();
}

template void parse_entries(std::string_view, const MatrixMarketHeader&, Batch<float>&);
template void parse_entries(std::string_view, const MatrixMarketHeader&, Batch<double>&);

}  // namespace sparsa::io
