// Reads any bytes as a .npy file, or as the members of a .npz file. The archive is made here, as
// changed bytes would not get past its checksums.

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>

#include "fuzz/checks.hpp"
#include "io/archive/output.hpp"
#include "io/scratch.hpp"

namespace sparsa::fuzz {
namespace {

/// Stands before each member: "@#name=bytes".
constexpr std::string_view marker = "@#";

void pack(std::string_view members, const std::filesystem::path& path) {
  io::Output archive(path, {.format = io::Format::npz, .container = io::Container::zip});
  while (members.starts_with(marker)) {
    members.remove_prefix(marker.size());
    const std::string_view member = members.substr(0, members.find(marker));
    members.remove_prefix(member.size());
    const std::string_view bytes = member.substr(member.find('=') + 1);
    archive.begin_member(std::string(member.substr(0, member.find('='))) + ".npy",
                         std::ssize(bytes));
    archive.write(bytes);
  }
  archive.commit();
}

void try_bytes(std::string_view bytes) {
  static const test::Scratch scratch;
  if (!bytes.starts_with(marker)) {
    const auto path = scratch.file(bytes, "a.npy");
    try_to_read<Dense<float>>(path);
    try_to_read<Vector<std::complex<double>>>(path);
    return;
  }
  const auto path = scratch / "a.npz";
  try {
    pack(bytes, path);
  } catch (const FileError&) {
    return;  // libarchive does not take every name.
  }
  if (const auto a = try_to_read<Csr<std::complex<float>>>(path)) check_arrays(*a);
  if (const auto a = try_to_read<Csc<double, std::int64_t>>(path)) check_arrays(*a);
}

}  // namespace
}  // namespace sparsa::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  sparsa::fuzz::keep_runs_small();
  sparsa::fuzz::try_bytes({data, size});
  return 0;
}
