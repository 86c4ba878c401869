// Rows with many products whose columns fall into few words, as on meshes. The table of words gives
// each column its place in the row, so sums are kept in their final order and nothing is sorted.
// The team takes one row of B at a time, which cannot hit a place twice: there are no atomics on
// values.
//
// Up to three rows of A with one pattern share all of that, and up to three rows of B with one
// pattern are taken at once. With three unknowns a node, one look-up serves nine products.

#include <type_traits>

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/group_pattern.cuh"
#include "gpu/spgemm/kernels.hpp"

namespace sparsa::gpu::product {
namespace {

/// One team's work on one group. `Rows` is 1, or the most rows of a group.
template <class AnyTeam, int Rows, class V, Index I>
class GroupProduct {
 public:
  __device__ GroupProduct(const MaskFilling<V, I>& job, I row, std::byte* shared)
      : job_(job),
        row_(row),
        group_(job.masks.groups[row]),
        target_(job.offsets[row]),
        length_(static_cast<int>(job.offsets[row + 1] - target_)),
        layout_(group_, length_, sizeof(V)),
        shared_(shared),
        pattern_(job, row, group_, layout_, shared) {}

  __device__ void run() const {
    pattern_.build();
    if (!job_.has_pattern) {
      for (int j = AnyTeam::rank(); j < length_; j += AnyTeam::size()) {
        const auto column = static_cast<I>(pattern_.columns()[j]);
#pragma unroll
        for (int r = 0; r < Rows; ++r) {
          if (r < rows()) store_result(job_.indices + target_ + (r * length_ + j), column);
        }
      }
      AnyTeam::sync();
    }
    if (!job_.wants_values) return;
    const int size = rows() * length_;
    for (int j = AnyTeam::rank(); j < group_.parts * size; j += AnyTeam::size()) sums()[j] = V{};
    add_products();
    for (int j = AnyTeam::rank(); j < size; j += AnyTeam::size()) {
      V sum = sums()[j];
#pragma unroll 1
      for (int part = 1; part < group_.parts; ++part) sum += sums()[part * size + j];
      store_result(job_.values + target_ + j, sum);
    }
  }

 private:
  using Entry = StagedEntry<Rows, V, I>;
  static_assert(sizeof(Entry) == mask_staging_bytes(1, Rows > 1, sizeof(V), sizeof(I)));

  __device__ int rows() const { return Rows > 1 ? group_.rows : 1; }
  __device__ V* sums() const { return reinterpret_cast<V*>(shared_); }
  __device__ Entry* staging() const {
    return reinterpret_cast<Entry*>(shared_ + layout_.staging_at);
  }

  /// Stages entry `e` of the group's rows of A, or an empty one, and returns its row's length in B.
  __device__ std::uint32_t stage(I first, int entries, int e) const {
    Entry entry{};
    std::uint32_t length = 0;
    bool repeats = false;
    if (e < entries) {
      const I b_row = job_.a.indices[first + e];
      entry.first = job_.b.offsets[b_row];
      length = static_cast<std::uint32_t>(job_.b.offsets[b_row + 1] - entry.first);
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        if (r < rows()) entry.weight[r] = job_.a.values[first + static_cast<I>(r) * entries + e];
      }
      repeats = Rows > 1 &&
                repeats_last_entry<I>(job_.a.indices, job_.masks.b_rows[b_row], first, first + e);
    }
    entry.length_and_run = length;
    if constexpr (Rows > 1) {
      const std::uint32_t later = FullTeam::ballot(repeats) >> FullTeam::rank() >> 1;
      entry.length_and_run = length << 2 | lesser(lowest_bit(~later) + 1, Rows);
    }
    staging()[AnyTeam::rank()] = entry;
    return length;
  }

  /// The threads that take one row of B together. Each part takes a slice of the staged entries.
  struct TeamPart {
    int index;
    std::uint32_t width;
    std::uint32_t rank;
    V* sums;
  };

  __device__ void add_products() const {
    const int width_bits = highest_bit(AnyTeam::size()) - highest_bit(group_.parts);
    const int index = AnyTeam::rank() >> width_bits;
    const TeamPart part{index, 1U << width_bits, AnyTeam::rank() & bits_below(width_bits),
                        sums() + index * rows() * length_};

    // A whole number of nodes with 2 or 3 unknowns, so that batches cut no runs.
    const int batch_size = Rows > 1 ? AnyTeam::size() / 6 * 6 : AnyTeam::size();
    const I first = job_.a.offsets[row_];
    const auto entries = static_cast<int>(job_.a.offsets[row_ + 1] - first);
    for (int batch = 0; batch < entries; batch += batch_size) {
      const int count = lesser(entries - batch, batch_size);
      const std::uint32_t length =
          stage(first, entries, AnyTeam::rank() < count ? batch + AnyTeam::rank() : entries);
      const bool has_long_rows = AnyTeam::any(length > 2 * part.width);
      AnyTeam::sync();
      const int slice = ((count - 1) >> highest_bit(group_.parts)) + 1;
      if (Rows > 1 || has_long_rows) {
        add_long_rows(part, round_up(slice, Rows), count);
      } else {
        add_short_rows(part, round_up(slice, rows_ahead));
      }
    }
  }

  /// A lone team does better with more neighbours on its multiprocessor than with more registers.
  static constexpr int rows_ahead = std::is_same_v<AnyTeam, FullTeam> ? 2 : 4;

