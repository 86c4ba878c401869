// The k largest entries of rows of A * B that fit a small hash table, as on meshes. A team takes 32
// entries of one row of B at a time, which cannot hit a column twice, and then finds the best sums
// by a quickselect. A row that outgrows its table is handed on to a block.

#include "core/instantiate.hpp"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/bits.cuh"

namespace sparsa::gpu::top_k {
namespace {

using Column = std::uint32_t;

constexpr int lanes = FullTeam::size();
constexpr int most_teams = 4;
constexpr Column no_column = UINT32_MAX;

/// How many of the lower ranks have their bit set.
__device__ int votes_before(std::uint32_t votes) {
  return __popc(votes & product::bits_below(FullTeam::rank()));
}

/// One team's sums in shared memory: a hash table while they are added, and then a list.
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
    Column found = col;
    if (col != no_column && !is_crowded()) {
      std::uint32_t slot = __umulhi(col * product::golden_ratio, slots_);
      for (int stride = 1;; slot = (slot + stride++) & (slots_ - 1)) {
        found = atomicCAS(cols_ + slot, no_column, col);
        if (found == no_column || found == col) break;
      }
      sums_[slot] = found == col ? sums_[slot] + term : term;
    }
    count_ += __popc(FullTeam::ballot(found != col));
  }

  __device__ void keep_best(int k, PartOf<V> threshold) {
    count_ = slots_;
    keep([=](Place place) { return place.score >= threshold; });
    // The first `settled` are among the best, and `lowest` is the worst of those.
    Place lowest{};
    for (int settled = 0; settled < k && count_ > k;) {
      const Place pivot = place_of(settled);
      if (settled > 0 && pivot.beats(lowest)) {
        ++settled;
      } else if (const int better = count_better(pivot); better < k - 1) {
        lowest = pivot;
        ++settled;
      } else {
        keep([=](Place place) { return better < k ? !pivot.beats(place) : place.beats(pivot); });
      }
    }
    count_ = lesser(count_, k);
  }

  /// Writes the list in the order of its columns, and leaves the rest of `room` vacant.
  template <Index I>
  __device__ void write(I* indices, V* values, int room) const {
    for (int i = FullTeam::rank(); i < room; i += lanes) {
      if (i >= count_) {
        values[i] = vacant<V>();
        continue;
      }
      const Column col = cols_[i];
      int at = 0;
      for (int j = 0; j < count_; ++j) at += cols_[j] < col;
      indices[at] = static_cast<I>(col);
      values[at] = sums_[i];
    }
  }

 private:
  using Place = Standing<PartOf<V>, Column>;

  __device__ Place place_of(int i) const { return {score_of(sums_[i]), cols_[i]}; }

  __device__ int count_better(Place pivot) const {
    std::uint32_t better = 0;
#pragma unroll 1
    for (int i = FullTeam::rank(); i < count_; i += lanes) better += place_of(i).beats(pivot);
    return static_cast<int>(FullTeam::reduce(better, Plus{}));
  }

  /// Closes the list up, in order, around the entries that stay.
  template <class Stays>
  __device__ void keep(Stays stays) {
    int kept = 0;
    FullTeam::sync();
#pragma unroll 1
    for (int first = 0; first < count_; first += lanes) {
      const int i = first + FullTeam::rank();
      const Column col = i < count_ ? cols_[i] : no_column;
      const V sum = col != no_column ? sums_[i] : V{};
      const bool is_kept = col != no_column && stays(Place{score_of(sum), col});
      const std::uint32_t votes = FullTeam::ballot(is_kept);
      FullTeam::sync();
      if (is_kept) {
        cols_[kept + votes_before(votes)] = col;
        sums_[kept + votes_before(votes)] = sum;
      }
      kept += __popc(votes);
    }
    count_ = kept;
    FullTeam::sync();
  }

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
  sums.keep_best(job.k, job.threshold);
  const I at = job.offsets[row];
  sums.write(job.indices + at, job.values + at, static_cast<int>(job.offsets[row + 1] - at));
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
