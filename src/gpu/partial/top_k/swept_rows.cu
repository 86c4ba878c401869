// The k largest entries of long rows of A * B that refer to few rows of B, as in similarity search.
//
// A team keeps a cursor in each of those rows and sweeps the columns, a window at a time. A window
// is a plain array, or a hash table if that reaches much further. Nothing is searched for and no
// block waits at a barrier. Only the stretches of a window in which some sum has come near the best
// so far are looked at again.

#include "core/instantiate.hpp"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/partial/top_k/shortlist.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu::top_k {
namespace {

constexpr int teams = 2;

/// An entry of A, and what is left of the row of B that it refers to.
template <class V>
struct alignas(16) Cursor {
  V weight;
  std::uint32_t at;
  std::uint32_t end;
};

/// One team's shared memory.
template <class V>
struct Layout {
  static constexpr int direct_slots = window_bytes / sizeof(V);
  static constexpr int hash_slots = sizeof(V) > 8 ? 256 : 512;
  static_assert(hash_slots * (sizeof(V) + sizeof(Column)) <= window_bytes);

  int cursors;  ///< A multiple of the lanes, as is
  int listed;

  SPARSA_HOST_DEVICE int bytes() const {
    return window_bytes + cursors * static_cast<int>(sizeof(Cursor<V>) + sizeof(Column)) +
           listed * static_cast<int>(sizeof(V) + sizeof(Column));
  }
};

template <class V, Index I>
class Sweep {
 public:
  __device__ Sweep(const Job<V, I>& job, Layout<V> layout, std::byte* shared)
      : job_(job),
        sums_(reinterpret_cast<V*>(shared)),
        cursors_(reinterpret_cast<Cursor<V>*>(shared + window_bytes + layout.listed * sizeof(V))),
        heads_(reinterpret_cast<Column*>(cursors_ + layout.cursors)),
        best_(sums_ + direct_slots, heads_ + layout.cursors, 0),
        most_listed_(layout.listed - lanes),
        cutoff_{job.threshold, no_column},
        bar_(job.threshold) {}

  /// The best of the columns from `first` to before `end`.
  __device__ const Shortlist<V>& run(I row, Column first, Column end) {
    start(row, first);
    for (Column low = lowest_head(); low < end; low = lowest_head()) {
      const Column direct_end = lesser<Column>(low + direct_slots, end);
      const Column hashed_end = lesser(hashed_reach(low, end), end);
      if (hashed_end > direct_end && hashed_end - direct_end > direct_slots) {
        take_window<true>(low, hashed_end);
      } else {
        take_window<false>(low, direct_end);
      }
    }
    best_.keep_best(job_.k);
    return best_;
  }

 private:
  using Place = Standing<PartOf<V>, Column>;
  static constexpr int direct_slots = Layout<V>::direct_slots;
  static constexpr int hash_slots = Layout<V>::hash_slots;
  static constexpr int stretch = direct_slots > 32 * lanes ? 2 * lanes : lanes;

  __device__ Column* keys() const { return reinterpret_cast<Column*>(sums_ + hash_slots); }

  __device__ Column column_at(std::uint32_t at, std::uint32_t end) const {
    return at < end ? static_cast<Column>(job_.b.indices[at]) : no_column;
  }

  __device__ void start(I row, Column first) {
    count_ = static_cast<int>(job_.a.length(row));
    products_ = static_cast<float>(job_.products[row]);
    for (int c = FullTeam::rank(); c < round_up(count_, lanes); c += lanes) {
      Cursor<V> cursor{};
      if (c < count_) {
        const I entry = job_.a.offsets[row] + c;
        const I* const range = job_.b.offsets + job_.a.indices[entry];
        const I at = first > 0
                         ? lower_bound(job_.b.indices, range[0], range[1], static_cast<I>(first))
                         : range[0];
        cursor = {job_.a.values[entry], static_cast<std::uint32_t>(at),
                  static_cast<std::uint32_t>(range[1])};
      }
      cursors_[c] = cursor;
      heads_[c] = column_at(cursor.at, cursor.end);
    }
  }

  __device__ Column lowest_head() const {
    Column low = no_column;
    FullTeam::sync();
    for (int c = FullTeam::rank(); c < count_; c += lanes) low = lesser(low, heads_[c]);
    return FullTeam::reduce(low, Min{});
  }

  /// How far a hash table surely reaches: each row of B gets a share of it, and may fill that.
  __device__ Column hashed_reach(Column low, Column end) const {
    constexpr int usable = hash_slots - hash_slots / 8;
    const bool is_dense = 4 * direct_slots * products_ > usable * static_cast<float>(job_.b.cols);
    if (is_dense || count_ > usable / 4 || end - low <= 2 * direct_slots) return low;
    std::uint32_t left = 0;
    for (int c = FullTeam::rank(); c < count_; c += lanes) left += cursors_[c].end - cursors_[c].at;
    left = FullTeam::reduce(left, Plus{});
    if (left <= usable) return end;
    const int at_least = lesser(usable / 2 / count_, 8);
    const float part = static_cast<float>(usable - at_least * count_) / static_cast<float>(left);
    Column reach = no_column;
    for (int c = FullTeam::rank(); c < count_; c += lanes) {
      const Cursor<V> cursor = cursors_[c];
      const auto share =
          static_cast<std::uint32_t>(part * static_cast<float>(cursor.end - cursor.at));
      reach = lesser(reach, column_at(cursor.at + share + at_least, cursor.end));
    }
    return FullTeam::reduce(reach, Min{});
  }

