// Top-k on the GPU. No row is counted: each gets a class by its products, and room for k entries.
// A thread, a team or a block then sums the row and writes only its best. A heavy row is split by
// columns among several blocks, and the best of their lists are selected afterwards.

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

enum class Worker : std::uint8_t { thread, team, block };

/// A row belongs to the first class whose limits it meets.
struct Class {
  Worker worker;
  std::int64_t most_cost;
  int size;  ///< The slots of a team's table, or the threads of a block.
  int parts = 1;
};

constexpr int class_count = 9;
constexpr int small_block = 128;
constexpr int large_block = 512;

struct Classes {
  Class of[class_count];
};

Classes classes_for(std::int64_t cols, int value_bytes) {
  const auto parts = [&](int most) {
    const std::int64_t windows = ceil_div(cols, large_block * table_bytes_per_thread / value_bytes);
    return static_cast<int>(lesser<std::int64_t>(windows, most));
  };
  return {{{Worker::thread, most_merged_products, 1},
           {Worker::team, 1 << 15, 256},
           {Worker::team, 1 << 15, 512},
           {Worker::team, 1 << 15, 1024},
           {Worker::team, 1 << 15, 2048},
           {Worker::block, 1 << 14, small_block},
           {Worker::block, 1 << 16, large_block},
           {Worker::block, 1 << 19, large_block, parts(8)},
           {Worker::block, std::numeric_limits<std::int64_t>::max(), large_block, parts(32)}}};
}

/// Where the rows of B are about as long as A's, as on a mesh, many products share a column.
__device__ std::int64_t likely_entries(std::int64_t length, std::int64_t products) {
  if (products <= 640 || products / length > 2 * length) return products;
  return greater<std::int64_t>(static_cast<std::int64_t>(6 * sqrtf(static_cast<float>(products))),
                               320);
}

__device__ int class_of(const Classes& classes, std::int64_t length, std::int64_t products,
                        std::int64_t cols) {
  // An entry of A costs a long row about as much as a few dozen products.
  const std::int64_t cost = products + (length > 32 ? 32 * length : 0);
  const std::int64_t entries = lesser(likely_entries(length, products), cols);
  int first = class_count - 1;
#pragma unroll
  for (int c = class_count - 2; c >= 0; --c) {
    const Class& limits = classes.of[c];
    const bool fits = limits.worker == Worker::thread ? length <= most_merged_entries
                      : limits.worker == Worker::team ? 10 * entries <= 7 * limits.size
                                                      : true;
    if (fits && cost <= limits.most_cost) first = c;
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
                            ? class_of(classes, a.length(static_cast<I>(row)), own_products, cols)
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
  std::int64_t team_rows = 0;
  for (int c = 0; c < class_count; ++c) {
    listed += totals.rows[c];
    if (classes.of[c].worker == Worker::team) team_rows += totals.rows[c];
  }
  Totals* const on_gpu = survey.totals.data();
  Buffer<I> handed_on(team_rows, backend.device);
  {
    Fork fork(backend.device);
    for (int c = class_count - 1; c >= 0; --c) {
      if (totals.rows[c] == 0) continue;
      listed -= totals.rows[c];
      const RowList<I> list{survey.rows.data() + listed, totals.rows[c]};
      const auto [worker, most_cost, size, parts] = classes.of[c];
      const Backend branch{fork.branch()};
      if (worker == Worker::thread) {
        merge_rows(branch, job, list);
      } else if (worker == Worker::team) {
        sum_by_teams(branch, job, list, size, {handed_on.data(), &on_gpu->overflowed});
      } else {
        sum_by_blocks(branch, job, list.rows, on_gpu->rows + c, list.count * parts, size, parts);
      }
      if (parts > 1)
        vacate_all_but_best<T, I>(branch, job.offsets, list, job.k, job.threshold, values);
    }
  }
  const int resident_blocks = 8 * properties(backend.device.id()).multiprocessors;
  sum_by_blocks(backend, job, handed_on.data(), &on_gpu->overflowed,
                lesser(team_rows, resident_blocks), small_block, 1);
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
  const Classes classes = classes_for(b.cols(), sizeof(T));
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
