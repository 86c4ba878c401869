#include "io/archive/output.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <new>

#include <sparsa/device.hpp>
#include <sparsa/error.hpp>

#include "io/pipeline.hpp"

namespace sparsa::io {
namespace {

int set_container(archive* file, Container container) {
  if (container == Container::none) return archive_write_set_format_raw(file);
  if (container == Container::tar) return archive_write_set_format_gnutar(file);
  archive_write_set_format_zip(file);
  return archive_write_set_options(file, "zip:compression=store,zip:zip64");
}

int set_compression(archive* file, Compression compression) {
  switch (compression) {
    case Compression::gzip:
      archive_write_add_filter_gzip(file);
      return archive_write_set_options(file, "gzip:!timestamp");
    case Compression::bzip2:
      return archive_write_add_filter_bzip2(file);
    case Compression::xz:
      archive_write_add_filter_xz(file);
      return archive_write_set_filter_option(file, "xz", "threads",
                                             std::to_string(cpu_threads()).c_str());
    case Compression::zstd:
      return archive_write_add_filter_zstd(file);
    case Compression::none:
      break;
  }
  return ARCHIVE_OK;
}

/// After a failure libarchive does not close it by itself, and would leak its buffers.
void free_archive(archive* file) {
  archive_write_close(file);
  archive_write_free(file);
}

/// Compressed streams may follow each other in one file, so threads can each make their own. That
/// would cost xz its long memory, and it has threads itself.
Compression compression_of_pieces(const FileType& type) {
  const bool as_a_whole = type.container != Container::none || type.compression == Compression::xz;
  return as_a_whole ? Compression::none : type.compression;
}

using Entry = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;

Entry new_entry(const std::string& name, std::int64_t bytes) {
  Entry entry(archive_entry_new(), archive_entry_free);
  if (!entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_size(entry.get(), bytes);
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  return entry;
}

void check_status(archive* file, std::int64_t status) {
  if (status >= ARCHIVE_OK) return;
  const int code = archive_errno(file);
  if (code > 0) throw_system_error("write", code);
  const char* cause = archive_error_string(file);
  throw FileError(std::string("cannot write: ") + (cause == nullptr ? "libarchive failed" : cause));
}

}  // namespace

Output::Output(const std::filesystem::path& path, const FileType& type)
    : destination_(path),
      of_pieces_(compression_of_pieces(type)),
      archive_(archive_write_new(), free_archive) {
  if (!archive_) throw std::bad_alloc();
  check(set_container(archive_.get(), type.container));
  if (of_pieces_ == Compression::none) check(set_compression(archive_.get(), type.compression));
  // No blocks: bytes go from the caller's array to the system without a copy, and are not padded.
  check(archive_write_set_bytes_per_block(archive_.get(), 0));
  const auto take = [](archive* file, void* self, const void* data,
                       std::size_t size) -> la_ssize_t {
    const Output& output = *static_cast<Output*>(self);
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (output.abandoned_) return -1;
    if (!output.muted_ && !output.send(bytes)) {
      archive_set_error(file, errno, "cannot write");
      return -1;
    }
    return std::ssize(bytes);
  };
  check(archive_write_open(archive_.get(), this, nullptr, take, nullptr));
}

// libarchive would fill the member up with zeros, and end the archive as if it were whole.
Output::~Output() {
  abandoned_ = true;
  archive_.reset();
}

bool Output::send(std::string_view bytes) const noexcept {
  while (!bytes.empty()) {
    const ssize_t sent = ::write(destination_.descriptor(), bytes.data(), bytes.size());
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

void Output::begin_member(const std::string& name, std::int64_t bytes) {
  check(archive_write_header(archive_.get(), new_entry(name, bytes).get()));
}

void Output::write(std::string_view bytes) {
  std::string room;
  write_packed(pack(bytes, room));
}

std::string_view Output::pack(std::string_view bytes, std::string& room) const {
  if (of_pieces_ == Compression::none || bytes.empty()) return bytes;
  room.resize(bytes.size() + bytes.size() / 64 + 1024);  // More than any of them can make of it.
  std::size_t used = 0;
  const std::unique_ptr<archive, void (*)(archive*)> owner(archive_write_new(), free_archive);
  archive* const piece = owner.get();
  if (piece == nullptr) throw std::bad_alloc();
  check_status(piece, set_container(piece, Container::none));
  check_status(piece, set_compression(piece, of_pieces_));
  check_status(piece, archive_write_open_memory(piece, room.data(), room.size(), &used));
  check_status(piece, archive_write_header(piece, new_entry("data", 0).get()));
  check_status(piece, archive_write_data(piece, bytes.data(), bytes.size()));
  check_status(piece, archive_write_close(piece));
  return {room.data(), used};
}

void Output::write_packed(std::string_view bytes) {
  if (!bytes.empty()) check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
}

void Output::write_in_pieces(std::string_view bytes,
                             const std::function<void(std::size_t)>& report) {
  constexpr std::size_t piece_bytes = 1 << 20;  // Still in the cache when it is sent.
  std::array<std::string_view, 2> pieces;
  std::size_t taken = 0;
  std::size_t sent = 0;
  const auto encode = [&](int w) {
    if (taken >= bytes.size()) return false;
    pieces[w] = bytes.substr(taken, piece_bytes);
    muted_ = true;
    const auto status = archive_write_data(archive_.get(), pieces[w].data(), pieces[w].size());
    muted_ = false;
    check(status);
    taken += piece_bytes;
    return true;
  };
  const auto hand_over = [&](int w) {
    if (w == 0) report(sent);
    if (!send(pieces[w])) throw_system_error("write");
    sent += piece_bytes;
  };
  const bool shared = cpu_threads() > 1 && bytes.size() > 2 * piece_bytes;
  run_pipeline(shared ? 2 : 1, {encode, [](int) {}, hand_over});
}

void Output::commit() {
  check(archive_write_close(archive_.get()));
  destination_.commit();
}

void Output::check(std::int64_t status) const { check_status(archive_.get(), status); }

}  // namespace sparsa::io
