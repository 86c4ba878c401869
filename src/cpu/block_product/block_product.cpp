// Each row of C is summed in place. For each block of A, the targets of a row of B are looked up,
// and then a loop for the blocks' shape adds the products.

#include "cpu/block_product/block_product.hpp"

#include <algorithm>
#include <cstdint>

#include "core/instantiate.hpp"
#include "cpu/block_product/loops.hpp"
#include "cpu/primitives.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {
namespace {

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

/// Finds where the blocks of a row of B fall in a row of C.
template <Index I>
class Targets {
 public:
  /// A table of all columns is used where it is small beside the result.
  Targets(I cols, bool use_table) : position_of_(use_table ? cols : 0, Device::cpu()) {}

  void set_row(const I* cols, I count) {
    row_ = cols;
    length_ = count;
    targets_ = storage_.reserve(count);
    if (position_of_.empty()) return;
    for (I k = 0; k < count; ++k) position_of_.data()[cols[k]] = k;
  }

  const std::int64_t* find(const I* cols, I count) {
    if (position_of_.empty()) {
      for (I q = 0; q < count; ++q) targets_[q] = lower_bound(row_, I{0}, length_, cols[q]);
    } else {
      for (I q = 0; q < count; ++q) targets_[q] = position_of_.data()[cols[q]];
    }
    return targets_;
  }

 private:
  Buffer<I> position_of_;
  Scratch<std::int64_t> storage_;
  std::int64_t* targets_ = nullptr;
  const I* row_ = nullptr;
  I length_ = 0;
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
  const BlockSides sides{a.shape.rows, a.shape.cols, b.shape.cols};
  const std::int64_t size = sides.rows * sides.cols;
  const auto add = block_loop<V>(sides);

  constexpr std::int64_t values_per_task = 1 << 14;
  const std::int64_t task_weight = ceil_div(values_per_task, size);
  const std::int64_t tasks = ceil_div(std::int64_t{c.nnz} + c.rows, task_weight);
  const int threads = part_count(c.nnz * size);
  run_workers(tasks, threads, [&](TaskQueue& queue) {
    Targets<I> targets(c.cols, c.cols <= c.nnz * size / threads);
    while (const auto task = queue.next()) {
      const I last = first_row_from(c, (*task + 1) * task_weight);
      for (I row = first_row_from(c, *task * task_weight); row < last; ++row) {
        if (c.length(row) == 0) continue;
        V* const sums = native(backend, job.values) + c.offsets[row] * size;
        std::fill_n(sums, c.length(row) * size, V{0});
        targets.set_row(c.indices + c.offsets[row], c.length(row));
        for (I k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
          const I first = b.offsets[a.indices[k]];
          const I count = b.length(a.indices[k]);
          add(sides, a_blocks + k * a.shape.size(), b_blocks + first * b.shape.size(), count, sums,
              targets.find(b.indices + first, count));
        }
      }
    }
  });
}

#define SPARSA_INSTANTIATE(T, I) template void multiply_blocks(Backend, const BlockProduct<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
