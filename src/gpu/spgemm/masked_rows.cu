// Rows with many products whose columns fall into few words, as on meshes. The table of words gives
// each column its place in the row, so sums are kept in their final order and nothing is sorted.
// The team takes one row of B at a time, which cannot hit a place twice: there are no atomics on
// values.
//
// Up to three rows of A with one pattern share all of that, and up to three rows of B with one
// pattern are taken at once. With three unknowns a node, one look-up serves nine products.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/mask_layout.cuh"

namespace sparsa::gpu::product {
namespace {

template <class V, Index I>
struct MaskFilling : Filling<V, I> {
  Tasks<I> rows;
  WordRows b_words;
  const Group* groups;
};

/// One team's work on one group. `Rows` is 1, or the most rows of a group.
template <class AnyTeam, int Rows, class V, Index I>
class GroupProduct {
 public:
  __device__ GroupProduct(const MaskFilling<V, I>& job, I row, std::byte* shared)
      : job_(job),
        row_(row),
        group_(job.groups[row]),
        target_(job.offsets[row]),
        length_(static_cast<int>(job.offsets[row + 1] - target_)),
        layout_(group_, length_, sizeof(V)),
        shared_(shared),
        table_(shared + layout_.table_at, layout_.slot_bits) {}

  __device__ void run() const {
    table_.clear<AnyTeam>();
    if (job_.has_pattern) {
      read_pattern();
    } else {
      find_pattern();
    }
    AnyTeam::sync();
    for (int j = AnyTeam::rank(); j < rows() * length_; j += AnyTeam::size()) sums()[j] = V{};
    add_products();
    for (int j = AnyTeam::rank(); j < rows() * length_; j += AnyTeam::size())
      job_.values[target_ + j] = sums()[j];
  }

 private:
  using Entry = StagedEntry<Rows, V, I>;
  static_assert(sizeof(Entry) == mask_staging_bytes(1, Rows > 1, sizeof(V), sizeof(I)));

  /// One thread's share of a run of B's rows.
  struct Step {
    int entry;
    int run;  ///< Zero if the thread has no share.
    bool ends_run;
    std::uint32_t column;
    V factor[Rows];
  };
  static constexpr int steps_in_flight = Rows > 1 ? 2 : 4;

  __device__ int rows() const { return Rows > 1 ? group_.rows : 1; }
  __device__ V* sums() const { return reinterpret_cast<V*>(shared_); }
  __device__ std::byte* staging() const { return shared_ + layout_.staging_at; }

  /// Fills the table from C's own indices.
  __device__ void read_pattern() const {
    AnyTeam::sync();
    const I* const columns = job_.indices + target_;
    for (int j = AnyTeam::rank(); j - FullTeam::rank() < length_; j += AnyTeam::size()) {
      const PackedWord packed = pack_lanes(j < length_ ? word_of(columns[j]) : no_word());
      if (packed.word.mask == 0) continue;
      // A word that straddles two steps comes in two parts, of which the first sets `before`.
      const int first = j + 1 - __popc(packed.word.mask);
      const int slot = table_.insert(packed.word).slot;
      if (first == 0 || word_of(columns[first - 1]).index != packed.word.index)
        table_.columns(slot).before = first;
    }
  }

  /// Fills the table from the words of B, and writes C's indices.
  __device__ void find_pattern() const {
    // The list of words is read in pairs, so a word that precedes none ends it.
    auto* const list = reinterpret_cast<Word*>(shared_);
    std::uint32_t* const listed = &list[group_.words + 1].index;
    if (AnyTeam::rank() == 0) {
      list[group_.words] = {UINT32_MAX, 0};
      *listed = 0;
    }
    for_each_word<AnyTeam, I>(job_.a, job_.b, job_.b_words, row_, staging(),
                              [&](const auto& batch) {
#pragma unroll
                                for (const Word word : batch) {
                                  if (word.mask != 0) table_.insert(word);
                                }
                                return true;
                              });
    AnyTeam::sync();
    for (int slot = AnyTeam::rank(); slot < table_.slots(); slot += AnyTeam::size()) {
      const std::uint32_t index = table_.index(slot);
      if (index == WordTable::vacant) continue;
      list[atomicAdd(listed, 1U)] = {index,
                                     static_cast<std::uint32_t>(__popc(table_.columns(slot).mask))};
    }
    AnyTeam::sync();

    // There are few words, so comparing every pair is quicker than sorting them.
    auto* const columns = reinterpret_cast<std::uint32_t*>(list + group_.words + 2);
    for (int w = AnyTeam::rank(); w < group_.words; w += AnyTeam::size()) {
      const std::uint32_t index = list[w].index;
      std::uint32_t before = 0;
#pragma unroll 2
      for (int other = 0; other < group_.words; other += 2) {
        const uint4 pair = *reinterpret_cast<const uint4*>(list + other);
        if (pair.x < index) before += pair.y;
        if (pair.z < index) before += pair.w;
      }
      WordTable::Columns& found = table_.columns(table_.find(index));
      found.before = before;
      for (std::uint32_t mask = found.mask; mask != 0; mask &= mask - 1) {
        columns[before++] = index * word_columns + __ffs(static_cast<int>(mask)) - 1;
      }
    }
    AnyTeam::sync();
    for (int j = AnyTeam::rank(); j < length_; j += AnyTeam::size()) {
      const auto column = static_cast<I>(columns[j]);
      for (int r = 0; r < rows(); ++r) job_.indices[target_ + r * length_ + j] = column;
    }
  }

