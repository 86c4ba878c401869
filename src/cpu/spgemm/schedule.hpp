// What one cheap pass over the two patterns tells about the rows of A * B: how each is best formed,
// and how they divide into tasks.
#pragma once

#include <cstdint>
#include <vector>

#include <sparsa/buffer.hpp>

#include "core/native.hpp"

namespace sparsa::cpu {

/// How the pattern of a row relates to that of the row before it.
enum class Likeness : std::uint8_t {
  none,
  twin,     ///< The same columns, as among the unknowns of one node.
  shifted,  ///< Each column greater by one, as in a stencil.
};

enum class RowKind : std::uint8_t {
  copied,   ///< One entry in A, and more than few products: a multiple of a row of B.
  few,      ///< At most `most_few_products` products, and no more entries in A.
  crowded,  ///< Products enough to pay for a sweep over all the columns of B.
  many,     ///< Any other row.
  twin,     ///< The pattern of the row before, which is in the same task.
  shifted,  ///< That pattern with each column greater by one.
};

inline constexpr int most_few_products = 64;

template <Index I>
struct Schedule {
  Schedule(Pattern<I> a, Pattern<I> b);

  /// An empty one, to assign to.
  Schedule() = default;

  int threads() const;
  std::size_t bytes() const { return b_likeness.bytes() + kinds.bytes(); }
  std::int64_t tasks() const { return std::ssize(task_rows) - 1; }

  Buffer<Likeness> b_likeness;  ///< Empty where B is too sparse, or too little used, to pay.
  bool b_has_twins = false;
  Buffer<RowKind> kinds;
  std::vector<I> task_rows;       ///< Task t has the rows from [t] up to [t + 1].
  std::int64_t most_drafted = 0;  ///< A bound on the entries in few and crowded rows.
  std::int64_t work_in_many = 0;  ///< Products and entries of A, in the rows of that kind.
  std::int64_t cost = 0;
};

}  // namespace sparsa::cpu
