#include "io/numpy/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/instantiate.hpp"
#include "core/overloaded.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::io {
namespace {

/// Bytes move in pieces, with progress between them. One has a huge page for each of many threads.
constexpr std::int64_t piece_bytes = 32 << 20;

template <class T>
constexpr bool is_complex = !std::is_arithmetic_v<T>;

/// Whether the conversion neither wraps an index nor turns a finite number into infinity.
template <class To, class From>
bool fits(From from) {
  if constexpr (std::integral<To>) {
    return std::in_range<To>(from);
  } else if constexpr (is_complex<From>) {
    return fits<Real<To>>(from.real()) && fits<Real<To>>(from.imag());
  } else {
    return !std::isinf(static_cast<Real<To>>(from)) || std::isinf(from);
  }
}

template <class To, class From>
Buffer<To> convert(Buffer<From> from) {
  if constexpr (std::same_as<To, From>) {
    return from;
  } else if constexpr (std::integral<To> && !std::integral<From>) {
    throw FormatError("its elements are not integers");
  } else if constexpr (is_complex<From> && !is_complex<To>) {
    throw FormatError("its elements are complex");
  } else {
    Buffer<To> to(from.size(), Device::cpu());
    const auto step = [source = from.data(), target = to.data(), size = to.size()](std::int64_t k) {
      target[k] = static_cast<To>(source[k]);  // NOLINT(bugprone-signed-char-misuse): int8
      return fits<To>(source[k]) ? size : k;
    };
    const std::int64_t bad = cpu::reduce(cpu::Backend{}, to.size(), to.size(), Min{}, step);
    if (bad == to.size()) return to;
    const char* const precision = sizeof(std::real(To{})) == 4 ? "single" : "double";
    throw FormatError(std::integral<To> ? fmt::format("element {} is too large for an index", bad)
                                        : fmt::format("element {} is too large for {} precision",
                                                      bad, precision));
  }
}

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float size =
      std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VALF : std::numeric_limits<float>::quiet_NaN();
  return (bits >> 15) == 0 ? size : -size;
}

/// The elements of one array, on their way out of a file.
struct Elements {
  Input& input;
  std::int64_t count;
  bool big_endian;
  const Progress& progress;

  void read_bytes(void* target, std::int64_t size, std::int64_t word) const {
    auto* const bytes = static_cast<char*>(target);
    for (std::int64_t done = 0; done < size; done += piece_bytes) {
      read_exactly(input, bytes + done, lesser(piece_bytes, size - done));
      progress(input.fraction_read());
    }
    for (std::int64_t at = 0; big_endian && at < size; at += word) {
      std::reverse(bytes + at, bytes + at + word);
    }
    // Reading on is also what makes libarchive compare a zip member's checksum.
    if (char extra = 0; input.read(&extra, 1) != 0) {
      throw FormatError("there are more bytes than the array's shape has room for");
    }
  }

  template <class Stored>
  Buffer<Stored> read() const {
    Buffer<Stored> stored(count, Device::cpu());
    read_bytes(stored.data(), stored.bytes(), sizeof(Stored) / (is_complex<Stored> ? 2 : 1));
    return stored;
  }
};

using Held = decltype(NpyArray::elements);

template <class Stored, class Kept = Stored>
Held read_as(const Elements& elements) {
  return convert<Kept>(elements.read<Stored>());
}

Held read_halves(const Elements& elements) {
  const auto bits = elements.read<std::uint16_t>();
  Buffer<float> values(bits.size(), Device::cpu());
  std::transform(bits.data(), bits.data() + bits.size(), values.data(), from_half);
  return values;
}

/// Bytes or UTF-32. Without their zero bytes, both are the same for ASCII.
Held read_string(Elements elements, std::string_view type) {
  std::uint8_t length = 0;
  std::from_chars(type.data() + 1, type.data() + type.size(), length);
  elements.count = std::int64_t{length} * (type[0] == 'U' ? 4 : 1);
  const auto bytes = elements.read<char>();
  std::string text(bytes.data(), bytes.data() + bytes.size());
  std::erase(text, '\0');
  return text;
}

struct ElementType {
  std::string_view name;
  Field field;
  Held (*read)(const Elements&);
};

constexpr std::array<ElementType, 16> element_types{{
    {"b1", Field::integer, read_as<std::uint8_t, std::int32_t>},
    {"u1", Field::integer, read_as<std::uint8_t, std::int32_t>},
    {"i1", Field::integer, read_as<std::int8_t, std::int32_t>},
    {"u2", Field::integer, read_as<std::uint16_t, std::int32_t>},
    {"i2", Field::integer, read_as<std::int16_t, std::int32_t>},
    {"u4", Field::integer, read_as<std::uint32_t, std::int64_t>},
    {"i4", Field::integer, read_as<std::int32_t>},
    {"u8", Field::integer, read_as<std::uint64_t, double>},
    {"i8", Field::integer, read_as<std::int64_t>},
    {"f2", Field::real, read_halves},
    {"f4", Field::real, read_as<float>},
    {"f8", Field::real, read_as<double>},
    {"f16", Field::real, read_as<long double, double>},
    {"c8", Field::complex, read_as<std::complex<float>>},
    {"c16", Field::complex, read_as<std::complex<double>>},
    {"c32", Field::complex, read_as<std::complex<long double>, std::complex<double>>},
}};

std::int64_t product(auto first, auto last) {
  return std::accumulate(first, last, std::int64_t{1}, std::multiplies());
}

}  // namespace

std::int64_t NpyArray::size() const { return product(shape.begin(), shape.end()); }

std::int64_t NpyArray::stride(std::ptrdiff_t axis) const {
  return layout == Layout::row_major ? product(shape.begin() + axis + 1, shape.end())
                                     : product(shape.begin(), shape.begin() + axis);
}

template <class T>
Buffer<T> NpyArray::take() {
  const Overloaded hand_over{
      [](std::string&) -> Buffer<T> { throw FormatError("it is text, not numbers"); },
      [](auto& numbers) { return convert<T>(std::move(numbers)); }};
  return std::visit(hand_over, elements);
}

NpyArray read_npy(Input& input, const Progress& progress) {
  const NpyHeader header = read_npy_header(input);
  NpyArray array{header.shape, header.layout, Field::real, {}};
  const Elements elements{input, array.size(), header.dtype.starts_with('>'), progress};
  const auto name = std::string_view(header.dtype).substr(header.dtype.empty() ? 0 : 1);

  if (array.size() == 1 && (name.starts_with('S') || name.starts_with('U'))) {
    array.elements = read_string(elements, name);
    return array;
  }
  const auto* const type = std::ranges::find(element_types, name, &ElementType::name);
  if (type == element_types.end()) {
    throw FormatError(fmt::format("the dtype {} is not a number type", excerpt(header.dtype)));
  }
  array.field = type->field;
  array.elements = type->read(elements);
  return array;
}

void write_npy(Output& output, const NpyMembers& members, const Progress& progress) {
  double total = 0;
  for (const auto& [name, array] : members) total += static_cast<double>(array.elements.size());
  double done = 0;
  for (const auto& [name, array] : members) {
    output.begin_member(name + ".npy", std::ssize(array.header) + std::ssize(array.elements));
    output.write(array.header);
    output.write_in_pieces(array.elements, [&](std::size_t bytes) {
      progress((done + static_cast<double>(bytes)) / total);
    });
    done += static_cast<double>(array.elements.size());
  }
}

#define SPARSA_INSTANTIATE(T) template Buffer<T> NpyArray::take();
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::io