  /// Stages entry `e` of the group's rows of A, if there is one.
  __device__ void stage(I first, int entries, int e) const {
    Entry entry{};
    bool repeats = false;
    if (e < entries) {
      const I b_row = job_.a.indices[first + e];
      entry.first = job_.b.offsets[b_row];
      entry.length = static_cast<std::uint32_t>(job_.b.offsets[b_row + 1] - entry.first);
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        if (r < rows()) entry.weight[r] = job_.a.values[first + static_cast<I>(r) * entries + e];
      }
      repeats = Rows > 1 && repeats_last_entry<I>(job_.a, job_.b_words, first, first + e);
    }
    if constexpr (Rows > 1) {
      const std::uint32_t later = FullTeam::ballot(repeats) >> FullTeam::rank() >> 1;
      entry.run = lesser(__ffs(static_cast<int>(~later)), Rows);
    }
    reinterpret_cast<Entry*>(staging())[AnyTeam::rank()] = entry;
  }

  __device__ void add_products() const {
    const I first = job_.a.offsets[row_];
    const auto entries = static_cast<int>(job_.a.offsets[row_ + 1] - first);
    for (int batch = 0; batch < entries; batch += AnyTeam::size()) {
      stage(first, entries, batch + AnyTeam::rank());
      AnyTeam::sync();
      add_staged(lesser(entries - batch, AnyTeam::size()));
    }
  }

  __device__ void add_staged(int count) const {
    const auto* const staged = reinterpret_cast<const Entry*>(staging());
    int entry = 0;
    int taken = 0;  // Of the entry's row of B.
    while (entry < count) {
      Step steps[steps_in_flight];
#pragma unroll
      for (Step& step : steps) {
        step.entry = entry;
        step.run = 0;
        step.ends_run = false;
        if (entry >= count) continue;
        const I first = staged[entry].first;
        const int length = staged[entry].length;
        const int run = Rows > 1 ? staged[entry].run : 1;
        const int j = taken + AnyTeam::rank();
        if (j < length) {
          step.run = run;
          step.column = static_cast<std::uint32_t>(job_.b.indices[first + j]);
#pragma unroll
          for (int t = 0; t < Rows; ++t) {
            if (t < run) step.factor[t] = job_.b.values[first + t * length + j];
          }
        }
        taken += AnyTeam::size();
        step.ends_run = taken >= length;
        if (step.ends_run) {
          taken = 0;
          entry += run;
        }
      }
#pragma unroll
      for (const Step& step : steps) {
        if (step.run > 0) add(step, staged + step.entry);
        if (step.ends_run) AnyTeam::sync();
      }
    }
  }

  __device__ void add(const Step& step, const Entry* entries) const {
    V* const place = sums() + table_.rank(step.column);
    V sum[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) sum[r] = r < rows() ? place[r * length_] : V{};
#pragma unroll
    for (int t = 0; t < Rows; ++t) {
      if (t >= step.run) break;
#pragma unroll
      for (int r = 0; r < Rows; ++r) sum[r] += entries[t].weight[r] * step.factor[t];
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (r < rows()) place[r * length_] = sum[r];
    }
  }

  const MaskFilling<V, I>& job_;
  I row_;
  Group group_;
  I target_;
  int length_;
  MaskLayout layout_;
  std::byte* shared_;
  WordTable table_;
};

template <class AnyTeam, int Rows, class V, Index I>
__global__ void __launch_bounds__(256) fill_kernel(MaskFilling<V, I> job) {
  const std::int64_t task = index_in_grid<AnyTeam>();
  if (task >= job.rows.count) return;
  std::byte* const shared =
      dynamic_shared_memory() + AnyTeam::index_in_block() * job.rows.shared_bytes;
  GroupProduct<AnyTeam, Rows, V, I>(job, job.rows[task], shared).run();
}

}  // namespace

template <class V, Index I>
void fill_masked_rows(Backend backend, const Filling<V, I>& job, Tasks<I> rows, bool grouped,
                      WordRows b_words, const Group* groups) {
  int threads = mask_threads(rows.shared_bytes);
  rows.shared_bytes += mask_staging_bytes(threads, grouped, sizeof(V), sizeof(I));
  const MaskFilling<V, I> filling{job, rows, b_words, groups};
  if (threads > FullTeam::size()) {
    launch(backend,
           grouped ? fill_kernel<Block, most_group_rows, V, I> : fill_kernel<Block, 1, V, I>,
           {rows.count, threads, rows.shared_bytes}, filling);
    return;
  }
  // Neighbouring rows refer to much the same rows of B, so they share a block and its cache.
  const int teams = rows.shared_bytes <= 4096 ? 4 : 2;
  launch(backend,
         grouped ? fill_kernel<FullTeam, most_group_rows, V, I> : fill_kernel<FullTeam, 1, V, I>,
         {ceil_div(rows.count, teams), teams * threads, std::size_t{rows.shared_bytes} * teams},
         filling);
}

#define SPARSA_INSTANTIATE(T, I)                                                            \
  template void fill_masked_rows(Backend, const FillingOf<T, I>&, Tasks<I>, bool, WordRows, \
                                 const Group*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
