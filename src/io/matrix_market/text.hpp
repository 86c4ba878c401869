// Cuts a stream into chunks of whole lines, and lines into words. A line ends in LF, CRLF or CR.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <sparsa/buffer.hpp>

#include "io/archive/input.hpp"

namespace sparsa::io {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Removes the first line, with its end, from `text`, and returns it without.
std::string_view take_line(std::string_view& text);

/// Removes the first word from `line`. Empty if there is none, or if a comment starts there.
std::string_view take_word(std::string_view& line);

/// What is wrong with a line whose number only the catcher knows.
struct BadLine {
  std::string cause;
};

class Chunks {
 public:
  /// So many bytes after a chunk are zero, which lets a parser load whole vectors.
  static constexpr std::size_t padding = 64;

  explicit Chunks(Input& input) : input_(input) {}

  /// The next lines, in `storage`; the last has its end too. Empty at the end of the stream.
  /// Throws BadLine if the first of them is too long.
  std::string_view next(Buffer<char>& storage);

  /// Bytes of a chunk that are still in the file.
  struct Gap {
    std::int64_t position = 0;
    std::span<char> bytes;
  };

  /// As `next`, but leaves most of a plain file's chunk to `fill`, which threads can call at once.
  std::string_view next(Buffer<char>& storage, Gap& gap);
  void fill(Gap gap) const { input_.read_at(gap.position, gap.bytes.data(), gap.bytes.size()); }

  /// Has the tail of the latest chunk come again.
  void put_back(std::string_view lines) { rest_.insert(0, lines); }

 private:
  Input& input_;
  std::string rest_;
  bool at_end_ = false;
};

}  // namespace sparsa::io
