#include "io/archive/input.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>

#include <sparsa/error.hpp>

#include "cpu/bytes.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::io {
namespace {

constexpr const char* damaged = "the file is damaged or cut short";

/// The checksum that a zip archive's directory gives for a member that is neither compressed nor
/// encrypted. libarchive keeps it to itself.
std::optional<std::uint32_t> checksum_if_stored(std::string_view directory, std::string_view name) {
  constexpr std::string_view signature = "PK\1\2";
  constexpr std::size_t flags = 8, method = 10, checksum = 16, name_length = 28, fixed_bytes = 46;
  std::vector<std::uint32_t> found;
  for (std::size_t at = 0; (at = directory.find(signature, at)) != directory.npos; ++at) {
    const std::string_view record = directory.substr(at);
    const auto field = [&](std::size_t place) -> std::uint32_t {
      return static_cast<std::uint8_t>(record[place]) | static_cast<std::uint8_t>(record[place + 1])
                                                            << 8;
    };
    if (record.size() < fixed_bytes || record.substr(fixed_bytes, field(name_length)) != name)
      continue;
    if (field(method) != 0 || field(flags) % 2 != 0) return std::nullopt;
    found.push_back(field(checksum) | field(checksum + 2) << 16);
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

}  // namespace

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
  selected_.reset();
  checksum_.reset();
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
  if (const auto bytes = plain_bytes()) select(0, *bytes);
  const char* name = archive_entry_pathname(entry);
  if (name == nullptr) return "";
  select_if_stored(name, archive_entry_size(entry));
  return name;
}

void Input::select_if_stored(std::string_view name, std::int64_t bytes) {
  constexpr std::int64_t fewest_bytes = 256 << 10;
  constexpr std::int64_t directory_bytes = 4096;  // Enough for the few members of a matrix.
  const auto size = static_cast<std::int64_t>(file_bytes_);
  const std::int64_t first = archive_filter_bytes(archive_.get(), 0);
  const bool is_zip = archive_format(archive_.get()) == ARCHIVE_FORMAT_ZIP;
  if (!is_zip || is_compressed() || bytes < fewest_bytes || bytes > size - first) return;
  std::string end(std::min(directory_bytes, size - first - bytes), 0);
  read_at(size - std::ssize(end), end.data(), end.size());
  if (const auto expected = checksum_if_stored(end, name)) {
    select(first, first + bytes);
    checksum_ = {*expected};
  }
}

bool Input::is_compressed() const {
  return stream_ || archive_filter_code(archive_.get(), 0) != ARCHIVE_FILTER_NONE;
}

bool Input::is_archive() const {
  const int format = archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK;
  return format == ARCHIVE_FORMAT_TAR || format == ARCHIVE_FORMAT_ZIP;
}

std::optional<std::int64_t> Input::plain_bytes() const {
  if (file_bytes_ == 0 || is_compressed() || is_archive()) return std::nullopt;
  return static_cast<std::int64_t>(file_bytes_);
}

std::size_t Input::read(void* bytes, std::size_t count) {
  if (selected_) return read_selected(static_cast<char*>(bytes), count);
  const la_ssize_t got = archive_read_data(archive_.get(), bytes, count);
  if (got < 0) fail();
  return got;
}

std::size_t Input::read_selected(char* bytes, std::size_t count) {
  constexpr std::size_t piece_bytes = 256 << 10;  // Still in the cache for the checksum.
  count = std::min<std::size_t>(count, selected_->second - selected_->first);
  const auto bytes_of = [=](std::size_t piece) {
    return std::min(piece_bytes, count - piece * piece_bytes);
  };
  std::vector<uLong> sums(ceil_div(count, piece_bytes));
  cpu::for_each_task(std::ssize(sums), cpu::byte_slice_count(count), [&](std::size_t piece) {
    char* const to = bytes + piece * piece_bytes;
    read_at(selected_->first + (to - bytes), to, bytes_of(piece));
    if (checksum_) sums[piece] = crc32_z(0, reinterpret_cast<Bytef*>(to), bytes_of(piece));
  });
  selected_->first += static_cast<std::int64_t>(count);
  if (!checksum_) return count;

  for (std::size_t piece = 0; piece < sums.size(); ++piece) {
    checksum_->so_far = crc32_combine(checksum_->so_far, sums[piece], bytes_of(piece));
  }
  if (selected_->first == selected_->second && checksum_->so_far != checksum_->expected) {
    throw FormatError(std::string(damaged) + ": the checksum differs");
  }
  return count;
}

void Input::read_at(std::int64_t position, void* bytes, std::size_t count) const {
  for (std::span rest(static_cast<char*>(bytes), count); !rest.empty();) {
    const ssize_t got = pread(file_.number(), rest.data(), rest.size(), position);
    if (got < 0) throw_system_error("read");
    if (got == 0) throw FileError("the file shrank while it was read");
    rest = rest.subspan(got);
    position += got;
  }
}

double Input::fraction_read() const {
  if (selected_) return static_cast<double>(selected_->first) / file_bytes_;
  const auto done = static_cast<double>(stream_ ? gzoffset(stream_.get())
                                                : archive_filter_bytes(archive_.get(), -1));
  return file_bytes_ > 0 ? std::min(done / file_bytes_, 1.0) : 0;
}

void Input::fail() const {
  const int code = archive_errno(archive_.get());
  if (code > 0 && code != EILSEQ && code != EINVAL) throw_system_error("read", code);
  const char* cause = archive_error_string(archive_.get());
  throw FormatError(std::string(damaged) + (cause == nullptr ? "" : std::string(": ") + cause));
}

}  // namespace sparsa::io
