// Parses the entry lines of a file in parallel, and counts them as if it had gone in order.
#pragma once

#include <climits>
#include <cstdint>
#include <functional>
#include <vector>

#include "io/matrix_market/parse.hpp"

namespace sparsa::io {

/// The line of each entry, kept as the places where comments or blank lines interrupt them.
class LineNumbers {
 public:
  explicit LineNumbers(std::int64_t first_line) : runs_{{0, first_line}} {}

  /// Notes a line without an entry. Calls come in the file's order.
  void skip_before(std::int64_t entry);
  std::int64_t line_of(std::int64_t entry) const;

 private:
  struct Run {
    std::int64_t first_entry;
    std::int64_t first_line;
  };
  std::vector<Run> runs_;
};

/// Takes a batch and the position of its first entry. Called from several threads at once.
template <RealValue R>
using Store = std::function<void(const Batch<R>&, std::int64_t)>;

/// Stores exactly `header.entries` entries, or throws about the first line that is wrong.
template <RealValue R>
LineNumbers read_body(Chunks& chunks, const MatrixMarketHeader& header, const Store<R>& store,
                      const Progress& progress, int most_threads = INT_MAX);

}  // namespace sparsa::io
