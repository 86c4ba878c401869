#include "mpi/extension.hpp"

#include <algorithm>
#include <numeric>

#include "core/instantiate.hpp"
#include "mpi/numbering.hpp"

namespace sparsa::mpi {
namespace {

constexpr Device host = Device::cpu();

template <Index I>
Buffer<I> gathered_to_host(const I* from, const Buffer<I>& positions) {
  Buffer<I> picked(positions.size(), positions.device());
  part_steps::gather(from, positions, picked.data());
  return on_host(std::move(picked));
}

/// Where the rows that other ranks ask for start, and their lengths.
template <Index I>
struct Requested {
  Requested(const Halo<I>& halo, LocalPattern<I> b)
      : starts(gathered_to_host(b.offsets, halo.requested)),
        lengths(gathered_to_host(b.offsets + 1, halo.requested)) {
    for (std::int64_t k = 0; k < starts.size(); ++k) lengths.data()[k] -= starts.data()[k];
  }

  Buffer<I> positions(std::int64_t count) const {
    Buffer<I> all(count, host);
    I* next = all.data();
    for (std::int64_t k = 0; k < starts.size(); ++k) {
      std::iota(next, next + lengths.data()[k], starts.data()[k]);
      next += lengths.data()[k];
    }
    return all;
  }

