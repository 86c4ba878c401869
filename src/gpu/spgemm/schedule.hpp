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
  std::int64_t piece_count = 0;
  std::int64_t piece_products = 0;
  bool has_merged_rows = false;
  SortedRows<I> sorted_rows{};
  std::vector<Launch<I>> launches;  ///< Of pieces and masked rows, the largest first.
  std::vector<I> spilled_rows;      ///< Ascending, on the host.

  // These point into the storage below.
  Route* routes = nullptr;
  std::uint32_t* places = nullptr;
  Masks<I> masks{};
  Piece<I>* pieces = nullptr;
  PiecePlaces piece_places{};

  Arena survey_storage;
  Arena mask_storage;
  Arena piece_storage;
  Arena place_storage;
  Buffer<std::uint32_t> sort_orders;
  Buffer<I> count_lists;
  Buffer<I> fill_lists;

  std::size_t bytes() const {
    return survey_storage.bytes() + mask_storage.bytes() + piece_storage.bytes() +
           place_storage.bytes() + sort_orders.bytes() + count_lists.bytes() + fill_lists.bytes();
  }
};

/// Counts all rows, and has `count_spilled(rows)` set the lengths of the spilled ones. Waits for
/// the device once if all rows are merged, and otherwise two or three times, besides what spilling
/// takes.
template <Index I>
Schedule<I> make_schedule(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes,
                          Lengths<I> lengths,
                          const std::function<void(const std::vector<I>&)>& count_spilled);

/// Makes the schedule remember where products go, for a plan, unless that takes more memory than
/// C's entries do. The next fill must be one that writes the indices.
template <Index I>
void keep_order(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes,
                Schedule<I>& schedule);

/// Fills all rows but the spilled ones. Neither allocates nor waits.
template <class V, Index I>
void fill_rows(Backend backend, const Schedule<I>& schedule, const Filling<V, I>& job);

}  // namespace sparsa::gpu::product
