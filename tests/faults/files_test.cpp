// Damaged files, and writes that cannot be finished.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include <sparsa/error.hpp>
#include <sparsa/io.hpp>

#include "io/scratch.hpp"
#include "support/compare.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

const std::vector<std::string> archives{"a.mtx.gz",  "a.mtx.bz2", "a.mtx.xz",
                                        "a.mtx.zst", "a.tar.gz",  "a.npz"};

/// Damage may miss all that matters, but it may not change the matrix.
void expect_refused_or_right(const fs::path& path, const Reference& original) {
  try {
    EXPECT_TRUE(same(download(read<Csr<double>>(path)), original));
  } catch (const FormatError& error) {
    EXPECT_THAT(error.what(), HasSubstr(path.filename()));
  }
}

TEST(DamagedArchives, AreRefusedWhereverTheyAreCutOrChanged) {
  const Scratch scratch;
  const Reference a = rounded<double>(Generator().scattered(4, 5, {1, 3}));
  for (const std::string& name : archives) {
    write(scratch / name, upload(a, Device::cpu()));
    const std::string whole = contents(scratch / name);
    for (std::size_t at = 0; at < whole.size() && !HasFailure(); ++at) {
      SCOPED_TRACE(name + ", byte " + std::to_string(at));
      expect_refused_or_right(scratch.file(whole.substr(0, at), name), a);
      if (name.ends_with(".zst")) continue;  // libarchive writes it without a checksum.
      std::string changed = whole;
      changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
      expect_refused_or_right(scratch.file(changed, name), a);
    }
  }
}

TEST(AFullDisk, IsNamedForEachFileType) {
  const Scratch scratch;
  const auto a = upload(Generator().scattered(40, 50, {1, 9}), Device::cpu());
  std::vector<std::string> names = archives;
  names.insert(names.end(), {"a.mtx", "a.npy"});
  for (const std::string& name : names) {
    fs::create_symlink("/dev/full", scratch / name);
    EXPECT_THAT(message_of<FileError>([&] { write(scratch / name, a); }),
                HasSubstr(name + ": cannot write: No space left on device"));
  }
}

TEST(ACancelledWrite, DoesNotEndItsArchiveInAStream) {
  const Scratch scratch;
  const int stream = open(scratch.file("", "stream").c_str(), O_WRONLY | O_CLOEXEC);
  fs::create_symlink("/dev/fd/" + std::to_string(stream), scratch / "a.npz");
  const auto a = upload(from_rows({{1, 2}}), Device::cpu());
  EXPECT_THROW(write(scratch / "a.npz", a, [](double) { throw std::runtime_error("enough"); }),
               std::runtime_error);
  ::close(stream);
  EXPECT_THAT(contents(scratch / "stream"), testing::Not(HasSubstr("PK\5\6")));
}

}  // namespace
}  // namespace sparsa::test
