// Reads any text as Matrix Market, and checks the quick parser against the careful one.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "fuzz/checks.hpp"
#include "io/scratch.hpp"

namespace sparsa::fuzz {
namespace {

/// A comment at its end sends a line to the careful parser.
std::string with_comments(std::string_view text) {
  std::string commented;
  for (const char c : text) {
    const bool after_digit =
        !commented.empty() && commented.back() >= '0' && commented.back() <= '9';
    if (after_digit && (c == '\r' || c == '\n')) commented += " %";
    commented += c;
  }
  return commented;
}

template <class T>
bool same_bits(const T* a, const T* b, std::int64_t count) {
  return std::ranges::equal(std::as_bytes(std::span(a, count)), std::as_bytes(std::span(b, count)));
}

template <class Triplets>
void compare_parsers(const std::filesystem::path& plain, const std::filesystem::path& commented) {
  const auto quick = try_to_read<Triplets>(plain);
  const auto careful = try_to_read<Triplets>(commented);
  require(quick.has_value() == careful.has_value());
  if (!quick || !careful) return;
  require(quick->nnz() == careful->nnz());
  require(same_bits(quick->row_indices(), careful->row_indices(), quick->nnz()));
  require(same_bits(quick->col_indices(), careful->col_indices(), quick->nnz()));
  require(same_bits(quick->values(), careful->values(), quick->nnz()));
}

void read_in_parts(const std::filesystem::path& path) try {
  const TakeBatch<std::complex<double>> ignore = [](const auto&) {};
  MatrixFile(path).read_batches(ignore);
  MatrixFile(path).read_slice({1, 3}, ignore);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

void try_text(std::string_view text) {
  static const test::Scratch scratch;
  const auto path = scratch.file(text);
  // The length chooses the way of reading, so that each run takes only one.
  switch (text.size() % 4) {
    case 0:
      return compare_parsers<Coo<double, std::int64_t>>(path,
                                                        scratch.file(with_comments(text), "b.mtx"));
    case 1:
      return compare_parsers<Coo<std::complex<float>>>(path,
                                                       scratch.file(with_comments(text), "b.mtx"));
    case 2:
      if (const auto a = try_to_read<Csr<std::complex<double>>>(path)) check_arrays(*a);
      return;
    default:
      return read_in_parts(path);
  }
}

}  // namespace
}  // namespace sparsa::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  sparsa::fuzz::keep_runs_small();
  sparsa::fuzz::try_text({data, size});
  return 0;
}