  Buffer<I> starts;
  Buffer<I> lengths;
};

template <Index I>
Buffer<std::int64_t> global_ids(const Buffer<I>& local, const Columns& columns) {
  Buffer<std::int64_t> ids(local.size(), host);
  std::ranges::transform(span_of(local), ids.data(), [&](I col) { return columns.global(col); });
  return ids;
}

/// Puts the rows that have arrived around the rank's own, of which `lower_rows` go above. Returns
/// where the caller is to write the indices of its own.
template <Index I>
I* stack(ExtendedPattern<I>& result, LocalPattern<I> own, std::vector<I> lengths,
         std::int64_t lower_rows, const Buffer<I>& indices) {
  const std::int64_t rows = own.rows + std::ssize(lengths);
  const std::int64_t lower = result.route.entries.received_from_lower();
  sparsa::detail::check_sizes<I>(rows, result.cols, own.nnz + indices.size());
  result.offsets = {rows + 1, own.device};
  result.indices = {own.nnz + indices.size(), own.device};

  // Of the rows above come their starts, and of those below their ends.
  const auto middle = lengths.begin() + lower_rows;
  std::exclusive_scan(lengths.begin(), middle, lengths.begin(), I{0});
  std::inclusive_scan(middle, lengths.end(), middle, std::plus(), static_cast<I>(lower + own.nnz));
  I* const own_offsets = result.offsets.data() + lower_rows;
  copy(lengths.data(), host, result.offsets.data(), own.device, lower_rows);
  part_steps::renumber<I>(own.offsets, own.rows + 1, {0, own.nnz + 1}, lower, nullptr, own_offsets,
                          own.device);
  copy(lengths.data() + lower_rows, host, own_offsets + own.rows + 1, own.device,
       lengths.end() - middle);

  I* const own_indices = result.indices.data() + lower;
  copy(indices.data(), host, result.indices.data(), own.device, lower);
  copy(indices.data() + lower, host, own_indices + own.nnz, own.device, indices.size() - lower);
  return own_indices;
}

}  // namespace

template <Index I>
Buffer<I> fetch_lengths(const Halo<I>& a_halo, LocalPattern<I> b) {
  return a_halo.exchange(Requested<I>(a_halo, b).lengths.data());
}

template <Index I>
ExtendedPattern<I> extend_for_product(const Columns& a_columns, const Halo<I>& a_halo,
                                      LocalPattern<I> b, const Columns& b_columns) {
  const Requested<I> requested(a_halo, b);
  const Buffer<I> used_lengths = a_halo.exchange(requested.lengths.data());
  Route<I> route{a_halo.exchange.expanded(requested.lengths.data()), {}};
  route.positions = placed(requested.positions(route.entries.sent()), b.device);
  const Buffer<std::int64_t> ids =
      route.entries(global_ids(gathered_to_host(b.indices, route.positions), b_columns).data());
  if (a_columns.ghosts.empty()) return {std::move(route), b_columns, b_columns.count()};

  Numbering numbering(b_columns.parts, {b_columns.ghosts, span_of(ids)});
  ExtendedPattern<I> result{std::move(route), {}, numbering.columns().count()};
  std::vector<I> lengths(a_columns.ghosts.size());
  for (std::int64_t k = 0; k < used_lengths.size(); ++k) {
    lengths[a_columns.own.among_others(a_halo.used[k])] = used_lengths.data()[k];
  }
  I* const own =
      stack(result, b, std::move(lengths), a_columns.own.first, numbering.of<I>(span_of(ids)));
  renumber(b.indices, b.nnz, b_columns, numbering, own, b.device);
  result.result_columns = std::move(numbering).columns();
  return result;
}

template <Index I>
ExtendedPattern<I> extend_for_transpose(const Partition& rows, LocalPattern<I> a,
                                        const Columns& columns) {
  const Communicator& ranks = rows.communicator();
  part_steps::Entries<I> outside = a.outside(columns.own);
  const Buffer<I> row_of = on_host(std::move(outside.rows));
  const Buffer<I> col_of = on_host(std::move(outside.cols));
  const Buffer<I> position_of = on_host(std::move(outside.positions));

  std::vector<int> owners(columns.ghosts.size());
  std::ranges::transform(columns.ghosts, owners.begin(),
                         [&](std::int64_t id) { return columns.parts.owner(id); });
  std::vector<std::int64_t> next(ranks.size());
  for (const I col : span_of(col_of)) ++next[owners[columns.own.among_others(col)]];
  const Exchange entries(ranks, next);
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});

  Buffer<std::int64_t> sent_rows(entries.sent(), host);
  Buffer<I> sent_cols(entries.sent(), host);
  Buffer<I> positions(entries.sent(), host);
  const std::int64_t first_row = rows.own().first;
  for (std::int64_t k = 0; k < entries.sent(); ++k) {
    const std::int64_t ghost = columns.own.among_others(col_of.data()[k]);
    const std::int64_t at = next[owners[ghost]]++;
    sent_rows.data()[at] = first_row + row_of.data()[k];
    sent_cols.data()[at] =
        static_cast<I>(columns.ghosts[ghost] - columns.parts.of(owners[ghost]).first);
    positions.data()[at] = position_of.data()[k];
  }
  const Buffer<std::int64_t> new_rows = entries(sent_rows.data());
  Buffer<I> new_cols = entries(sent_cols.data());

  std::vector<std::int64_t> ghosts;
  std::vector<I> lengths;
  for (std::int64_t k = 0; k < new_rows.size(); ++k) {
    if (ghosts.empty() || ghosts.back() != new_rows.data()[k]) {
      ghosts.push_back(new_rows.data()[k]);
      lengths.push_back(0);
    }
    ++lengths.back();
    new_cols.data()[k] += static_cast<I>(columns.own.first);
  }
  ExtendedPattern<I> result{{entries, placed(std::move(positions), a.device)},
                            columns_with(rows, std::move(ghosts)),
                            columns.count()};
  if (lengths.empty()) return result;
  I* const own = stack(result, a, std::move(lengths), result.result_columns.own.first, new_cols);
  copy(a.indices, a.device, own, a.device, a.nnz);
  return result;
}

#define SPARSA_INSTANTIATE_PATTERNS(I)                                                            \
  template Buffer<I> fetch_lengths(const Halo<I>&, LocalPattern<I>);                              \
  template ExtendedPattern<I> extend_for_product(const Columns&, const Halo<I>&, LocalPattern<I>, \
                                                 const Columns&);                                 \
  template ExtendedPattern<I> extend_for_transpose(const Partition&, LocalPattern<I>,             \
                                                   const Columns&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERNS)

}  // namespace sparsa::mpi
