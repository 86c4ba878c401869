// The first rank makes the file under a temporary name, and renames it once all ranks are done.

#include "mpi/text_output.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <system_error>

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/file_parts.hpp>

#include "mpi/exchange.hpp"

namespace sparsa::mpi {
namespace {

namespace fs = std::filesystem;

/// A rank has the text of so many entries at a time.
constexpr std::int64_t piece_entries = 1 << 17;
/// Compressed between two chances to cancel. A launcher allows a second from SIGTERM to SIGKILL.
constexpr std::size_t sip_bytes = 1 << 16;

/// Calls `take` with each piece of this rank's text.
void for_each_piece(std::int64_t entries, const ListEntries& list, const Progress& progress,
                    const std::function<void(std::string_view)>& take) {
  std::string text;
  for (std::int64_t first = 0; first < entries; first += piece_entries) {
    progress(static_cast<double>(first) / static_cast<double>(entries));
    text.clear();
    list({first, std::min(first + piece_entries, entries)}, text);
    take(text);
  }
}

/// The part of the first rank's temporary file that is another rank's.
class Share {
 public:
  Share(fs::path path, const fs::path& draft, std::int64_t first_byte)
      : path_(std::move(path)), file_(std::fopen(draft.c_str(), "r+e"), std::fclose) {
    if (!file_ && errno == ENOENT) {
      throw FileError(
          path_.string() +
          ": the ranks do not share its folder; a compressed file needs only the first");
    }
    check(file_ && fseeko(file_.get(), first_byte, SEEK_SET) == 0);
  }

  void write(std::string_view text) {
    check(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
  }
  void close() { check(std::fclose(file_.release()) == 0); }

 private:
  void check(bool succeeded) const {
    if (succeeded) return;
    throw FileError(fmt::format("{}: cannot write: {}", path_.string(),
                                std::generic_category().message(errno)));
  }

  fs::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

class Writer {
 public:
  Writer(const Communicator& ranks, const fs::path& path, std::int64_t entries,
         const ListEntries& list, const Progress& progress)
      : ranks_(ranks),
        path_(path),
        entries_(entries),
        list_(list),
        progress_(progress ? progress : [](double) {}) {}

  void write(const std::string& header) {
    if (ranks_.rank() == 0) file_.emplace(path_).write(header);
    const std::string draft = ranks_.from_first(file_ ? file_->draft() : "");
    draft.empty() ? through_first() : side_by_side(draft, std::ssize(header));
    progress_(1);
    ranks_.check();
    if (file_) file_->commit();
  }

 private:
  /// A rank's place depends on the length of the text before it. Making that twice takes less
  /// memory than keeping it.
  void side_by_side(const fs::path& draft, std::int64_t header_bytes) {
    std::int64_t bytes = 0;
    if (file_ || ranks_.rank() + 1 < ranks_.size()) {
      for_each_piece(entries_, list_, progress_, [&](std::string_view text) {
        bytes += std::ssize(text);
        if (file_) file_->write(text);
      });
    }
    const std::int64_t before = Partition::of_counts(ranks_, bytes).own().first;
    if (file_ || entries_ == 0) return;
    Share share(path_, draft, header_bytes + before);
    for_each_piece(entries_, list_, progress_, [&](std::string_view text) { share.write(text); });
    share.close();
  }

  void through_first() {
    const Partition all = Partition::of_counts(ranks_, entries_);
    std::string text;
    for (std::int64_t first = 0; first < all.size(); first += piece_entries) {
      const double done = static_cast<double>(first) / static_cast<double>(all.size());
      progress_(done);
      const auto own = [&](std::int64_t k) {
        return std::clamp<std::int64_t>(k - all.own().first, 0, entries_);
      };
      text.clear();
      list_({own(first), own(first + piece_entries)}, text);
      std::vector<std::int64_t> counts(ranks_.size());
      counts.front() = std::ssize(text);
      const Buffer<char> piece = Exchange(ranks_, counts)(text.data());
      for (std::size_t at = 0; at < piece.bytes(); at += sip_bytes) {
        file_->write(std::string_view(piece.data(), piece.bytes()).substr(at, sip_bytes));
        progress_(done);
      }
    }
  }

  const Communicator& ranks_;
  const fs::path& path_;
  std::int64_t entries_;
  const ListEntries& list_;
  Progress progress_;
  std::optional<parts::TextFile> file_;  // On the first rank.
};

}  // namespace

bool is_text_file(const Communicator& ranks, const fs::path& path) {
  return ranks.sum(ranks.rank() == 0 && parts::TextFile::suits(path) ? 1 : 0) > 0;
}

void write_text(const Communicator& ranks, const fs::path& path, const FileHeader& header,
                std::int64_t own_entries, const ListEntries& list, const Progress& progress) {
  Writer(ranks, path, own_entries, list, progress).write(parts::header_text(header));
}

}  // namespace sparsa::mpi
