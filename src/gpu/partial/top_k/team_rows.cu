// The k largest entries of rows of A * B that fit a small hash table, as on meshes. A team takes 32
// entries of one row of B at a time, which cannot hit a column twice, and then finds the best sums
// by a quickselect. A row that outgrows its table is handed on to a block.

#include "core/instantiate.hpp"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/partial/top_k/shortlist.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu::top_k {
namespace {

constexpr int most_teams = 4;

/// One team's sums in a hash table in shared memory.
template <class V>
class RowSums {
 public:
  static constexpr int bytes_per_slot = sizeof(V) + sizeof(Column);

  __device__ RowSums(std::byte* shared, int slots)
      : sums_(reinterpret_cast<V*>(shared)),
        cols_(reinterpret_cast<Column*>(sums_ + slots)),
        slots_(slots) {
#pragma unroll 4
    for (int slot = FullTeam::rank(); slot < slots; slot += lanes) cols_[slot] = no_column;
  }

  __device__ bool is_crowded() const { return count_ > slots_ - slots_ / 8; }

  /// No two lanes bring the same column. Does nothing once the table is crowded.
  __device__ void add(Column col, V term) {
    FullTeam::sync();
    bool is_new = false;
    if (col != no_column && !is_crowded()) {
      const Claim place = claim(cols_, slots_, col);
      is_new = place.is_new;
      sums_[place.slot] = is_new ? term : sums_[place.slot] + term;
    }
    count_ += __popc(FullTeam::ballot(is_new));
  }

  /// Takes the table's place.
  __device__ Shortlist<V> best(int k, PartOf<V> threshold) const {
    Shortlist<V> list(sums_, cols_, slots_);
    list.keep([=](auto place) { return place.score >= threshold; });
    list.keep_best(k);
    return list;
  }

 private:
  V* sums_;
  Column* cols_;
  int slots_;
  int count_ = 0;
};

/// An entry of A, and what is left of the row of B that it refers to.
template <class V>
struct alignas(16) Source {
  V weight;
  std::uint32_t first;
  std::uint32_t length;
};

/// Terms with the same columns as those before them, as the unknowns of a node give, are added in
/// registers.
template <class V>
struct Pending {
  Column col = no_column;
  V sum{};

  __device__ void take(Column next, V term, RowSums<V>& sums) {
    if (FullTeam::any(next != col)) {
      sums.add(col, sum);
      *this = {next, term};
    } else {
      sum += term;
    }
  }
};

/// Takes up to 32 entries from each of the sources, which are followed by empty ones.
template <class V, Index I>
__device__ void add_sources(const NativeCsr<V, I>& b, const Source<V>* sources, int count,
                            Pending<V>& pending, RowSums<V>& sums) {
  constexpr int ahead = 4;
  const std::uint32_t rank = FullTeam::rank();
#pragma unroll 1
  for (int s = 0; s < count && !sums.is_crowded(); s += ahead) {
    Column cols[ahead];
    V factors[ahead];
    V weights[ahead];
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      const Source<V> source = sources[s + i];
      const bool exists = rank < source.length;
      cols[i] = exists ? static_cast<Column>(b.indices[source.first + rank]) : no_column;
      factors[i] = exists ? b.values[source.first + rank] : V{};
      weights[i] = source.weight;
    }
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      if (s + i < count) pending.take(cols[i], weights[i] * factors[i], sums);
    }
  }
}

template <class V, Index I>
__device__ void add_row(const Job<V, I>& job, I row, Source<V>* sources, RowSums<V>& sums) {
  Pending<V> pending;
  const std::int64_t end = job.a.offsets[row + 1];
  for (std::int64_t batch = job.a.offsets[row]; batch < end; batch += lanes) {
    Source<V> own{};
    if (const std::int64_t entry = batch + FullTeam::rank(); entry < end) {
      const I* const range = job.b.offsets + job.a.indices[entry];
      own = {job.a.values[entry], static_cast<std::uint32_t>(range[0]),
             static_cast<std::uint32_t>(range[1] - range[0])};
    }
    while (const std::uint32_t unfinished = FullTeam::ballot(own.length > 0)) {
      if (sums.is_crowded()) return;
      const int before = votes_before(unfinished);
      FullTeam::sync();
      sources[own.length > 0 ? before : lanes - 1 - (FullTeam::rank() - before)] = own;
      FullTeam::sync();
      add_sources(job.b, sources, __popc(unfinished), pending, sums);
      own.first += lanes;
      own.length -= lesser<std::uint32_t>(own.length, lanes);
    }
  }
  sums.add(pending.col, pending.sum);
}

template <class V>
SPARSA_HOST_DEVICE constexpr int team_bytes(int slots) {
  return lanes * static_cast<int>(sizeof(Source<V>)) + slots * RowSums<V>::bytes_per_slot;
}

template <class V, Index I>
__global__ void __launch_bounds__(most_teams* lanes)
    team_kernel(Job<V, I> job, RowList<I> list, int slots, Overflow<I> overflow) {
  if (index_in_grid<FullTeam>() >= list.count) return;
  const I row = list.rows[index_in_grid<FullTeam>()];
  auto* const sources = reinterpret_cast<Source<V>*>(
      dynamic_shared_memory() + FullTeam::index_in_block() * team_bytes<V>(slots));
  while (slots > lanes && slots >= 4 * job.products[row]) slots /= 2;
  RowSums<V> sums(reinterpret_cast<std::byte*>(sources + lanes), slots);
  add_row(job, row, sources, sums);
  if (sums.is_crowded()) {
    if (FullTeam::rank() == 0) overflow.rows[atomicAdd(overflow.count, 1U)] = row;
    return;
  }
  const I at = job.offsets[row];
  sums.best(job.k, job.threshold)
      .write(job.indices + at, job.values + at, static_cast<int>(job.offsets[row + 1] - at));
}

}  // namespace

template <class V, Index I>
void sum_by_teams(Backend backend, const Job<V, I>& job, RowList<I> list, int slots,
                  Overflow<I> overflow) {
  const int bytes = team_bytes<V>(slots);
  const int teams = lesser(greater(32 * 1024 / bytes, 1), most_teams);
  launch(backend, team_kernel<V, I>,
         {ceil_div(list.count, teams), teams * lanes, static_cast<std::size_t>(teams * bytes)}, job,
         list, slots, overflow);
}

#define SPARSA_INSTANTIATE(T, I)                                                          \
  template void sum_by_teams(Backend, const Job<Native<Backend, T>, I>&, RowList<I>, int, \
                             Overflow<I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::top_k
