#include "gpu/spgemm/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/instantiate.hpp"
#include "gpu/spgemm/kernels.hpp"

namespace sparsa::gpu::product {
namespace {

/// The first of the routes that differ from `chosen` only in how large a task they take.
Route family_of(Route chosen) {
  Route family = route::none;
  for (const Route first : {route::sort, route::spill, route::undecided, route::scattered,
                            route::mask, route::mask_group, route::trie}) {
    if (first <= chosen) family = first;
  }
  return family;
}

/// Whether so few tasks cost less in a launch that is too roomy for them than in one of their own.
template <Index I>
bool can_join(Device device, const Launch<I>& roomy, Route smaller, std::int64_t count) {
  const Route family = family_of(roomy.route);
  if (family_of(smaller) != family) return false;
  const std::int64_t count_each = ceil_div(count, properties(device.id()).multiprocessors);
  if (family == route::sort) return count_each * sort_class(roomy.route - family).slots() <= 4096;
  if (family < route::mask) return count_each <= 4 && roomy.route + 1 < family + work_class_count;
  return count_each * roomy.tasks.shared_bytes <= std::int64_t{256} * 1024;
}

/// Whether masks are worth trying on the undecided rows, which takes a pass over B.
template <Index I>
bool masks_pay(const Counting<I>& job, const Tally& totals, std::int64_t rows) {
  const auto products = static_cast<std::int64_t>(totals.products);
  // The rows should be the bulk of A, not its few hubs, and use each entry of B several times.
  if (static_cast<std::int64_t>(totals.a_entries) < job.a.nnz / 3 || products / 4 < job.b.nnz)
    return false;
  // Rows of very unequal work come from graphs, where masks mostly fail. On a small one that shows.
  const double geometric_mean =
      std::exp2(static_cast<double>(totals.log_products) / 8 / static_cast<double>(rows));
  return products >= (1 << 26) ||
         static_cast<double>(products) < 1.5 * geometric_mean * static_cast<double>(rows);
}

/// Room for a row's words: as many as it has entries in A, on average, and a few more. Small
/// matrices get up to 16 MB besides.
template <Index I>
int words_per_save(const Counting<I>& job, const Tally& totals, std::int64_t rows) {
  const auto entries = static_cast<std::int64_t>(totals.a_entries);
  const std::int64_t share = (entries + lesser(8 * entries, 1 << 21)) / rows + 24;
  return static_cast<int>(
      std::min<std::int64_t>({share, most_words, ceil_div(job.b.cols, word_columns)}));
}

template <Index I>
class Scheduler {
 public:
  Scheduler(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes, Lengths<I> lengths)
      : backend_(backend), to_offsets_(lengths.to_offsets) {
    job_.a = a;
    job_.b = b;
    job_.lengths = lengths.data;
    job_.value_bytes = value_bytes;
    job_.piece_entries = piece_entries(backend, b.cols, value_bytes);
    const bool merges = a.nnz <= std::int64_t{merge_ways} * a.rows;
    schedule_.survey_storage =
        Arena(device(), Part{job_.counters, 1}, Part{job_.routes, a.rows},
              Part{job_.products, a.rows}, Part{job_.places, merges ? a.nnz : 0});
    schedule_.routes = job_.routes;
    schedule_.places = job_.places;
  }

  Schedule<I> run(const std::function<void(const std::vector<I>&)>& count_spilled) && {
    zero(device(), job_.counters, sizeof(Counters));
    survey_rows(backend_, job_);
    await_totals(&job_.counters->tally.unmerged_rows);
    if (totals_.unmerged_rows > 0) {
      list_surveyed_rows();
      if (!schedule_.spilled_rows.empty()) count_spilled(schedule_.spilled_rows);
      count_listed_rows();
      schedule_.launches = list_routes(route::mask, route::end, schedule_.fill_lists);
    }
    schedule_.has_merged_rows = totals_.merged_rows > 0;
    schedule_.entries = static_cast<std::int64_t>(totals_.entries);
    schedule_.piece_count = static_cast<std::int64_t>(totals_.pieces);
    schedule_.piece_products = static_cast<std::int64_t>(totals_.piece_products);
    return std::move(schedule_);
  }

