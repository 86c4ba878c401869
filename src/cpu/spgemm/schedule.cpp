#include "cpu/spgemm/schedule.hpp"

#include <algorithm>
#include <cstring>

#include "core/instantiate.hpp"
#include "cpu/row_parts.hpp"
#include "cpu/spgemm/row_masks.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {
namespace {

/// In products: about 30 microseconds, which pays for waking a thread and evens out the finish.
constexpr std::int64_t task_cost = 1 << 14;
constexpr std::int64_t cost_of_a_row = 12;
/// Shorter rows of B are often twins by chance, which only upsets the branch predictor.
constexpr int shortest_useful_twin = 8;

template <Index I>
Likeness likeness(Pattern<I> a, I row) {
  const I length = a.length(row);
  if (row == 0 || length == 0) return Likeness::none;
  const I* const columns = a.indices + a.offsets[row];
  const I* const before = a.indices + a.offsets[row - 1];
  const I step = columns[0] - before[0];
  // One branch for the three tests, because each alone is hard to predict in an irregular matrix.
  const I last_step = columns[length - 1] - columns[a.offsets[row] > 0 ? -1 : 0];
  if ((((columns - before) ^ length) | (step & ~I{1}) | (step ^ last_step)) != 0) {
    return Likeness::none;
  }
  I differences = 0;
  for (I k = 1; k < length - 1; ++k) differences |= (columns[k] - before[k]) ^ step;
  if (differences != 0) return Likeness::none;
  return step == 0 ? Likeness::twin : Likeness::shifted;
}

/// How a row of A * B relates to the one before it.
template <Index I>
Likeness product_likeness(Pattern<I> a, const Likeness* b_likeness, I row) {
  const Likeness in_a = likeness(a, row);
  if (in_a != Likeness::shifted) return in_a;
  const bool all_shifted = b_likeness != nullptr &&
                           std::all_of(a.indices + a.offsets[row], a.indices + a.offsets[row + 1],
                                       [=](I k) { return b_likeness[k] == Likeness::shifted; });
  return all_shifted ? Likeness::shifted : Likeness::none;
}

/// From how many products on a row is crowded. None is where the sums of all columns would outgrow
/// the cache, or where the rows of B are long clusters, which masks take in fewer steps.
template <Index I>
std::int64_t fewest_crowded_products(Pattern<I> b) {
  constexpr I most_columns = 1 << 18;
  constexpr I columns_swept_for_a_product = 24;
  if (b.cols > most_columns) return INT64_MAX;
  const bool clustered = b.nnz > std::int64_t{8} * b.rows && sample_words_per_entry(b) < 0.3;
  return clustered ? INT64_MAX : b.cols / columns_swept_for_a_product;
}

template <Index I>
struct Part {
  std::vector<I> task_rows;
  std::int64_t cost = 0;
  std::int64_t most_drafted = 0;
  std::int64_t work_in_many = 0;
};

template <Index I>
Part<I> schedule_part(Pattern<I> a, Pattern<I> b, const Likeness* b_likeness, I first, I last,
                      std::int64_t fewest_crowded, RowKind* kinds) {
  // A task has to work out its first row afresh, so it ends among like rows only when it is long,
  // or when there are too few rows to go round otherwise.
  const I rows_to_pay_for_a_start = std::clamp<I>(a.rows / (4 * cpu_threads()), 4, 64);
  constexpr std::int64_t products_to_pay_for_a_bundle = 20;
  Part<I> part;
  std::int64_t products = 0;
  std::int64_t task_end = 0;
  I task_start = first;
  for (I row = first; row < last; ++row) {
    const I length = a.length(row);
    // Like rows have equal products, so those of the row before tell whether it pays to look.
    const bool may_follow = products >= products_to_pay_for_a_bundle && length > 1;
    Likeness like = may_follow ? product_likeness(a, b_likeness, row) : Likeness::none;
    if (like == Likeness::none) {
      products = 0;
      for (I p = a.offsets[row]; p < a.offsets[row + 1]; ++p) products += b.length(a.indices[p]);
    }
    if (part.cost >= task_end &&
        (like == Likeness::none ||
         (row - task_start >= rows_to_pay_for_a_start && part.cost >= task_end + task_cost))) {
      part.task_rows.push_back(task_start = row);
      task_end = part.cost + task_cost;
      like = Likeness::none;
    }
    RowKind kind = like == Likeness::twin ? RowKind::twin : RowKind::shifted;
    if (like == Likeness::none) {
      const RowKind if_not_copied = products >= fewest_crowded ? RowKind::crowded : RowKind::many;
      const RowKind if_not_few = length == 1 ? RowKind::copied : if_not_copied;
      kind = greater(products, length) <= most_few_products ? RowKind::few : if_not_few;
    }
    kinds[row] = kind;
    part.most_drafted +=
        kind == RowKind::few || kind == RowKind::crowded ? lesser(products, b.cols) : 0;
    part.work_in_many += kind == RowKind::many ? products + length : 0;
    part.cost += products + length + cost_of_a_row;
  }
  return part;
}

}  // namespace

template <Index I>
Schedule<I>::Schedule(Pattern<I> a, Pattern<I> b) : kinds(a.rows, Device::cpu()) {
  if (a.nnz >= b.rows && b.nnz > std::int64_t{4} * b.rows) {
    b_likeness = {b.rows, Device::cpu()};
    for_each_row(b, [b, out = b_likeness.data()](I row) {
      const Likeness like = likeness(b, row);
      out[row] =
          like == Likeness::twin && b.length(row) < shortest_useful_twin ? Likeness::none : like;
    });
    b_has_twins =
        std::memchr(b_likeness.data(), static_cast<int>(Likeness::twin), b.rows) != nullptr;
  }

  const int part_total = part_count(a);
  const std::int64_t fewest_crowded = fewest_crowded_products(b);
  std::vector<Part<I>> parts(part_total);
  for_each_task(part_total, part_total, [&](std::int64_t part) {
    parts[part] = schedule_part(a, b, b_likeness.data(), first_row(a, part, part_total),
                                first_row(a, part + 1, part_total), fewest_crowded, kinds.data());
  });

  for (const Part<I>& part : parts) {
    task_rows.insert(task_rows.end(), part.task_rows.begin(), part.task_rows.end());
    cost += part.cost;
    most_drafted += part.most_drafted;
    work_in_many += part.work_in_many;
  }
  task_rows.push_back(a.rows);
}

template <Index I>
int Schedule<I>::threads() const {
  return part_count(cost);
}

#define SPARSA_INSTANTIATE(I) template struct Schedule<I>;
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
