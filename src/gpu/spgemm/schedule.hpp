// The pattern half of a product: how long each row of C is, and which launch will fill it.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <sparsa/buffer.hpp>

#include "core/arena.hpp"
#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

template <Index I>
struct Launch {
  Route route;
  Tasks<I> tasks;
};

/// Holds for any values of the given size, so a plan keeps it.
template <Index I>
struct Schedule {
  std::int64_t entries = 0;
  bool has_merged_rows = false;
  SortedRows<I> sorted_rows{};
  std::vector<Launch<I>> launches;  ///< Of pieces and masked rows, the largest first.
  std::vector<I> spilled_rows;      ///< Ascending, on the host.

  // These point into the storage below.
  Route* routes = nullptr;
  std::uint32_t* places = nullptr;
  Masks<I> masks{};
  Piece<I>* pieces = nullptr;

  Arena survey_storage;
  Arena mask_storage;
  Arena piece_storage;
  Buffer<I> count_lists;
  Buffer<I> fill_lists;

  std::size_t bytes() const {
    return survey_storage.bytes() + mask_storage.bytes() + piece_storage.bytes() +
           count_lists.bytes() + fill_lists.bytes();
  }
};

/// Counts all rows, and has `count_spilled(rows)` set the lengths of the spilled ones. Waits for
/// the device once if all rows are merged, and otherwise two or three times, besides what spilling
/// takes.
template <Index I>
Schedule<I> make_schedule(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes,
                          Lengths<I> lengths,
                          const std::function<void(const std::vector<I>&)>& count_spilled);

/// Fills all rows but the spilled ones. Neither allocates nor waits.
template <class V, Index I>
void fill_rows(Backend backend, const Schedule<I>& schedule, const Filling<V, I>& job);

}  // namespace sparsa::gpu::product
