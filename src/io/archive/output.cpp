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

void free_archive(archive* file) { archive_write_free(file); }

}  // namespace

Output::Output(const std::filesystem::path& path, const FileType& type)
    : destination_(path), archive_(archive_write_new(), free_archive) {
  if (!archive_) throw std::bad_alloc();
  check(set_container(archive_.get(), type.container));
  check(set_compression(archive_.get(), type.compression));
  // No blocks: bytes go from the caller's array to the system without a copy, and are not padded.
  check(archive_write_set_bytes_per_block(archive_.get(), 0));
  const auto take = [](archive* file, void* self, const void* data,
                       std::size_t size) -> la_ssize_t {
    const Output& output = *static_cast<Output*>(self);
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (output.held_ != nullptr) {
      output.held_->append(bytes);
    } else if (!output.send(bytes)) {
      archive_set_error(file, errno, "cannot write");
      return -1;
    }
    return std::ssize(bytes);
  };
  check(archive_write_open(archive_.get(), this, nullptr, take, nullptr));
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
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_size(entry.get(), bytes);
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  check(archive_write_header(archive_.get(), entry.get()));
}

void Output::write(std::string_view bytes) {
  if (!bytes.empty()) check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
}

void Output::write_in_pieces(std::string_view bytes,
                             const std::function<void(std::size_t)>& report) {
  constexpr std::size_t piece_bytes = 256 << 10;  // Still in the cache when it is sent.
  std::array<std::string, 2> pieces;
  std::size_t taken = 0;
  std::size_t sent = 0;
  const auto encode = [&](int w) {
    if (taken >= bytes.size()) return false;
    pieces[w].clear();
    pieces[w].reserve(2 * piece_bytes);
    held_ = &pieces[w];
    const auto status = archive_write_data(archive_.get(), &bytes[taken],
                                           std::min(piece_bytes, bytes.size() - taken));
    held_ = nullptr;
    check(status);
    taken += piece_bytes;
    return true;
  };
  const auto hand_over = [&](int w) {
    if (w == 0) report(sent);
    if (!send(pieces[w])) throw_system_error("write");
    sent += piece_bytes;
  };
  const bool shared = cpu_threads() > 1 && bytes.size() > 4 * piece_bytes;
  run_pipeline(shared ? 2 : 1, {encode, [](int) {}, hand_over});
}

void Output::commit() {
  check(archive_write_close(archive_.get()));
  destination_.commit();
}

void Output::check(std::int64_t status) const {
  if (status >= ARCHIVE_OK) return;
  const int code = archive_errno(archive_.get());
  if (code > 0) throw_system_error("write", code);
  const char* cause = archive_error_string(archive_.get());
  throw FileError(std::string("cannot write: ") + (cause == nullptr ? "libarchive failed" : cause));
}

}  // namespace sparsa::io