 private:
  Device device() const { return backend_.device; }

  void await_totals(const Counter* uncounted) {
    totals_ = report(backend_, job_, uncounted, schedule_.masks.groups, to_offsets_);
  }

  /// Lists the tasks whose route is in [first, last), the last route first, and divides them into
  /// launches.
  std::vector<Launch<I>> list_routes(Route first, Route last, Buffer<I>& storage) const {
    std::vector<Launch<I>> launches;
    RouteRange range{first, last, {}};
    std::int64_t listed = 0;
    for (Route r = last; r-- > first;) {
      const auto tasks = static_cast<std::int64_t>(totals_.tasks[r]);
      if (tasks == 0) continue;
      if (launches.empty() || !can_join(device(), launches.back(), r, tasks)) {
        launches.push_back({r, {nullptr, 0, totals_.shared_bytes[r]}});
      }
      launches.back().tasks.count += tasks;
      range.starts[r] = std::exchange(listed, listed + tasks);
    }
    const auto pieces = static_cast<std::int64_t>(totals_.pieces);
    const bool is_all_of_one_kind =
        launches.size() == 1 && listed == (pieces > 0 ? pieces : job_.a.rows);
    if (launches.empty() || is_all_of_one_kind) return launches;

    storage = {listed, device()};
    list_tasks(backend_, job_, piece_routes_, pieces, range, storage.data());
    const I* list = storage.data();
    for (Launch<I>& launch : launches)
      launch.tasks.list = std::exchange(list, list + launch.tasks.count);
    return launches;
  }

  void list_surveyed_rows() {
    for (const Launch<I>& launch :
         list_routes(route::sort, route::scattered, schedule_.count_lists)) {
      if (launch.route >= route::undecided) {
        long_rows_.push_back(launch);
      } else if (launch.route == route::spill) {
        schedule_.spilled_rows = sorted_on_host(launch.tasks);
      } else {
        schedule_.sorted_rows.of_class[launch.route - route::sort] = launch.tasks;
        has_sorted_rows_ = true;
      }
    }
  }

  std::vector<I> sorted_on_host(Tasks<I> rows) const {
    std::vector<I> host(rows.count);
    if (rows.list == nullptr) {
      std::iota(host.begin(), host.end(), I{0});
    } else {
      sparsa::copy(rows.list, device(), host.data(), Device::cpu(), rows.count);
      std::sort(host.begin(), host.end());
    }
    return host;
  }

  void count_listed_rows() {
    // The lists of the work classes follow each other.
    Tasks<I> undecided{long_rows_.empty() ? nullptr : long_rows_.front().tasks.list, 0, 0};
    for (const Launch<I>& launch : long_rows_) undecided.count += launch.tasks.count;
    if (undecided.count == 0 || !masks_pay(job_, totals_, undecided.count))
      return count_the_rest(has_sorted_rows_);

    Masks<I>& masks = schedule_.masks;
    masks.words_per_save = words_per_save(job_, totals_, undecided.count);
    bool* a_repeats = nullptr;
    schedule_.mask_storage = Arena(device(), Part{masks.b_rows, job_.b.rows},
                                   Part{masks.b_words, job_.b.nnz}, Part{masks.groups, job_.a.rows},
                                   Part{masks.saved_words, undecided.count * masks.words_per_save},
                                   Part{a_repeats, job_.a.rows});
    {
      Fork fork(device());
      const Backend branch{fork.branch()};
      digest_rows(branch, job_, a_repeats, masks);
      count_masked_rows(branch, job_, undecided, a_repeats, masks);
      if (has_sorted_rows_) count_sorted_rows({fork.branch()}, job_, schedule_.sorted_rows);
    }
    await_totals(&job_.counters->tally.scattered_rows);
    if (totals_.scattered_rows == 0) return;

    Buffer<I> scattered_lists;
    long_rows_ = list_routes(route::scattered, route::mask, scattered_lists);
    count_the_rest(false);
  }

