#include "io/numpy/npy_header.hpp"

#include <array>
#include <bit>
#include <charconv>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/arithmetic.hpp"

namespace sparsa::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

[[noreturn]] void refuse(std::string_view dictionary) {
  throw FormatError("the .npy header does not describe a plain array: " + excerpt(dictionary));
}

/// The dictionary from the value of `key` on.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) refuse(dictionary);
  return dictionary.substr(lesser(dictionary.find_first_not_of(' ', colon + 1), dictionary.size()));
}

/// The inside of a value that is a string or a tuple.
std::string_view inside(std::string_view dictionary, std::string_view key,
                        std::string_view delimiters) {
  const std::string_view value = value_of(dictionary, key);
  const std::size_t last = value.find_first_of(delimiters, 1);
  if (value.find_first_of(delimiters) != 0 || last == std::string_view::npos) refuse(dictionary);
  return value.substr(1, last - 1);
}

std::vector<std::int64_t> parse_shape(std::string_view dictionary) {
  const std::string_view tuple = inside(dictionary, "shape", "()");
  std::vector<std::int64_t> shape;
  std::int64_t size = 1;
  // Python 2 wrote an L after a long integer.
  for (std::size_t at = 0; (at = tuple.find_first_not_of(", L", at)) != std::string_view::npos;) {
    std::int64_t extent = -1;
    at = std::from_chars(&tuple[at], tuple.data() + tuple.size(), extent).ptr - tuple.data();
    if (extent < 0 || __builtin_mul_overflow(size, greater(extent, 1), &size)) refuse(dictionary);
    shape.push_back(extent);
  }
  return shape;
}

}  // namespace

void read_exactly(Input& input, void* bytes, std::size_t count) {
  if (input.read(bytes, count) != count) throw FormatError("the array is cut short");
}

NpyHeader read_npy_header(Input& input) {
  std::array<char, magic.size() + 2> start{};
  input.read(start.data(), start.size());
  const char version = start[magic.size()];
  if (std::string_view(start.data(), magic.size()) != magic || version < 1 || version > 3) {
    throw FormatError("this is not a NumPy .npy file of version 1, 2 or 3");
  }
  std::uint32_t length = 0;
  read_exactly(input, &length, version == 1 ? 2 : 4);
  if (length > UINT16_MAX) throw FormatError("the .npy header is longer than 64 KiB");
  std::string dictionary(length, '\0');
  read_exactly(input, dictionary.data(), length);

  const bool fortran = value_of(dictionary, "fortran_order").starts_with("True");
  return {std::string(inside(dictionary, "descr", "'\"")), parse_shape(dictionary),
          fortran ? Layout::col_major : Layout::row_major};
}

std::string to_bytes(const NpyHeader& header) {
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", header.dtype,
                  header.layout == Layout::col_major ? "True" : "False",
                  fmt::join(header.shape, ", "), header.shape.size() == 1 ? "," : "");
  // Blanks and a line end pad the header, so that the elements are aligned.
  constexpr std::size_t preamble = magic.size() + 4;
  const std::size_t length = round_up(preamble + dictionary.size() + 1, 64) - preamble;
  return fmt::format("{}{:c}{:c}{:c}{:c}{:<{}}\n", magic, 1, 0, static_cast<char>(length % 256),
                     static_cast<char>(length / 256), dictionary, length - 1);
}

}  // namespace sparsa::io
