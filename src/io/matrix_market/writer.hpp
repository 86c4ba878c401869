// A matrix as Matrix Market text.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include <sparsa/io.hpp>

namespace sparsa::io {

/// Fills in the zero-based rows and columns of the entries from a given one on.
using Positions =
    std::function<void(std::int64_t, std::span<std::int64_t>, std::span<std::int64_t>)>;

/// The entries of a host matrix in the order of the file, with its types erased.
struct Listing {
  FileHeader header;
  /// Empty for an array, whose entries go column by column.
  Positions positions;
  /// Two for each entry of a complex matrix.
  std::variant<const float*, const double*> numbers;
};

/// What becomes of a piece of text on the thread that made it. The result may lie in the string.
using Pack = std::function<std::string_view(std::string_view, std::string&)>;

inline std::string_view as_it_is(std::string_view text, std::string& /*room*/) { return text; }

/// Formats and packs in parallel, and hands the pieces to `sink` in order. Each value gets the
/// fewest digits that read back to the same bits, whatever the locale.
void write_matrix_market(const Listing& listing, const std::function<void(std::string_view)>& sink,
                         const Progress& progress, const Pack& pack = as_it_is);

/// The two parts of that text.
std::string header_text(const FileHeader& header);
void write_entries(const Listing& listing, const std::function<void(std::string_view)>& sink,
                   const Progress& progress, const Pack& pack = as_it_is);

}  // namespace sparsa::io
