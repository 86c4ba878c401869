#include "io/archive/output.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <new>

#include <sparsa/device.hpp>
#include <sparsa/error.hpp>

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
  check(archive_write_open_fd(archive_.get(), destination_.descriptor()));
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
