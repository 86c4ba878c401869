// The bytes of a file, through libarchive: decompressed, and member by member. A file that is no
// tar or zip archive has one member. Gzip is left to zlib, as libarchive ignores its checksum.
// Bytes that lie in the file as they are bypass both, so that all threads can read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/archive/descriptor.hpp"

struct archive;
struct gzFile_s;

namespace sparsa::io {

class Input {
 public:
  explicit Input(const std::filesystem::path& path);

  /// Moves to the next member and returns its name.
  std::optional<std::string> next_member();

  /// Whether the file is a tar or zip archive. Known after the first `next_member`.
  bool is_archive() const;

  /// Reads from the current member; fewer than `count` bytes only at its end.
  std::size_t read(void* bytes, std::size_t count);

  /// Reads on to the checksum at the end of a gzip stream, which an archive in it may stop short
  /// of.
  void finish();

  /// How far reading has come in the file; 0 for a pipe.
  double fraction_read() const;

  /// The size of a regular file that is neither compressed nor an archive.
  std::optional<std::int64_t> plain_bytes() const;

  /// Has `read` give just these bytes of such a file.
  void select(std::int64_t first, std::int64_t last) { selected_ = {first, last}; }

  /// The bytes of such a file that are still to be read.
  std::optional<std::pair<std::int64_t, std::int64_t>> selection() const {
    return checksum_ ? std::nullopt : selected_;
  }

  /// Reads exactly these bytes of such a file. Thread-safe.
  void read_at(std::int64_t position, void* bytes, std::size_t count) const;

 private:
  struct Checksum {
    std::uint32_t expected;
    std::uint32_t so_far = 0;
  };

  /// Selects the current member of a zip archive, if it is large and stored as it is.
  void select_if_stored(std::string_view name, std::int64_t bytes);
  bool is_compressed() const;
  std::size_t read_selected(char* bytes, std::size_t count);
  /// Fills `block_` from `stream_`. Returns how many bytes came, or -1 after an error.
  int read_block() noexcept;
  [[noreturn]] void fail() const;

  Descriptor file_;
  double file_bytes_ = 0;
  std::optional<std::pair<std::int64_t, std::int64_t>> selected_;
  std::optional<Checksum> checksum_;  // Of the selection, where that is a zip archive's member.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  std::vector<char> block_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace sparsa::io