  /// Counts the rows that are still undecided by tries.
  void count_the_rest(bool with_sorted_rows) {
    const auto most_pieces = static_cast<std::int64_t>(totals_.most_pieces);
    schedule_.piece_storage =
        Arena(device(), Part{schedule_.pieces, most_pieces}, Part{piece_routes_, most_pieces});
    {
      Fork fork(device());
      for (const auto& [chosen, rows] : long_rows_) {
        count_scattered_rows({fork.branch()}, job_, rows, chosen - family_of(chosen),
                             schedule_.pieces, piece_routes_);
      }
      if (with_sorted_rows) count_sorted_rows({fork.branch()}, job_, schedule_.sorted_rows);
    }
    await_totals(nullptr);
  }

  Backend backend_;
  bool to_offsets_;
  Counting<I> job_{};
  Schedule<I> schedule_;
  Tally totals_{};
  std::vector<Launch<I>> long_rows_;  // The undecided ones, and later the scattered ones.
  bool has_sorted_rows_ = false;
  Route* piece_routes_ = nullptr;
};

}  // namespace

template <Index I>
Schedule<I> make_schedule(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes,
                          Lengths<I> lengths,
                          const std::function<void(const std::vector<I>&)>& count_spilled) {
  return Scheduler<I>(backend, a, b, value_bytes, lengths).run(count_spilled);
}

template <Index I>
void keep_order(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes,
                Schedule<I>& schedule) {
  // Each slot or product takes 16 bits.
  std::int64_t budget = schedule.entries * (value_bytes + std::int64_t{sizeof(I)}) / 2;

  SortedRows<I>& sorted = schedule.sorted_rows;
  std::int64_t slots = 0;
  for (int c = 0; c < sort_class_count; ++c) slots += sorted.slots(c);
  if (slots <= budget) {
    budget -= slots;
    schedule.sort_orders = {slots / 2, backend.device};
    std::uint32_t* next = schedule.sort_orders.data();
    for (int c = 0; c < sort_class_count; ++c)
      sorted.orders[c] = std::exchange(next, next + sorted.slots(c) / 2);
  }

  if (schedule.piece_count == 0 || schedule.piece_products > budget) return;
  PiecePlaces& kept = schedule.piece_places;
  Counter* room = nullptr;
  schedule.place_storage = Arena(backend.device, Part{kept.places, schedule.piece_products},
                                 Part{kept.starts, schedule.piece_count}, Part{room, 1});
  zero(backend.device, room, sizeof(Counter));
  for (const auto& [chosen, tasks] : schedule.launches) {
    if (chosen >= route::trie)
      keep_places(backend, a, b, value_bytes, tasks, schedule.pieces, kept, room);
  }
}

template <class V, Index I>
void fill_rows(Backend backend, const Schedule<I>& schedule, const Filling<V, I>& job) {
  // Long tasks start first, and short ones fill the gaps that they leave.
  Fork fork(backend.device);
  for (const auto& [chosen, tasks] : schedule.launches) {
    if (chosen >= route::trie) {
      fill_pieces({fork.branch()}, job, tasks, schedule.pieces,
                  job.has_pattern ? schedule.piece_places : PiecePlaces{});
    } else {
      fill_masked_rows({fork.branch()}, job, tasks, chosen >= route::mask_group, schedule.masks);
    }
  }
  fill_sorted_rows(fork, job, schedule.sorted_rows);
  if (schedule.has_merged_rows)
    fill_merged_rows({fork.branch()}, job, schedule.routes, schedule.places);
}

#define SPARSA_INSTANTIATE_COUNT(I)                                                    \
  template void keep_order(Backend, Pattern<I>, Pattern<I>, int, Schedule<I>&);        \
  template Schedule<I> make_schedule(Backend, Pattern<I>, Pattern<I>, int, Lengths<I>, \
                                     const std::function<void(const std::vector<I>&)>&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_COUNT)

#define SPARSA_INSTANTIATE_FILL(T, I) \
  template void fill_rows(Backend, const Schedule<I>&, const FillingOf<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_FILL)

}  // namespace sparsa::gpu::product
