// How threads share a product with a dense operand.
//
// Such products come in long series, so a thread keeps its share from call to call, and with it
// what its cache holds. Where the share is larger than that, every other call takes its pieces last
// to first, and so starts with those that are still there. Long shares end unevenly, and threads
// then help each other. None of this changes a result: the pieces stay the same, and are
// independent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "core/product.hpp"
#include "cpu/primitives.hpp"
#include "cpu/row_parts.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {

class Sharing {
 public:
  /// The kernel reads `matrix_bytes` of the matrix.
  template <class V, Index I>
  Sharing(const Product<V, I>& product, std::int64_t matrix_bytes) {
    constexpr std::int64_t cached_bytes = 1 << 20;
    constexpr std::int64_t bytes_to_pay_for_helping = 2 << 20;
    constexpr std::int64_t piece_bytes = 128 << 10;
    constexpr std::int64_t most_pieces = 32;
    const BlockRows<V, I>& a = product.a;
    const std::int64_t columns = lesser(product.columns, 1024);
    threads_ = part_count((std::int64_t{a.nnz} + a.rows) * a.shape.size() * columns);

    const std::int64_t row_bytes = columns * sizeof(V);
    const std::int64_t x_bytes = row_bytes * a.shape.cols * a.cols;
    const std::int64_t share =
        (matrix_bytes + x_bytes + row_bytes * a.shape.rows * a.rows) / threads_;
    const std::int64_t most_of_x = lesser(x_bytes, row_bytes * a.shape.cols * (a.nnz / threads_));
    if (share + most_of_x > cached_bytes)
      pieces_a_thread_ = static_cast<int>(lesser(share / piece_bytes + 1, most_pieces));
    helps_ = share > bytes_to_pay_for_helping;
  }

  int threads() const { return threads_; }
  int pieces() const { return threads_ * pieces_a_thread_; }

  /// Calls `body(piece)`, which must not throw, for each piece. Whatever it reads through a
  /// reference costs each thread another trip to the caller's cache, so it should hold copies.
  template <class Body>
  void for_each_piece(Body body) const {
    const auto run = [body, each = pieces_a_thread_,
                      backwards = pieces_a_thread_ > 1 && turn_around()](std::int64_t task) {
      body(backwards ? task + (each - 1) - 2 * (task % each) : task);
    };
    if (helps_) return for_each_task(pieces(), threads_, run);
    for_each_part(pieces(), threads_, [run](int, std::int64_t task, std::int64_t last) {
      const auto own = run;  // Fetches all its cache lines at once.
      for (; task < last; ++task) own(task);
    });
  }

 private:
  static bool turn_around() {
    thread_local bool backwards = false;
    return backwards = !backwards;
  }

  int threads_;
  int pieces_a_thread_ = 1;
  bool helps_;
};

/// A row takes about as long as so many entries.
inline constexpr int row_weight = 3;

/// A longer row would keep the other threads waiting.
template <Index I>
std::int64_t longest_whole_row(const Pattern<I>& a, int threads) {
  constexpr std::int64_t entries_to_pay_for_a_split = 1 << 14;
  return greater((a.nnz + std::int64_t{row_weight} * a.rows) / threads, entries_to_pay_for_a_split);
}

/// Bisection would miss the cache many times, so a few interpolations first look for a row that is
/// near enough. They try multiples of eight, so that no two threads write to one cache line.
template <Index I>
I first_row_of_piece(const Pattern<I>& a, std::int64_t piece, std::int64_t pieces) {
  constexpr int tries = 4;
  if (piece == 0 || piece == pieces) return piece == 0 ? 0 : a.rows;
  const auto weight_before = [&](I row) { return a.offsets[row] + std::int64_t{row_weight} * row; };
  const std::int64_t total = a.nnz + std::int64_t{row_weight} * a.rows;
  const std::int64_t wanted = total * piece / pieces;
  const std::int64_t tolerance = total / greater(4 * pieces, 2048);
  I low = 0;
  I high = a.rows;
  for (int attempt = 0; attempt < tries; ++attempt) {
    const double part = static_cast<double>(wanted - weight_before(low)) /
                        static_cast<double>(weight_before(high) - weight_before(low));
    const I row = (low + static_cast<I>(part * static_cast<double>(high - low))) / 8 * 8;
    if (std::abs(weight_before(row) - wanted) <= tolerance) return row;
    (weight_before(row) < wanted ? low : high) = row;
  }
  return first_row(a, piece, pieces, row_weight);
}

/// The first row of a piece, and of the next.
template <Index I>
std::pair<I, I> rows_of_piece(const Pattern<I>& a, std::int64_t piece, std::int64_t pieces) {
  return {first_row_of_piece(a, piece, pieces), first_row_of_piece(a, piece + 1, pieces)};
}

}  // namespace sparsa::cpu
