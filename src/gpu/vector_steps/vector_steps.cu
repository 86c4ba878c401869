// Each pass is one launch. As many blocks as the GPU holds at once share out the tiles of rows, and
// each thread starts all the loads of a tile before it uses any. The block that finishes last adds
// up the inner products of all, in a fixed order.

#include "gpu/vector_steps/vector_steps.hpp"

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {
namespace {

using vector_steps::Totals;
using vector_steps::Wide;

constexpr int threads = 256;
constexpr int teams = threads / max_team_size;
constexpr int blocks_on_a_multiprocessor = 3;  // With four, projections spill registers.
constexpr int sums_in_a_block = 4;

template <class V>
constexpr int rows_per_thread = sizeof(V) > 8 ? 2 : 4;

/// A block's place among those that share the rows.
struct Part {
  int index;
  int count;
};

/// As few parts, of `blocks` each, as take the tiles in the fewest rounds.
template <class V>
int part_count(Backend backend, std::int64_t rows, Totals totals, int blocks = 1) {
  const int resident = blocks_on_a_multiprocessor * properties(backend.device.id()).multiprocessors;
  const std::int64_t tiles = greater(ceil_div(rows, threads * rows_per_thread<V>), 1);
  const int most = lesser(greater(resident / blocks, 1), totals.most_parts);
  return static_cast<int>(ceil_div(tiles, ceil_div(tiles, most)));
}

/// One thread's elements of one vector in a tile. Those past the end are zero.
template <class V>
struct Elements {
  V values[rows_per_thread<V>] = {};

  __device__ void add(V factor, const Elements& x) {
#pragma unroll
    for (int k = 0; k < rows_per_thread<V>; ++k) values[k] += factor * x.values[k];
  }

  __device__ Wide<V> dot(const Elements& y) const {
    Wide<V> sum = 0;
#pragma unroll
    for (int k = 0; k < rows_per_thread<V>; ++k)
      sum += vector_steps::wide_product(values[k], y.values[k]);
    return sum;
  }
};

template <class V>
struct Tile {
  std::int64_t first;  ///< Of this thread's rows.
  std::int64_t rows;

  template <class T>
  __device__ Elements<V> load(const T* data, std::int64_t stride, bool wanted = true) const {
    Elements<V> x;
#pragma unroll
    for (int k = 0; k < rows_per_thread<V>; ++k) {
      const std::int64_t row = first + std::int64_t{k} * threads;
      if (wanted && row < rows) x.values[k] = reinterpret_cast<const V*>(data)[row * stride];
    }
    return x;
  }

  __device__ Elements<V> load_column(Strided<const V> basis, std::int64_t col,
                                     std::int64_t cols) const {
    return load(basis.data + col * basis.col_stride, 1, col < cols);
  }

  template <class T>
  __device__ void store(T* data, std::int64_t stride, const Elements<V>& y) const {
#pragma unroll
    for (int k = 0; k < rows_per_thread<V>; ++k) {
      const std::int64_t row = first + std::int64_t{k} * threads;
      if (row < rows) reinterpret_cast<V*>(data)[row * stride] = y.values[k];
    }
  }
};

template <class V, class Body>
__device__ void for_each_tile(Part part, std::int64_t rows, Body body) {
  constexpr std::int64_t tile_rows = std::int64_t{threads} * rows_per_thread<V>;
  for (std::int64_t first = part.index * tile_rows + Block::rank(); first < rows;
       first += part.count * tile_rows) {
    body(Tile<V>{first, rows});
  }
}

/// Adds the first `count` sums of every thread in every part, as the products from `first` on.
template <class W>
__device__ void add_up(const W (&sums)[sums_in_a_block], int first, int count, Part part,
                       Totals totals) {
  __shared__ W of_team[sums_in_a_block][teams];
  const int team = FullTeam::index_in_block();
#pragma unroll
  for (int p = 0; p < sums_in_a_block; ++p) {
    if (p >= count) break;
    const W sum = FullTeam::reduce(sums[p], Plus{});
    if (FullTeam::rank() == 0) of_team[p][team] = sum;
  }
  Block::sync();
  Complex<double>* const partial = totals.partial + std::int64_t{first} * part.count;
  bool is_last = false;
  if (Block::rank() == 0) {
    for (int p = 0; p < count; ++p) {
      W sum = 0;
      for (const W of_one : of_team[p]) sum += of_one;
      partial[p * part.count + part.index] = sum;
    }
    if (totals.results != nullptr) {
      __threadfence();
      is_last = atomicAdd(&totals.arrivals[first], 1U) + 1 == static_cast<unsigned>(part.count);
      if (is_last) __threadfence();
    }
  }
  if (!Block::any(is_last) || team >= count) return;

  W sum = 0;
#pragma unroll 8
  for (int i = FullTeam::rank(); i < part.count; i += FullTeam::size()) {
    sum += vector_steps::narrowed<W>(partial[team * part.count + i]);
  }
  sum = FullTeam::reduce(sum, Plus{});
  if (FullTeam::rank() == 0) reinterpret_cast<Complex<double>*>(totals.results)[first + team] = sum;
  if (Block::rank() == 0) totals.arrivals[first] = 0;
}

__device__ Part own_part() { return {static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)}; }

template <Value T>
__global__ void __launch_bounds__(threads, blocks_on_a_multiprocessor)
    step_kernel(const vector_steps::PlainStep<T> step, Totals totals) {
  using V = Native<Backend, T>;
  constexpr int most_terms = vector_steps::Step<T>::most_terms;
  constexpr int coefficient_count = std::extent_v<decltype(step.coefficients)>;
  static_assert(vector_steps::Step<T>::most_products == sums_in_a_block);

  __shared__ V coefficients[coefficient_count];
  bool forbids = false;
  if (const int k = Block::rank(); k < coefficient_count) {
    const Complex<double> value = vector_steps::value_of(step.coefficients[k]);
    forbids = !vector_steps::allows<T>(step, k, value);
    coefficients[k] = vector_steps::narrowed<V>(value);
  }
  const std::int64_t rows = Block::any(forbids) ? 0 : step.size;

  Wide<V> sums[sums_in_a_block] = {};
  for_each_tile<V>(own_part(), rows, [&](Tile<V> tile) {
    for (int k = 0; k < step.assignment_count; ++k) {
      const auto& assignment = step.assignments[k];
      Elements<V> x[most_terms];
#pragma unroll
      for (int t = 0; t < most_terms; ++t) {
        const auto term = assignment.terms[t];
        x[t] = tile.load(term.data, term.stride, t < assignment.term_count);
      }
      Elements<V> y;
#pragma unroll
      for (int t = 0; t < most_terms; ++t) y.add(coefficients[k * most_terms + t], x[t]);
      tile.store(assignment.data, assignment.stride, y);
    }
#pragma unroll
    for (int p = 0; p < sums_in_a_block; ++p) {
      if (p >= step.product_count) break;
      const auto x = step.products[p][0];
      const auto y = step.products[p][1];
      sums[p] += tile.load(x.data, x.stride).dot(tile.load(y.data, y.stride));
    }
  });
  if (step.product_count > 0) add_up(sums, 0, step.product_count, own_part(), totals);
}

/// A block takes a few columns. Those that share rows start together, and find x in the cache.
template <class V>
__global__ void __launch_bounds__(threads, blocks_on_a_multiprocessor)
    project_kernel(vector_steps::Projection<V> job, Totals totals) {
  const int groups = ceil_div(job.cols, sums_in_a_block);
  const Part part{own_part().index / groups, own_part().count / groups};
  const int first = own_part().index % groups * sums_in_a_block;
  Wide<V> sums[sums_in_a_block] = {};
  for_each_tile<V>(part, job.rows, [&](Tile<V> tile) {
    const Elements<V> x = tile.load(job.x.data, job.x.row_stride);
    Elements<V> columns[sums_in_a_block];
#pragma unroll
    for (int j = 0; j < sums_in_a_block; ++j)
      columns[j] = tile.load_column(job.basis, first + j, job.cols);
#pragma unroll
    for (int j = 0; j < sums_in_a_block; ++j) sums[j] += columns[j].dot(x);
  });
  add_up(sums, first, lesser(job.cols - first, sums_in_a_block), part, totals);
}

template <class V>
__global__ void __launch_bounds__(threads, blocks_on_a_multiprocessor)
    combine_kernel(vector_steps::Combination<V> job, Totals totals) {
  constexpr int at_once = 4;
  const auto* const weights = reinterpret_cast<const Complex<double>*>(job.weights);
  Wide<V> sums[sums_in_a_block] = {};
  for_each_tile<V>(own_part(), job.rows, [&](Tile<V> tile) {
    Elements<V> y;
    y.add(vector_steps::narrowed<V>(job.beta),
          tile.load(job.y.data, job.y.row_stride, job.beta != 0));
    for (std::int64_t first = 0; first < job.cols; first += at_once) {
      Elements<V> columns[at_once];
#pragma unroll
      for (int j = 0; j < at_once; ++j)
        columns[j] = tile.load_column(job.basis, first + j, job.cols);
#pragma unroll
      for (int j = 0; j < at_once; ++j) {
        const Complex<double> weight = first + j < job.cols ? weights[first + j] : 0;
        y.add(vector_steps::narrowed<V>(job.alpha * weight), columns[j]);
      }
    }
    tile.store(job.y.data, job.y.row_stride, y);
    sums[0] += y.dot(y);
  });
  if (totals.results != nullptr) add_up(sums, 0, 1, own_part(), totals);
}

}  // namespace

template <Value T>
int run_step(Backend backend, const vector_steps::Step<T>& step, Totals totals) {
  const int parts = part_count<Native<Backend, T>>(backend, step.plain().size, totals);
  launch(backend, step_kernel<T>, {parts, threads}, step.plain(), totals);
  return parts;
}

template <class V>
void project_on(Backend backend, vector_steps::Projection<V> job, Totals totals) {
  const int groups = ceil_div(job.cols, sums_in_a_block);
  const std::int64_t parts = part_count<V>(backend, job.rows, totals, groups);
  launch(backend, project_kernel<V>, {parts * groups, threads}, job, totals);
}

template <class V>
void add_columns(Backend backend, vector_steps::Combination<V> job, Totals totals) {
  launch(backend, combine_kernel<V>, {part_count<V>(backend, job.rows, totals), threads}, job,
         totals);
}

#define SPARSA_INSTANTIATE(T)                                                              \
  template int run_step(Backend, const vector_steps::Step<T>&, Totals);                    \
  template void project_on(Backend, vector_steps::Projection<Native<Backend, T>>, Totals); \
  template void add_columns(Backend, vector_steps::Combination<Native<Backend, T>>, Totals);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
