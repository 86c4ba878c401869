// Steps for code that spreads a matrix over several devices, as sparsa::mpi does. They work on bare
// arrays, on the stream of the device that they are given, and trust their arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include <sparsa/buffer.hpp>
#include <sparsa/dense_view.hpp>

namespace sparsa::part_steps {

/// The indices from `first` up to, and without, `last`.
struct Window {
  std::int64_t first = 0;
  std::int64_t last = 0;

  SPARSA_HOST_DEVICE std::int64_t size() const { return last - first; }
  SPARSA_HOST_DEVICE bool contains(std::int64_t i) const { return first <= i && i < last; }
  /// The place of `i` among the indices outside the window.
  SPARSA_HOST_DEVICE std::int64_t among_others(std::int64_t i) const {
    return i < first ? i : i - size();
  }
  friend bool operator==(Window, Window) = default;
};

/// Some entries of a CSR matrix in its order, and where each is stored.
template <Index I>
struct Entries {
  Buffer<I> rows;
  Buffer<I> cols;
  Buffer<I> positions;
};

/// The entries whose columns lie outside `window`. The others are not read.
template <Index I>
Entries<I> entries_outside(Window window, std::int64_t rows, const I* offsets, const I* indices,
                           Device device);

/// Adds `shift` to the indices inside `window`, and looks the others up in `others`.
template <Index I>
void renumber(const I* from, std::int64_t count, Window window, std::int64_t shift, const I* others,
              I* to, Device device);

/// `to[k] = from[positions[k]]`.
template <Index I>
void gather(const I* from, const Buffer<I>& positions, I* to);

/// Row k of `to` becomes row `rows[k]` of `from`.
template <Value T, Index I>
void gather_rows(DenseView<const T> from, const I* rows, DenseView<T> to);

/// Row k of `from` is added to row `rows[k]` of `to`. No row is named twice.
template <Value T, Index I>
void add_to_rows(DenseView<const T> from, const I* rows, DenseView<T> to);

/// Memory that a library can open to other processes. CUDA's interprocess handles refuse a
/// Buffer's, which comes from a stream-ordered pool. On a GPU this is slow to get and to free.
std::shared_ptr<std::byte> exportable_bytes(std::int64_t count, Device device);

/// Runs `work` with that GPU current, for libraries that are handed its memory.
void with_current(Device device, const std::function<void()>& work);

}  // namespace sparsa::part_steps
