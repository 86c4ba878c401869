// Parallel loops on the CPU, under the names that the GPU gives them too. The callables must not
// throw.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/native.hpp"

namespace sparsa::cpu {

/// How many equal parts `count` light steps are worth splitting into. The team comes as a whole, so
/// once it is called, another thread costs next to nothing.
inline int part_count(std::int64_t count) {
  constexpr std::int64_t steps_to_pay_for_the_team = 1 << 15;
  constexpr std::int64_t steps_to_pay_for_a_thread = 1 << 11;
  if (count < steps_to_pay_for_the_team) return 1;
  return static_cast<int>(
      lesser<std::int64_t>(count / steps_to_pay_for_a_thread, omp_get_max_threads()));
}

/// Calls `body(part, first, last)` for each of `parts` equal slices of [0, count), in parallel. The
/// slices do not depend on how many threads OpenMP really grants.
template <class Body>
void for_each_part(std::int64_t count, int parts, Body body) {
  if (parts == 1) return body(0, std::int64_t{0}, count);
  // The whole team comes, since libgomp ends the threads that a region leaves out.
#pragma omp parallel for schedule(static)
  for (int part = 0; part < parts; ++part) {
    body(part, count * part / parts, count * (part + 1) / parts);
  }
}

/// Calls `body(i)` for each i in [0, count).
template <class Body>
void for_each(Backend, std::int64_t count, Body body) {
  for_each_part(count, part_count(count), [=](int, std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) body(i);
  });
}

/// Calls `body(row, k)` for each entry k in [first, last), in order.
template <Index I, class Body>
void for_each_entry_in(Pattern<I> a, std::int64_t first, std::int64_t last, Body body) {
  I k = static_cast<I>(first);
  for (I row = segment_of(a.offsets, I{0}, a.rows, first); k < last; ++row) {
    const I end = lesser(a.offsets[row + 1], static_cast<I>(last));
    for (; k < end; ++k) body(row, k);
  }
}

/// Calls `body(row, k)` for each entry k, balanced by entries.
template <Index I, class Body>
void for_each_entry(Backend, Pattern<I> a, Body body) {
  for_each_part(a.nnz, part_count(a.nnz), [=](int, std::int64_t first, std::int64_t last) {
    for_each_entry_in(a, first, last, body);
  });
}

/// Combines `map(k)` over [first, last): a long run in four chains, which a core can overlap.
/// The compiler does better with integers, whose order it may change itself.
template <class Result, class Combine, class Map>
[[gnu::always_inline]] inline Result reduce_run(std::int64_t first, std::int64_t last,
                                                Result identity, const Combine& combine,
                                                const Map& map) {
  Result result = identity;
  if (!std::is_integral_v<Result> && last - first >= 64) {
    Result chains[4] = {identity, identity, identity, identity};
    for (; first + 4 <= last; first += 4) {
      for (int c = 0; c < 4; ++c) chains[c] = combine(chains[c], map(first + c));
    }
    result = combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
  }
  for (; first < last; ++first) result = combine(result, map(first));
  return result;
}

/// Combines `map(i)` over [0, count), in an order that depends only on the count and the threads.
template <class Result, class Combine, class Map>
Result reduce(Backend, std::int64_t count, Result identity, Combine combine, Map map) {
  const auto reduce_slice = [=](std::int64_t first, std::int64_t last) {
    return reduce_run(first, last, identity, combine, map);
  };
  const int parts = part_count(count);
  if (parts == 1) return reduce_slice(0, count);

  std::vector<Result> partial(parts);
  for_each_part(count, parts, [&](int part, std::int64_t first, std::int64_t last) {
    partial[part] = reduce_slice(first, last);
  });
  return std::accumulate(partial.begin(), partial.end(), identity, combine);
}

/// Replaces each element by the sum of those before it.
template <Index I>
void exclusive_scan(Backend, I* data, std::int64_t count) {
  const int parts = part_count(count);
  std::vector<I> before(parts + 1);
  if (parts > 1) {
    for_each_part(count, parts, [&](int part, std::int64_t first, std::int64_t last) {
      if (part + 1 < parts) before[part + 1] = std::reduce(data + first, data + last);
    });
    std::inclusive_scan(before.begin(), before.end(), before.begin());
  }
  for_each_part(count, parts, [&](int part, std::int64_t first, std::int64_t last) {
    I sum = before[part];
    for (std::int64_t i = first; i < last; ++i) sum += std::exchange(data[i], sum);
  });
}

}  // namespace sparsa::cpu
