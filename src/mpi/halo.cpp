#include "mpi/halo.hpp"

#include <algorithm>

#include "mpi/numbering.hpp"

namespace sparsa::mpi {
namespace {

template <Index I>
Window longest_run_without(std::span<const I> sorted_rows, std::int64_t rows) {
  Window longest;
  std::int64_t first = 0;
  const auto end_run_at = [&](std::int64_t row) {
    if (row - first > longest.size()) longest = {first, row};
    first = row + 1;
  };
  std::ranges::for_each(sorted_rows, end_run_at);
  end_run_at(rows);
  return longest;
}

}  // namespace

template <Index I>
Halo<I> Halo<I>::of(LocalPattern<I> a, const Columns& columns) {
  const Communicator& ranks = columns.parts.communicator();
  part_steps::Entries<I> outside = a.outside(columns.own);
  const Buffer<I> rows = on_host(std::move(outside.rows));
  const Buffer<I> cols = on_host(std::move(outside.cols));
  std::vector<char> is_used(columns.ghosts.size());
  for (const I col : span_of(cols)) is_used[columns.own.among_others(col)] = 1;

  std::vector<I> used;
  std::vector<I> wanted;
  std::vector<std::int64_t> counts(ranks.size());
  int owner = 0;
  for (std::int64_t g = 0; g < std::ssize(is_used); ++g) {
    if (is_used[g] == 0) continue;
    const std::int64_t id = columns.ghosts[g];
    while (id >= columns.parts.of(owner).last) ++owner;
    ++counts[owner];
    used.push_back(static_cast<I>(g < columns.own.first ? g : g + columns.own.size()));
    wanted.push_back(static_cast<I>(id - columns.parts.of(owner).first));
  }
  const Exchange requests(ranks, counts);
  return {std::move(used), requests.reversed(), placed(requests(wanted.data()), a.device),
          longest_run_without(span_of(rows), a.rows)};
}

template <Index I>
Buffer<I> Halo<I>::places(const Columns& columns, std::int64_t gap) const {
  auto table = Buffer<I>::zeros(std::ssize(columns.ghosts), Device::cpu());
  for (std::int64_t k = 0; k < std::ssize(used); ++k) {
    table.data()[columns.own.among_others(used[k])] =
        static_cast<I>(used[k] < columns.own.first ? k : k + gap);
  }
  return placed(std::move(table), requested.device());
}

template struct Halo<std::int32_t>;
template struct Halo<std::int64_t>;

}  // namespace sparsa::mpi
