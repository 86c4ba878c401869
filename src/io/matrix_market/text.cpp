#include "io/matrix_market/text.hpp"

#include <algorithm>
#include <utility>

namespace sparsa::io {
namespace {

/// The text and the numbers parsed from it fit a core's second-level cache together.
constexpr std::size_t chunk_bytes = 256 << 10;
constexpr std::size_t longest_line = 1 << 20;

/// The length of the whole lines. A final CR does not end one yet: its LF may be still to come.
std::size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

char* room_for_a_chunk(Buffer<char>& storage) {
  if (storage.empty()) storage = {longest_line + chunk_bytes + 1 + Chunks::padding, Device::cpu()};
  return storage.data();
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_line_end));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view take_word(std::string_view& line) {
  line = {std::ranges::find_if_not(line, is_blank), line.end()};
  if (line.starts_with('%')) line = {};
  const std::string_view word(line.begin(), std::ranges::find_if(line, is_blank));
  line.remove_prefix(word.size());
  return word;
}

std::string_view Chunks::next(Buffer<char>& storage) {
  char* const text = room_for_a_chunk(storage);
  std::size_t size = rest_.copy(text, rest_.size());
  std::size_t whole = whole_lines(rest_);
  while (whole == 0 && !at_end_) {
    if (size > longest_line) throw BadLine{"the line is longer than 1 MiB"};
    const std::size_t got = input_.read(text + size, chunk_bytes);
    at_end_ = got == 0;
    size += got;
    whole = whole_lines({text, size});
  }
  if (whole == 0 && size > 0) {
    text[size++] = '\n';
    whole = size;
  }
  rest_.assign(text + whole, size - whole);
  std::fill_n(text + whole, padding, '\0');
  return {text, whole};
}

std::string_view Chunks::next(Buffer<char>& storage, Gap& gap) {
  constexpr std::size_t tail_bytes = 256;
  gap = {};
  const auto [first, last] = input_.selection().value_or(std::pair(0, 0));
  if (std::cmp_less(last - first, chunk_bytes) || rest_.size() > tail_bytes) return next(storage);

  // The tail alone shows where the last whole line ends.
  char* const text = room_for_a_chunk(storage);
  const std::span front(text + rest_.size(), chunk_bytes - tail_bytes);
  char* const tail = front.data() + front.size();
  input_.read_at(first + std::ssize(front), tail, tail_bytes);
  const std::size_t whole = whole_lines({tail, tail_bytes});
  if (whole == 0) return next(storage);

  gap = {first, front};
  input_.select(first + static_cast<std::int64_t>(chunk_bytes), last);
  rest_.copy(text, rest_.size());
  rest_.assign(tail + whole, tail_bytes - whole);
  std::fill_n(tail + whole, padding, '\0');
  return {text, tail + whole};
}

}  // namespace sparsa::io
