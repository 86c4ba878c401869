// Each row of C is summed in place. A small hash table finds the block on which a product of two
// blocks falls, and the common square shapes have loops of their own.

#include "cpu/block_product/block_product.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {
namespace {

struct Sides {
  std::int64_t rows;
  std::int64_t inner;
  std::int64_t cols;
};

/// Adds `a` times each of `count` blocks at `b` to its target. N is all three sides, or else 0.
template <class V, int N>
void add_products(Sides sides, const V* __restrict a, const V* __restrict b, V* const* targets,
                  std::int64_t count) {
  const auto [rows, inner, cols] = N > 0 ? Sides{N, N, N} : sides;
  for (std::int64_t q = 0; q < count; ++q, b += inner * cols) {
    V* __restrict c = targets[q];
    for (std::int64_t i = 0; i < rows; ++i, c += cols) {
      for (std::int64_t k = 0; k < inner; ++k) {
        for (std::int64_t j = 0; j < cols; ++j) c[j] += a[i * inner + k] * b[k * cols + j];
      }
    }
  }
}

template <class V>
auto loop_for(Sides sides) {
  const bool square = sides.rows == sides.inner && sides.inner == sides.cols;
  switch (square ? sides.rows : 0) {
    case 2:
      return add_products<V, 2>;
    case 3:
      return add_products<V, 3>;
    case 4:
      return add_products<V, 4>;
    case 6:
      return add_products<V, 6>;
    default:
      return add_products<V, 0>;
  }
}

/// The blocks of `a` row by row, each of them row-major. `copy` holds them unless `a` does.
template <class V, Index I>
const V* plain_blocks(Backend backend, const BlockRows<V, I>& a, Buffer<V>& copy) {
  if (a.order == nullptr && !a.conjugated && a.shape.layout == Layout::row_major) return a.values;
  copy = Buffer<V>(a.nnz * a.shape.size(), backend.device);
  for_each(backend, a.nnz, [a, blocks = copy.data()](std::int64_t k) {
    const V* const stored = a.block(static_cast<I>(k));
    V* out = blocks + k * a.shape.size();
    for (int i = 0; i < a.shape.rows; ++i) {
      for (int j = 0; j < a.shape.cols; ++j) *out++ = a.meaning(stored[a.shape.position(i, j)]);
    }
  });
  return copy.data();
}

/// Finds a column among those of one row.
template <Index I>
class Positions {
 public:
  void set_row(const I* cols, I count) {
    const std::uint64_t size = std::bit_ceil(4 * static_cast<std::uint64_t>(count));
    shift_ = 64 - std::countr_zero(size);
    mask_ = size - 1;
    slots_ = storage_.reserve(static_cast<std::int64_t>(size));
    std::fill_n(slots_, size, Slot{unused, 0});
    for (I k = 0; k < count; ++k) slots_[probe(cols[k], unused)] = {cols[k], k};
  }

  I find(I col) const { return slots_[probe(col, col)].position; }

 private:
  struct Slot {
    I col;
    I position;
  };
  static constexpr I unused = -1;

  /// The first slot on the way of `col` that holds `wanted`.
  std::uint64_t probe(I col, I wanted) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::uint64_t slot = static_cast<std::uint64_t>(col) * golden_ratio >> shift_;
    while (slots_[slot].col != wanted) slot = (slot + 1) & mask_;
    return slot;
  }

  Scratch<Slot> storage_;
  Slot* slots_ = nullptr;
  int shift_ = 0;
  std::uint64_t mask_ = 0;
};

}  // namespace

template <Value T, Index I>
void multiply_blocks(Backend backend, const BlockProduct<T, I>& job) {
  using V = Native<Backend, T>;
  const BlockRows<V, I> a = native(backend, job.a);
  const BlockRows<V, I> b = native(backend, job.b);
  const Pattern<I> c = job.c;
  Buffer<V> a_copy;
  Buffer<V> b_copy;
  const V* const a_blocks = plain_blocks(backend, a, a_copy);
  const V* const b_blocks = plain_blocks(backend, b, b_copy);
  const Sides sides{a.shape.rows, a.shape.cols, b.shape.cols};
  const std::int64_t size = sides.rows * sides.cols;
  const auto add = loop_for<V>(sides);

  constexpr std::int64_t values_per_task = 1 << 14;
  const std::int64_t task_weight = ceil_div(values_per_task, size);
  const std::int64_t tasks = ceil_div(std::int64_t{c.nnz} + c.rows, task_weight);
  run_workers(tasks, part_count(c.nnz * size), [&](TaskQueue& queue) {
    Positions<I> positions;
    Scratch<V*> target_storage;
    while (const auto task = queue.next()) {
      const I last = first_row_from(c, (*task + 1) * task_weight);
      for (I row = first_row_from(c, *task * task_weight); row < last; ++row) {
        if (c.length(row) == 0) continue;
        V* const sums = native(backend, job.values) + c.offsets[row] * size;
        std::fill_n(sums, c.length(row) * size, V{0});
        positions.set_row(c.indices + c.offsets[row], c.length(row));
        V** const targets = target_storage.reserve(c.length(row));
        for (I k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
          const I first = b.offsets[a.indices[k]];
          const I count = b.length(a.indices[k]);
          for (I q = 0; q < count; ++q) {
            targets[q] = sums + positions.find(b.indices[first + q]) * size;
          }
          add(sides, a_blocks + k * a.shape.size(), b_blocks + first * b.shape.size(), targets,
              count);
        }
      }
    }
  });
}

#define SPARSA_INSTANTIATE(T, I) template void multiply_blocks(Backend, const BlockProduct<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
