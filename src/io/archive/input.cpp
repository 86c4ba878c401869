#include "io/archive/input.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <new>

#include <sparsa/error.hpp>

namespace sparsa::io {

Input::Input(const std::filesystem::path& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC), "open"),
      stream_(nullptr, gzclose),
      archive_(archive_read_new(), archive_read_free) {
  struct stat status{};
  if (fstat(file_.number(), &status) != 0) throw_system_error("open");
  if (S_ISDIR(status.st_mode)) throw_system_error("read", EISDIR);
  file_bytes_ = static_cast<double>(status.st_size);

  if (!archive_) throw std::bad_alloc();
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_format_tar,
                             archive_read_support_format_zip, archive_read_support_format_raw,
                             archive_read_support_format_empty}) {
    support(archive_.get());
  }
  constexpr std::size_t block_bytes = 128 << 10;  // Still in the cache when it is copied out.
  stream_.reset(gzdopen(fcntl(file_.number(), F_DUPFD_CLOEXEC, 0), "rb"));
  if (!stream_) throw_system_error("open");
  const off_t start = lseek(file_.number(), 0, SEEK_CUR);
  gzbuffer(stream_.get(), block_bytes / 2);

  // zlib passes other bytes through unchanged, but a zip archive is best read with seeks.
  if (gzdirect(stream_.get()) != 0 && start >= 0 && lseek(file_.number(), start, SEEK_SET) >= 0) {
    stream_.reset();
    if (archive_read_open_fd(archive_.get(), file_.number(), block_bytes) < ARCHIVE_WARN) fail();
    return;
  }
  block_.resize(block_bytes);
  const auto next_block = [](archive*, void* input, const void** block) -> la_ssize_t {
    *block = static_cast<Input*>(input)->block_.data();
    return static_cast<Input*>(input)->read_block();
  };
  if (archive_read_open(archive_.get(), this, nullptr, next_block, nullptr) < ARCHIVE_WARN) fail();
}

int Input::read_block() noexcept {
  const int got = gzread(stream_.get(), block_.data(), block_.size());
  int status = Z_OK;
  const char* const message = gzerror(stream_.get(), &status);
  if (status == Z_OK || got > 0) return got;
  // The message starts with the descriptor's name.
  const char* const colon = std::strstr(message, ": ");
  archive_set_error(archive_.get(), status == Z_ERRNO ? errno : EILSEQ, "%s",
                    colon == nullptr ? message : colon + 2);
  return -1;
}

void Input::finish() {
  for (int got = stream_ ? 1 : 0; got != 0;) {
    got = read_block();
    if (got < 0) fail();
  }
}

std::optional<std::string> Input::next_member() {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
  const char* name = archive_entry_pathname(entry);
  return name == nullptr ? "" : name;
}

bool Input::is_archive() const {
  const int format = archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK;
  return format == ARCHIVE_FORMAT_TAR || format == ARCHIVE_FORMAT_ZIP;
}

std::optional<std::int64_t> Input::plain_bytes() const {
  const bool compressed = stream_ || archive_filter_code(archive_.get(), 0) != ARCHIVE_FILTER_NONE;
  if (file_bytes_ == 0 || compressed || is_archive()) return std::nullopt;
  return static_cast<std::int64_t>(file_bytes_);
}

std::size_t Input::read(void* bytes, std::size_t count) {
  if (selected_) {
    auto& [first, last] = *selected_;
    const ssize_t got =
        pread(file_.number(), bytes, std::min<std::size_t>(count, last - first), first);
    if (got < 0) throw_system_error("read");
    first += got;
    return got;
  }
  const la_ssize_t got = archive_read_data(archive_.get(), bytes, count);
  if (got < 0) fail();
  return got;
}

double Input::fraction_read() const {
  const auto done = static_cast<double>(stream_ ? gzoffset(stream_.get())
                                                : archive_filter_bytes(archive_.get(), -1));
  return file_bytes_ > 0 ? std::min(done / file_bytes_, 1.0) : 0;
}

void Input::fail() const {
  const int code = archive_errno(archive_.get());
  if (code > 0 && code != EILSEQ && code != EINVAL) throw_system_error("read", code);
  const char* cause = archive_error_string(archive_.get());
  throw FormatError(std::string("the file is damaged or cut short") +
                    (cause == nullptr ? "" : std::string(": ") + cause));
}

}  // namespace sparsa::io
