#include "io/matrix_market/header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include <fmt/format.h>

#include "core/describe.hpp"
#include "io/errors.hpp"
#include "io/file_type.hpp"

namespace sparsa {
namespace {

constexpr std::array field_names{"pattern", "integer", "real", "complex"};
constexpr std::array symmetry_names{"general", "symmetric", "skew-symmetric", "hermitian"};

}  // namespace

const char* name(Field field) { return field_names.at(static_cast<std::size_t>(field)); }
const char* name(Symmetry symmetry) {
  return symmetry_names.at(static_cast<std::size_t>(symmetry));
}

namespace io {
namespace {

std::size_t choose(const char* what, std::string_view word, std::span<const char* const> choices) {
  const auto found = std::ranges::find(choices, lower_case(word));
  if (found != choices.end()) return found - choices.begin();
  throw BadLine{fmt::format("the banner's {} is {}, but has to be one of: {}", what,
                            word.empty() ? "missing" : excerpt(word), fmt::join(choices, ", "))};
}

Field parse_field(std::string_view word) {
  // Not in the standard, but SciPy writes the one and reads the other.
  if (lower_case(word) == "unsigned-integer") return Field::integer;
  if (lower_case(word) == "double") return Field::real;
  return static_cast<Field>(choose("field", word, field_names));
}

void parse_banner(std::string_view line, MatrixMarketHeader& header) {
  std::string_view words = line.substr(std::min(line.find_first_not_of("% \t"), line.size()));
  if (lower_case(take_word(words)) != "matrixmarket") {
    throw BadLine{fmt::format(
        "expected a banner such as '%%MatrixMarket matrix coordinate real general', but found {}",
        excerpt(line))};
  }
  header.vector = choose("object", take_word(words), std::array{"matrix", "vector"}) == 1;
  header.dense = choose("format", take_word(words), std::array{"coordinate", "array"}) == 1;
  header.field = parse_field(take_word(words));
  header.symmetry = static_cast<Symmetry>(choose("symmetry", take_word(words), symmetry_names));
  if (const auto extra = take_word(words); !extra.empty()) {
    throw BadLine{fmt::format("the banner goes on after its symmetry, with {}", excerpt(extra))};
  }
  if (header.dense && header.field == Field::pattern) {
    throw BadLine{"an array lists values, so its field cannot be 'pattern'"};
  }
}

std::int64_t parse_count(const char* what, std::string_view word) {
  if (word.empty()) throw BadLine{fmt::format("the size line lacks the number of {}", what)};
  std::int64_t count = 0;
  const char* const last = word.data() + word.size();
  const auto [end, error] = std::from_chars(word.data() + (word[0] == '+' ? 1 : 0), last, count);
  if (end != last || error != std::errc() || count < 0) {
    throw BadLine{fmt::format("the number of {} is {}, but has to be a whole number from 0 to 2^63",
                              what, excerpt(word))};
  }
  return count;
}

/// An array with a symmetry lists its lower triangle; a skew-symmetric one omits the diagonal.
std::int64_t array_entries(const FileHeader& header) {
  std::int64_t all = 0;
  if (__builtin_mul_overflow(header.rows, header.cols, &all)) {
    throw BadLine{fmt::format("a {} array is too large", describe_shape(header.rows, header.cols))};
  }
  if (header.symmetry == Symmetry::general) return all;
  return (all - header.rows) / 2 + (header.symmetry == Symmetry::skew_symmetric ? 0 : header.rows);
}

void parse_sizes(std::string_view line, MatrixMarketHeader& header) {
  header.rows = parse_count("rows", take_word(line));
  header.cols = header.vector ? 1 : parse_count("columns", take_word(line));
  if (header.symmetry != Symmetry::general && header.rows != header.cols) {
    throw BadLine{fmt::format("a {} matrix has to be square, but this one is {}",
                              name(header.symmetry), describe_shape(header.rows, header.cols))};
  }
  header.entries = header.dense ? array_entries(header) : parse_count("entries", take_word(line));
  if (const auto extra = take_word(line); !extra.empty()) {
    throw BadLine{fmt::format("the size line has a word too many: {}", excerpt(extra))};
  }
}

}  // namespace

MatrixMarketHeader read_header(Chunks& chunks) {
  Buffer<char> storage;
  std::string_view text;
  std::int64_t line_number = 0;
  const auto next_line = [&](const char* wanted) {
    ++line_number;
    if (text.empty()) text = chunks.next(storage);
    if (text.empty()) throw BadLine{fmt::format("the file ends before its {}", wanted)};
    return take_line(text);
  };
  const auto has_words = [](std::string_view line) { return !take_word(line).empty(); };

  MatrixMarketHeader header;
  try {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    std::string_view line = next_line("banner");
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    while (std::ranges::all_of(line, is_blank)) line = next_line("banner");
    parse_banner(line, header);

    line = next_line("size line");
    while (!has_words(line)) line = next_line("size line");
    parse_sizes(line, header);
  } catch (const BadLine& bad) {
    refuse_line(line_number, bad.cause);
  }
  header.size_line = line_number;
  chunks.put_back(text);
  return header;
}

}  // namespace io
}  // namespace sparsa
