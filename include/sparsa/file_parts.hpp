// Matrix Market files a piece at a time, for programs that never hold the whole matrix. The reading
// side is MatrixFile::read_batches.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <sparsa/io.hpp>

namespace sparsa::parts {

/// The entry that a file with this symmetry leaves out, across the diagonal from `value`.
template <Value T>
T mirror_image(T value, Symmetry symmetry) {
  if constexpr (ComplexValue<T>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew_symmetric ? -value : value;
}

/// The banner and the size line of a general matrix.
std::string header_text(const FileHeader& header);

/// Appends a line for each value to `text`. The indices start at 0; an array has none.
template <Value T>
void append_lines(std::span<const std::int64_t> rows, std::span<const std::int64_t> cols,
                  std::span<const T> values, std::string& text);

/// The part of `check_writable` that does not look at the extension.
void check_destination(const std::filesystem::path& path);

/// Any bytes under any name, whole or not at all.
void write_bytes(const std::filesystem::path& path, std::string_view bytes);

/// A Matrix Market file, compressed as its name asks, that appears whole or not at all.
class TextFile {
 public:
  /// False for NumPy's formats and for archives, which cannot be written in pieces.
  static bool suits(const std::filesystem::path& path);

  explicit TextFile(const std::filesystem::path& path);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;
  TextFile(TextFile&&) = delete;
  TextFile& operator=(TextFile&&) = delete;
  ~TextFile();

  void write(std::string_view text);
  /// Where other processes may write the later text until `commit`. Empty for a compressed file or
  /// a stream.
  std::filesystem::path draft() const;
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sparsa::parts
