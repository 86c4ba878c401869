#include "gpu/spgemm/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/spgemm/kernels.hpp"

namespace sparsa::gpu::product {
namespace {

/// Whether routes differ only in how large a task they take.
bool is_one_kernel(Route smaller, Route larger) {
  const auto both_in = [&](Route first, Route last) { return smaller >= first && larger < last; };
  return both_in(route::sort, route::spill) || both_in(route::mask, route::mask_group) ||
         both_in(route::mask_group, route::trie) || both_in(route::trie, route::end);
}

/// Whether so few tasks cost less in a launch that is too roomy for them than in one of their own.
template <Index I>
bool can_join(Backend backend, const Launch<I>& roomy, Route smaller, std::int64_t count) {
  if (!is_one_kernel(smaller, roomy.route)) return false;
  const std::int64_t bytes = roomy.route < route::spill
                                 ? 12 * sort_class(roomy.route - route::sort).slots()
                                 : roomy.tasks.shared_bytes;
  return count * bytes <= std::int64_t{64} * 1024 * properties(backend.device.id()).multiprocessors;
}

/// Lists the tasks whose route is in [first, last), and divides them into launches.
template <Index I>
TaskLists<I> list_routes(Backend backend, const Route* routes, std::int64_t count, Route first,
                         Route last, const Tally& totals, Tally* tally) {
  TaskLists<I> lists;
  ListStarts starts{};
  std::int64_t listed = 0;
  for (Route r = last; r-- > first;) {
    const auto tasks = static_cast<std::int64_t>(totals.tasks[r]);
    if (tasks == 0) continue;
    starts.of[r] = listed;
    if (lists.launches.empty() || !can_join(backend, lists.launches.back(), r, tasks)) {
      lists.launches.push_back({r, {nullptr, 0, totals.shared_bytes[r]}});
    }
    lists.launches.back().tasks.count += tasks;
    listed += tasks;
  }
  const bool is_everything = listed == count && lists.launches.size() == 1 && first != route::trie;
  if (listed == 0 || is_everything) return lists;

  lists.storage = {listed, backend.device};
  list_tasks(backend, routes, count, first, last, starts, tally, lists.storage.data());
  const I* list = lists.storage.data();
  for (Launch<I>& launch : lists.launches) {
    launch.tasks.list = list;
    list += launch.tasks.count;
  }
  return lists;
}

/// Removes the launch of a route that joins no other, if there is one.
template <Index I>
Tasks<I> take_tasks(TaskLists<I>& lists, Route wanted) {
  if (lists.launches.empty() || lists.launches.front().route != wanted) return {};
  const Tasks<I> tasks = lists.launches.front().tasks;
  lists.launches.erase(lists.launches.begin());
  return tasks;
}

template <Index I>
std::vector<I> sorted_on_host(Backend backend, Tasks<I> tasks) {
  std::vector<I> host(tasks.count);
  if (tasks.list == nullptr) {
    std::iota(host.begin(), host.end(), 0);
  } else {
    sparsa::copy(tasks.list, backend.device, host.data(), Device::cpu(), tasks.count);
    std::sort(host.begin(), host.end());
  }
  return host;
}

/// Counts the undecided rows by masks, and then by tries those for which that failed.
template <Index I>
void count_long_rows(Backend backend, const Counting<I>& job, Tasks<I> rows, Schedule<I>& schedule,
                     Route* piece_routes) {
  const Device device = backend.device;
  schedule.b_words = {job.b.nnz, device};
  schedule.b_word_counts = {job.b.rows, device};
  pack_words(backend, job.b, schedule.b_words.data(), schedule.b_word_counts.data());

  Buffer<bool> a_repeats(job.a.rows, device);
  schedule.b_repeats = {job.b.rows, device};
  mark_repeated_rows(backend, job.a, a_repeats.data());
  mark_repeated_rows(backend, job.b, schedule.b_repeats.data());

  Buffer<I> scattered(rows.count, device);
  schedule.groups = {job.a.rows, device};
  count_masked_rows(backend, job, rows, a_repeats.data(), schedule.word_rows(),
                    schedule.groups.data(), scattered.data());
  count_scattered_rows(backend, job, scattered.data(), rows.count, schedule.pieces.data(),
                       piece_routes);
}

template <Index I>
SortClass sort_class_of(const Launch<I>& launch) {
  return sort_class(launch.route - route::sort);
}

}  // namespace

template <Index I>
Schedule<I> make_schedule(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes,
                          I* lengths) {
  const Device device = backend.device;
  Schedule<I> schedule;
  schedule.routes = {a.rows, device};
  Route* const routes = schedule.routes.data();
  Buffer<std::uint32_t> products(a.rows, device);
  auto tally = Buffer<Tally>::zeros(1, device);
  const Counting<I> job{a,
                        b,
                        lengths,
                        routes,
                        products.data(),
                        tally.data(),
                        value_bytes,
                        piece_entries(backend, b.cols, value_bytes)};

  survey_rows(backend, job);
  Tally totals = fetch(tally.data(), device);
  schedule.has_merged_rows = totals.merged_entries > 0;
  schedule.entries = static_cast<std::int64_t>(totals.merged_entries);
  schedule.sorted_rows =
      list_routes<I>(backend, routes, a.rows, route::sort, route::mask, totals, tally.data());
  const Tasks<I> undecided = take_tasks(schedule.sorted_rows, route::undecided);
  schedule.spilled_rows = sorted_on_host(backend, take_tasks(schedule.sorted_rows, route::spill));
  if (undecided.count == 0 && schedule.sorted_rows.launches.empty()) return schedule;

  schedule.pieces = {static_cast<std::int64_t>(totals.most_pieces), device};
  Buffer<Route> piece_routes(schedule.pieces.size(), device);
  {
    Fork fork(device);
    if (undecided.count > 0)
      count_long_rows({fork.branch()}, job, undecided, schedule, piece_routes.data());
    for (const Launch<I>& launch : schedule.sorted_rows.launches) {
      count_sorted_rows({fork.branch()}, job, launch.tasks, sort_class_of(launch));
    }
  }

  tally_rows(backend, job, schedule.groups.data());
  totals = fetch(tally.data(), device);
  schedule.entries = static_cast<std::int64_t>(totals.entries);
  schedule.masked_rows =
      list_routes<I>(backend, routes, a.rows, route::mask, route::trie, totals, tally.data());
  schedule.piece_tasks =
      list_routes<I>(backend, piece_routes.data(), static_cast<std::int64_t>(totals.pieces),
                     route::trie, route::end, totals, tally.data());
  return schedule;
}

template <class V, Index I>
void fill_rows(Backend backend, const Schedule<I>& schedule, const Filling<V, I>& job) {
  // Long tasks start first, and short ones fill the gaps that they leave.
  Fork fork(backend.device);
  for (const Launch<I>& launch : schedule.piece_tasks.launches) {
    fill_pieces({fork.branch()}, job, launch.tasks, schedule.pieces.data());
  }
  for (const Launch<I>& launch : schedule.masked_rows.launches) {
    fill_masked_rows({fork.branch()}, job, launch.tasks, launch.route >= route::mask_group,
                     schedule.word_rows(), schedule.groups.data());
  }
  for (const Launch<I>& launch : schedule.sorted_rows.launches) {
    fill_sorted_rows({fork.branch()}, job, launch.tasks, sort_class_of(launch));
  }
  if (schedule.has_merged_rows) fill_merged_rows({fork.branch()}, job, schedule.routes.data());
}

#define SPARSA_INSTANTIATE_COUNT(I) \
  template Schedule<I> make_schedule(Backend, Pattern<I>, Pattern<I>, int, I*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_COUNT)

#define SPARSA_INSTANTIATE_FILL(T, I) \
  template void fill_rows(Backend, const Schedule<I>&, const FillingOf<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_FILL)

}  // namespace sparsa::gpu::product
