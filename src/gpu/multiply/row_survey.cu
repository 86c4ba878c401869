#include "gpu/multiply/row_survey.hpp"

#include "core/instantiate.hpp"
#include "gpu/primitives/reduce.cuh"
#include "gpu/runtime/algorithms.hpp"

namespace sparsa::gpu {
namespace {

/// Runs of equal rows are cut at multiples of this, which every height divides.
constexpr int longest_run = 240;

/// How many groups there would be at each height.
struct Tally {
  std::int64_t groups[most_rows_in_group];

  __device__ friend Tally operator+(Tally a, const Tally& b) {
    for (int k = 0; k < most_rows_in_group; ++k) a.groups[k] += b.groups[k];
    return a;
  }
};

/// Marks the rows that do not repeat the row before.
template <Index I>
Buffer<bool> mark_changes(Backend backend, Pattern<I> a) {
  auto marks = Buffer<bool>::zeros(a.rows, backend.device);
  bool* const changes = marks.data();
  for_each_entry(backend, a, [=] __device__(I row, I k) {
    const I length = a.length(row);
    if (row == 0 || a.length(row - 1) != length || a.indices[k] != a.indices[k - length])
      changes[row] = true;
  });
  return marks;
}

template <Index I>
__device__ int place_in_run(Pattern<I> a, const bool* changes, std::int64_t row) {
  int place = 0;
  if (a.length(static_cast<I>(row)) == 0) return place;
  while ((row - place) % longest_run != 0 && !changes[row - place]) ++place;
  return place;
}

template <Index I>
RowGroups<I> find_groups(Backend backend, Pattern<I> a) {
  const Buffer<bool> marks = mark_changes(backend, a);
  const bool* const changes = marks.data();
  const Tally tally = reduce(backend, a.rows, Tally{}, Plus{}, [=] __device__(std::int64_t row) {
    const int place = place_in_run(a, changes, row);
    Tally own{};
    for (int k = 0; k < most_rows_in_group; ++k) own.groups[k] = place % (k + 1) == 0 ? 1 : 0;
    return own;
  });
  // Reading a row of X takes as long as using it for three rows of A.
  const auto cost = [&](int height) { return tally.groups[height - 1] * (3 + height); };
  int height = 1;
  for (int other = 2; other <= most_rows_in_group; ++other) {
    if (cost(other) < cost(height)) height = other;
  }
  if (height == 1) return {};

  Buffer<I> groups_before(std::int64_t{a.rows} + 1, backend.device);
  Buffer<I> starts(tally.groups[height - 1] + 1, backend.device);
  I* const before = groups_before.data();
  I* const start = starts.data();
  for_each(backend, groups_before.size(), [=] __device__(std::int64_t row) {
    before[row] = row < a.rows && place_in_run(a, changes, row) % height == 0 ? 1 : 0;
  });
  exclusive_scan(backend, before, groups_before.size());
  for_each(backend, groups_before.size(), [=] __device__(std::int64_t row) {
    if (row == a.rows || before[row] != before[row + 1]) start[before[row]] = static_cast<I>(row);
  });
  return {height, std::move(starts)};
}

template <Index I>
I longest_row(Backend backend, Pattern<I> a) {
  return reduce(backend, a.rows, I{0}, Max{},
                [=] __device__(std::int64_t row) { return a.length(static_cast<I>(row)); });
}

template <Index I>
struct LongestRow {
  I length;
};

}  // namespace

template <Index I>
I longest_row_of(Pattern<I> a, const detail::PatternAnalysis& analysis) {
  const auto find = [&](Device home) { return LongestRow<I>{longest_row(Backend{home}, a)}; };
  return analysis.get<LongestRow<I>>(find)->length;
}

template <Index I>
std::shared_ptr<const RowGroups<I>> row_groups_of(Pattern<I> a,
                                                  const detail::PatternAnalysis& analysis) {
  return analysis.get<RowGroups<I>>([&](Device home) { return find_groups(Backend{home}, a); });
}

#define SPARSA_INSTANTIATE(I)                                            \
  template I longest_row_of(Pattern<I>, const detail::PatternAnalysis&); \
  template std::shared_ptr<const RowGroups<I>> row_groups_of(Pattern<I>, \
                                                             const detail::PatternAnalysis&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