  template <bool Hashed>
  __device__ void take_window(Column low, Column high) {
#pragma unroll
    for (int slot = 0; slot < (Hashed ? hash_slots : direct_slots); slot += lanes) {
      sums_[slot + FullTeam::rank()] = vacant<V>();
      if (Hashed) keys()[slot + FullTeam::rank()] = no_column;
    }
    std::uint32_t promising = 0;
    const auto add = [&](Column col, V term) {
      const std::uint32_t slot = Hashed ? claim(keys(), hash_slots, col).slot : col - low;
      const V sum = sums_[slot] = or_zero(sums_[slot]) + term;
      if (!(score_bound(sum) < bar_)) promising |= 1U << (slot / stretch);
    };
    for (int batch = 0; batch < count_; batch += lanes) {
      while (true) {
        FullTeam::sync();
        const std::uint32_t due = FullTeam::ballot(heads_[batch + FullTeam::rank()] < high);
        if (due == 0) break;
        advance(batch, due, high, add);
      }
    }
    for (promising = FullTeam::reduce(promising, BitOr{}); promising != 0;
         promising &= promising - 1) {
      for (int part = 0; part < stretch; part += lanes) {
        const int slot = product::lowest_bit(promising) * stretch + part + FullTeam::rank();
        offer(Hashed ? keys()[slot] : low + slot, sums_[slot]);
      }
    }
    // Later columns lose their ties.
    if (cutoff_.col != no_column) bar_ = std::nextafter(cutoff_.score, PartOf<V>(INFINITY));
  }

  /// Takes up to 31 entries before column `high` from each cursor that is `due`. They lie in one
  /// row of B, and so cannot hit a column twice.
  template <class Add>
  __device__ void advance(int batch, std::uint32_t due, Column high, Add add) const {
    constexpr int ahead = 4;
    const std::uint32_t rank = FullTeam::rank();
#pragma unroll 1
    while (due != 0) {
      int which[ahead];
      Cursor<V> cursor[ahead];
      Column cols[ahead];
      V factors[ahead];
#pragma unroll
      for (int i = 0; i < ahead; ++i, due &= due - 1) {
        which[i] = due != 0 ? batch + product::lowest_bit(due) : -1;
        cursor[i] = cursors_[greater(which[i], 0)];
        cursor[i].at += rank;
        const bool exists = due != 0 && cursor[i].at < cursor[i].end;
        cols[i] = exists ? static_cast<Column>(job_.b.indices[cursor[i].at]) : no_column;
        factors[i] = exists ? job_.b.values[cursor[i].at] : V{};
      }
#pragma unroll
      for (int i = 0; i < ahead; ++i) {
        if (which[i] < 0) break;
        // The last lane only looks ahead, so one lane always has the next column.
        const bool adds = cols[i] < high && rank < lanes - 1;
        FullTeam::sync();
        if (adds) add(cols[i], cursor[i].weight * factors[i]);
        if (FullTeam::ballot(adds) == product::bits_below(rank)) {
          cursors_[which[i]].at = cursor[i].at;
          heads_[which[i]] = cols[i];
        }
      }
    }
  }

  __device__ void offer(Column col, V sum) {
    best_.append(!is_vacant(sum) && Place{score_of(sum), col}.beats(cutoff_), col, sum);
    if (best_.size() <= most_listed_) return;
    best_.keep_best(job_.k);
    cutoff_ = best_.worst();
    FullTeam::sync();
  }

  const Job<V, I>& job_;
  V* sums_;
  Cursor<V>* cursors_;
  Column* heads_;  ///< The next column of each cursor.
  Shortlist<V> best_;
  int most_listed_;
  Place cutoff_;   ///< What an entry has to beat.
  PartOf<V> bar_;  ///< The least score that can, in this window.
  int count_ = 0;
  float products_ = 0;
};

template <class V, Index I>
__global__ void __launch_bounds__(teams* lanes, sizeof(V) > 8 ? 10 : 14)
    sweep_kernel(Job<V, I> job, RowList<I> list, Layout<V> layout, int parts) {
  const std::int64_t task = index_in_grid<FullTeam>();
  if (task >= list.count * parts) return;
  const I row = list.rows[task / parts];
  const std::int64_t part = task % parts;
  Sweep<V, I> sweep(job, layout,
                    dynamic_shared_memory() + FullTeam::index_in_block() * layout.bytes());
  const auto room = static_cast<int>(job.offsets[row + 1] - job.offsets[row]) / parts;
  const std::int64_t at = job.offsets[row] + part * room;
  sweep.run(row, job.b.cols * part / parts, job.b.cols * (part + 1) / parts)
      .write(job.indices + at, job.values + at, room);
}

}  // namespace

template <class V, Index I>
void sweep_rows(Backend backend, const Job<V, I>& job, RowList<I> list, int longest, int parts) {
  const Layout<V> layout{longest, round_up(2 * job.k, lanes) + lanes};
  launch(backend, sweep_kernel<V, I>,
         {ceil_div(list.count * parts, teams), teams * lanes, std::size_t{teams} * layout.bytes()},
         job, list, layout, parts);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void sweep_rows(Backend, const Job<Native<Backend, T>, I>&, RowList<I>, int, int);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::top_k