  /// Loads from several rows of B at once. The staged entries past the last are empty.
  __device__ void add_short_rows(TeamPart part, int slice) const {
    const I* const b_indices = job_.b.indices + part.rank;
    const V* const b_values = job_.b.values + part.rank;
    const Entry* staged = staging() + part.index * slice;
    for (const Entry* const end = staged + slice; staged < end; staged += rows_ahead) {
      Entry entry[rows_ahead];
      I column[rows_ahead];
      V factor[rows_ahead];
#pragma unroll
      for (int i = 0; i < rows_ahead; ++i) {
        entry[i] = staged[i];
        column[i] = part.rank < entry[i].length_and_run ? b_indices[entry[i].first] : 0;
        factor[i] = part.rank < entry[i].length_and_run ? b_values[entry[i].first] : V{};
      }
#pragma unroll
      for (int i = 0; i < rows_ahead; ++i) {
        if (part.rank < entry[i].length_and_run) {
          part.sums[pattern_.place_of(column[i])] += entry[i].weight[0] * factor[i];
          if (part.rank + part.width < entry[i].length_and_run) {
            const I k = entry[i].first + static_cast<I>(part.width);
            part.sums[pattern_.place_of(b_indices[k])] += entry[i].weight[0] * b_values[k];
          }
        }
        AnyTeam::sync();
      }
    }
  }

  __device__ void add_long_rows(TeamPart part, int slice, int count) const {
    int e = part.index * slice;
    const int end = lesser(e + slice, count);
    do {
      if (e < end) e += add_run(part, staging() + e, end - e);
      // A block's vote is a barrier too.
      if constexpr (std::is_same_v<AnyTeam, FullTeam>) AnyTeam::sync();
    } while (AnyTeam::any(e < end));
  }

  /// Adds a run of B's rows, of at most `most`, loading from several places along it at once.
  /// Returns how many rows that was.
  __device__ int add_run(TeamPart part, const Entry* staged, int most) const {
    constexpr int ahead = Rows > 1 ? 2 : 4;
    const Entry head = *staged;
    const int length = Rows > 1 ? head.length_and_run >> 2 : head.length_and_run;
    const int run = Rows > 1 ? lesser<int>(head.length_and_run % 4, most) : 1;
    const auto width = static_cast<int>(part.width);
    for (auto j = static_cast<int>(part.rank); j < length; j += ahead * width) {
      I column[ahead];
      V factor[ahead][Rows];
#pragma unroll
      for (int i = 0; i < ahead; ++i) {
        const bool exists = j + i * width < length;
        const I k = head.first + (exists ? j + i * width : 0);
        column[i] = exists ? job_.b.indices[k] : 0;
#pragma unroll
        for (int t = 0; t < Rows; ++t)
          factor[i][t] = exists && t < run ? job_.b.values[k + t * length] : V{};
      }
      V term[ahead][Rows] = {};
#pragma unroll
      for (int t = 0; t < Rows; ++t) {
        if (t >= run) break;
        const Entry entry = t == 0 ? head : staged[t];
#pragma unroll
        for (int i = 0; i < ahead * Rows; ++i)
          term[i / Rows][i % Rows] += entry.weight[i % Rows] * factor[i / Rows][t];
      }
#pragma unroll
      for (int i = 0; i < ahead; ++i) {
        if (j + i * width < length) add_to_rows(part.sums + pattern_.place_of(column[i]), term[i]);
      }
    }
    return run;
  }

  __device__ void add_to_rows(V* place, const V (&terms)[Rows]) const {
    V sum[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) sum[r] = r < rows() ? place[r * length_] : V{};
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (r < rows()) place[r * length_] = sum[r] + terms[r];
    }
  }

  const MaskFilling<V, I>& job_;
  I row_;
  Group group_;
  I target_;
  int length_;
  MaskLayout layout_;
  std::byte* shared_;
  GroupPattern<AnyTeam, V, I> pattern_;
};

/// How many blocks of 256 threads the registers must allow for, as measured on an H100.
template <class AnyTeam, int Rows, class V>
constexpr int resident_blocks = sizeof(V) > 8                    ? 3
                                : std::is_same_v<AnyTeam, Block> ? 5
                                : Rows > 1                       ? 4
                                                                 : 6;

template <class AnyTeam, int Rows, class V, Index I>
__global__ void __launch_bounds__(256, (resident_blocks<AnyTeam, Rows, V>))
    fill_kernel(MaskFilling<V, I> job) {
  const std::int64_t task = index_in_grid<AnyTeam>();
  if (task >= job.rows.count) return;
  std::byte* const shared =
      dynamic_shared_memory() + AnyTeam::index_in_block() * job.rows.shared_bytes;
  GroupProduct<AnyTeam, Rows, V, I>(job, job.rows[task], shared).run();
}

}  // namespace

template <class V, Index I>
void fill_masked_rows(Backend backend, const Filling<V, I>& job, Tasks<I> rows, bool grouped,
                      const Masks<I>& masks) {
  const int threads = mask_threads(rows.shared_bytes);
  rows.shared_bytes += mask_staging_bytes(threads, grouped, sizeof(V), sizeof(I));
  const MaskFilling<V, I> filling{job, rows, masks};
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

#define SPARSA_INSTANTIATE(T, I) \
  template void fill_masked_rows(Backend, const FillingOf<T, I>&, Tasks<I>, bool, const Masks<I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
