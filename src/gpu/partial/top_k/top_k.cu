// Top-k on the GPU. No row is counted: each gets a class by its products, and room for k entries.
// A thread, a team or a block then sums the row and writes only its best. A heavy row is split by
// columns into parts, and the best of their lists are selected afterwards.

#include <algorithm>
#include <limits>

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"
#include "portable/partial.hpp"

namespace sparsa::gpu {
namespace top_k {
namespace {

enum class Method : std::uint8_t { merge, hash, sweep, block };

/// A row belongs to the first class whose limits it meets.
struct Class {
  Method method;
  std::int64_t most_cost;
  int size;  ///< The slots of a table, the most entries of A in a sweep, or the threads of a block.
  int parts = 1;
};

constexpr int class_count = 12;
constexpr int small_block = 128;
constexpr int large_block = 512;

struct Classes {
  Class of[class_count];
  int window_columns;
};

/// The larger the product, the longer one row may take without holding it up.
template <Value T, Index I>
Classes classes_for(CsrView<const T, I> a, std::int64_t cols, int k) {
  const auto parts = [&](int most, int bytes) {
    return static_cast<int>(lesser<std::int64_t>(ceil_div(cols, bytes / sizeof(T)), most));
  };
  const int table_bytes = large_block * table_bytes_per_thread;
  const std::int64_t of_team = std::clamp<std::int64_t>(a.nnz() / 16, 1 << 12, 1 << 24);
  const std::int64_t of_block = greater<std::int64_t>(a.nnz() / 4, 1 << 16);
  return {{{Method::merge, k > most_merged_kept ? most_merged_kept : most_merged_products, 1},
           {Method::hash, 1 << 15, 256},
           {Method::hash, 1 << 15, 512},
           {Method::hash, 1 << 15, 1024},
           {Method::sweep, of_team, 32},
           {Method::sweep, 8 * of_team, 32, parts(8, window_bytes)},
           {Method::sweep, of_team, 160},
           {Method::sweep, of_team, 512},
           {Method::block, 1 << 14, small_block},
           {Method::block, of_block, large_block},
           {Method::block, 8 * of_block, large_block, parts(8, table_bytes)},
           {Method::block, std::numeric_limits<std::int64_t>::max(), large_block,
            parts(32, table_bytes)}},
          static_cast<int>(window_bytes / sizeof(T))};
}

/// Whether the row's first row of B lies beside the next row's, so that threads share their loads.
template <Index I>
__device__ bool runs_beside_next(Pattern<I> a, I row) {
  const I next = a.offsets[row + 1];
  const I step = next < a.nnz ? a.indices[next] - a.indices[a.offsets[row]] : 0;
  return step >= 0 && step <= 2;
}

template <Index I>
__device__ int class_of(const Classes& classes, Pattern<I> a, I row, std::int64_t products,
                        I cols) {
  const std::int64_t length = a.length(row);
  // An entry of A costs a long row about as much as a few dozen products.
  const std::int64_t cost = products + (length > 32 ? 32 * length : 0);
  const float of_b_row = static_cast<float>(products) / static_cast<float>(length);
  // Where the rows of B are about as long as A's, as on a mesh, many products share a column.
  const bool like_mesh = products > 640 && of_b_row < 2 * static_cast<float>(length) &&
                         of_b_row > 0.5F * static_cast<float>(length);
  const float likely_entries = like_mesh ? greater(6 * of_b_row, 320)
                                         : static_cast<float>(lesser<std::int64_t>(products, cols));
  const bool fills_windows =
      of_b_row * static_cast<float>(classes.window_columns) > 4 * static_cast<float>(cols);

  const bool merges = length <= most_merged_entries && (products <= 32 || runs_beside_next(a, row));
  int first = class_count - 1;
#pragma unroll
  for (int c = class_count - 2; c >= 0; --c) {
    const auto [method, most_cost, size, parts] = classes.of[c];
    bool fits = cost <= most_cost;
    if (method == Method::merge) fits &= merges;
    if (method == Method::hash)
      fits &= likely_entries <= 0.7F * static_cast<float>(size) && (size <= 512 || like_mesh);
    if (method == Method::sweep)
      fits &= length <= size && (length <= 32 || like_mesh || fills_windows);
    if (fits) first = c;
  }
  return first;
}

struct Totals {
  unsigned rows[class_count];
  unsigned overflowed;
  unsigned long long room;
};

/// A row's class, and its place among the rows of that class.
struct Ticket {
  std::uint32_t of_class : 4;  ///< `class_count` for a row without products.
  std::uint32_t place : 28;
};

template <Index I>
__global__ void __launch_bounds__(loop_threads)
    classify_kernel(Pattern<I> a, I cols, const std::int64_t* products, Classes classes, int k,
                    Ticket* tickets, I* rooms, Totals* totals) {
  __shared__ unsigned places[class_count];
  const std::int64_t row = thread_in_grid();
  const std::int64_t own_products = row < a.rows ? products[row] : 0;
  const int own_class = own_products > 0
                            ? class_of(classes, a, static_cast<I>(row), own_products, cols)
                            : class_count;
  std::uint32_t room = 0;
#pragma unroll
  for (int c = 0; c < class_count; ++c) {
    if (c == own_class) room = classes.of[c].parts * lesser<std::int64_t>(own_products, k);
  }
  if (row <= a.rows) rooms[row] = static_cast<I>(room);

  if (Block::rank() < class_count) places[Block::rank()] = 0;
  const std::uint32_t room_of_block = Block::reduce(room, Plus{});
  if (Block::rank() == 0) atomicAdd(&totals->room, static_cast<unsigned long long>(room_of_block));
  const unsigned in_block = own_products > 0 ? atomicAdd(places + own_class, 1U) : 0;
  Block::sync();
  if (const int c = Block::rank(); c < class_count && places[c] > 0) {
    places[c] = atomicAdd(totals->rows + c, places[c]);
  }
  Block::sync();
  if (row < a.rows) {
    tickets[row] = {static_cast<std::uint32_t>(own_class),
                    own_products > 0 ? places[own_class] + in_block : 0};
  }
}

/// The rows with products, class by class, and the room that each needs.
template <Index I>
struct Survey {
  Buffer<std::int64_t> products;
  Buffer<I> rows;
  Buffer<I> rooms;
  Buffer<Totals> totals;
};

template <Index I>
Survey<I> survey_rows(Backend backend, Pattern<I> a, Pattern<I> b, const Classes& classes, int k) {
  const Device device = backend.device;
  Survey<I> survey{portable::row_products(backend, a, b),
                   {a.rows, device},
                   {a.rows + 1, device},
                   Buffer<Totals>::zeros(1, device)};
  Buffer<Ticket> tickets(a.rows, device);
  launch(backend, classify_kernel<I>, {ceil_div(a.rows + 1, loop_threads), loop_threads}, a, b.cols,
         survey.products.data(), classes, k, tickets.data(), survey.rooms.data(),
         survey.totals.data());
  const Ticket* const ticket_of = tickets.data();
  const Totals* const totals = survey.totals.data();
  I* const rows = survey.rows.data();
  for_each(backend, a.rows, [=] __device__(std::int64_t row) {
    const Ticket ticket = ticket_of[row];
    if (ticket.of_class == class_count) return;
    unsigned place = ticket.place;
    for (unsigned c = 0; c < ticket.of_class; ++c) place += totals->rows[c];
    rows[place] = static_cast<I>(row);
  });
  return survey;
}

/// Runs the classes side by side, the heaviest first, and then the rows that teams have handed on.
template <Value T, Index I>
void fill_rooms(Backend backend, const Job<Native<Backend, T>, I>& job, const Classes& classes,
                Survey<I> survey, const Totals& totals, T* values) {
  std::int64_t listed = 0;
  std::int64_t may_overflow = 0;
  for (int c = 0; c < class_count; ++c) {
    listed += totals.rows[c];
    // The smallest tables get only rows that surely fit.
    if (classes.of[c].method == Method::hash && classes.of[c].size > 256) {
      may_overflow += totals.rows[c];
    }
  }
  Totals* const on_gpu = survey.totals.data();
  Buffer<I> handed_on(may_overflow, backend.device);
  {
    Fork fork(backend.device);
    for (int c = class_count - 1; c >= 0; --c) {
      if (totals.rows[c] == 0) continue;
      listed -= totals.rows[c];
      const RowList<I> list{survey.rows.data() + listed, totals.rows[c]};
      const auto [method, most_cost, size, parts] = classes.of[c];
      const Backend branch{fork.branch()};
      if (method == Method::merge) {
        merge_rows(branch, job, list);
      } else if (method == Method::hash) {
        sum_by_teams(branch, job, list, size, {handed_on.data(), &on_gpu->overflowed});
      } else if (method == Method::sweep) {
        sweep_rows(branch, job, list, size, parts);
      } else {
        sum_by_blocks(branch, job, list.rows, on_gpu->rows + c, list.count * parts, size, parts);
      }
      if (parts > 1)
        vacate_all_but_best<T, I>(branch, job.offsets, list, job.k, job.threshold, values);
    }
  }
  const int resident_blocks = 8 * properties(backend.device.id()).multiprocessors;
  sum_by_blocks(backend, job, handed_on.data(), &on_gpu->overflowed,
                lesser(may_overflow, resident_blocks), small_block, 1);
}

}  // namespace
}  // namespace top_k

template <Value T, Index I>
std::optional<Csr<T, I>> top_k_by_rows(Backend backend, CsrView<const T, I> a,
                                       CsrView<const T, I> b, I k, Real<T> threshold) {
  using namespace top_k;
  constexpr std::int64_t most_rows = 1 << 26;  // Times 32 parts, they still fit a grid.
  if (k > most_kept || a.rows() >= most_rows || greater(b.nnz(), b.cols()) > most_walked_entries) {
    return {};
  }
  const Classes classes = classes_for(a, b.cols(), static_cast<int>(k));
  Survey<I> survey = survey_rows(backend, pattern(a), pattern(b), classes, static_cast<int>(k));
  const Totals totals = fetch(survey.totals.data(), backend.device);
  const auto room = static_cast<std::int64_t>(totals.room);
  if (room > std::numeric_limits<I>::max()) return {};
  exclusive_scan(backend, survey.rooms.data(), survey.rooms.size());

  CsrArrays<T, I> c(std::move(survey.rooms), b.cols(), room);
  const Job<Native<Backend, T>, I> job{native(backend, a),
                                       native(backend, b),
                                       survey.products.data(),
                                       static_cast<int>(k),
                                       threshold,
                                       c.offsets.data(),
                                       c.indices.data(),
                                       native(backend, c.values.data())};
  fill_rooms(backend, job, classes, std::move(survey), totals, c.values.data());
  if (auto fewer = portable::drop_vacancies(backend, c.pattern(), c.values.data())) return fewer;
  return c.finish();
}

#define SPARSA_INSTANTIATE(T, I)                                                \
  template std::optional<Csr<T, I>> top_k_by_rows(Backend, CsrView<const T, I>, \
                                                  CsrView<const T, I>, I, Real<T>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
