#include "io/archive/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdio>
#include <optional>
#include <random>
#include <tuple>

#include <fmt/format.h>

namespace sparsa::io {
namespace {

namespace fs = std::filesystem;

/// 1 for /dev/fd/1. Such a name stands for the descriptor, with its position, not for its file.
std::optional<int> inherited_descriptor(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

/// Unlike `canonical`, also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int link = 0; link < most_links; ++link) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link || inherited_descriptor(path)) return path;
    path = path.parent_path() / next;
  }
  throw_system_error("write", ELOOP);
}

fs::path temporary_beside(const fs::path& target) {
  // Renaming asks only for the right to change the folder.
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw_system_error("write");
  std::random_device random;
  return target.parent_path() / fmt::format(".sparsa-{:08x}{:08x}.tmp", random(), random());
}

int open_stream(const fs::path& target) {
  const auto inherited = inherited_descriptor(target);
  return inherited ? fcntl(*inherited, F_DUPFD_CLOEXEC, 0)
                   : open(target.c_str(), O_WRONLY | O_CLOEXEC);
}

/// A new file that has the owner and permissions of the one that it is to replace.
int create(const fs::path& temporary, const fs::path& target) {
  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  struct stat old{};
  if (stat(target.c_str(), &old) != 0) return open(temporary.c_str(), flags, DEFFILEMODE);
  const int file = open(temporary.c_str(), flags, S_IRUSR | S_IWUSR);
  if (file >= 0) {
    // Only root may give a file away, and not every file system has permissions.
    std::ignore = fchown(file, geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    fchmod(file, old.st_mode & ACCESSPERMS);
  }
  return file;
}

}  // namespace

Destination::Destination(const fs::path& path)
    : target_(follow_links(path)),
      temporary_(is_stream(target_) ? fs::path() : temporary_beside(target_)),
      file_(temporary_.empty() ? open_stream(target_) : create(temporary_, target_), "write") {}

Destination::~Destination() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Destination::commit() {
  file_.close();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) throw_system_error("write");
  temporary_.clear();
}

bool Destination::is_stream(const fs::path& path) {
  const fs::path target = follow_links(path);
  std::error_code absent;
  const fs::file_status status = fs::status(target, absent);
  if (fs::is_directory(status)) throw_system_error("write", EISDIR);
  return inherited_descriptor(target) || fs::is_other(status);
}

}  // namespace sparsa::io
