// What a file's name says about its contents.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sparsa::io {

enum class Format : std::uint8_t { matrix_market, npz, npy };
enum class Container : std::uint8_t { none, tar, zip };
enum class Compression : std::uint8_t { none, gzip, bzip2, xz, zstd };

struct FileType {
  std::string_view extension;
  Format format = Format::matrix_market;
  Container container = Container::none;
  Compression compression = Compression::none;
};

/// Empty for an unknown extension. Case does not matter.
std::optional<FileType> file_type(const std::filesystem::path& path);

/// ".mtx, .mtx.gz, ...".
std::string known_extensions();

std::string lower_case(std::string_view ascii);

}  // namespace sparsa::io
