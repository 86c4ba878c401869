#include "io/file_type.hpp"

#include <array>

namespace sparsa::io {
namespace {

constexpr std::array<FileType, 8> file_types{{
    {".mtx"},
    {".mtx.gz", Format::matrix_market, Container::none, Compression::gzip},
    {".mtx.bz2", Format::matrix_market, Container::none, Compression::bzip2},
    {".mtx.xz", Format::matrix_market, Container::none, Compression::xz},
    {".mtx.zst", Format::matrix_market, Container::none, Compression::zstd},
    {".tar.gz", Format::matrix_market, Container::tar, Compression::gzip},
    {".npz", Format::npz, Container::zip},
    {".npy", Format::npy},
}};

}  // namespace

std::optional<FileType> file_type(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().native());
  for (const FileType& type : file_types) {
    if (name.ends_with(type.extension)) return type;
  }
  return std::nullopt;
}

std::string known_extensions() {
  std::string list;
  for (const FileType& type : file_types) {
    list.append(list.empty() ? "" : ", ").append(type.extension);
  }
  return list;
}

// std::tolower follows the locale, and a Turkish one has another lower case for I.
std::string lower_case(std::string_view ascii) {
  std::string lower(ascii);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace sparsa::io
