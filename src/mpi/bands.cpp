#include "mpi/bands.hpp"

#include <algorithm>

#include "mpi/numbering.hpp"

namespace sparsa::mpi {
namespace {

/// Own columns become `own`, and ghosts what the table says.
template <Index I>
Band<I> cut(LocalPattern<I> a, const Columns& columns, Window rows, Window own, std::int64_t cols,
            const I* ghosts) {
  Band<I> band;
  band.rows = rows;
  band.cols = cols;
  if (rows.size() == 0 || (rows.size() == a.rows && cols == columns.count())) return band;

  I first = 0;
  I last = 0;
  copy(a.offsets + rows.first, a.device, &first, Device::cpu(), 1);
  copy(a.offsets + rows.last, a.device, &last, Device::cpu(), 1);
  band.first_entry = first;
  band.offsets = {rows.size() + 1, a.device};
  band.indices = {last - first, a.device};
  band.analysis = std::make_unique<sparsa::detail::PatternAnalysis>(a.device);
  part_steps::renumber<I>(a.offsets + rows.first, rows.size() + 1, {0, a.nnz + 1}, -first, nullptr,
                          band.offsets.data(), a.device);
  part_steps::renumber(a.indices + first, last - first, columns.own, own.first - columns.own.first,
                       ghosts, band.indices.data(), a.device);
  return band;
}

template <Index I>
Window reach_of(const Band<I>& band, Window own) {
  if (band.rows.size() == 0) return {};
  if (band.offsets.empty()) return {0, own.size()};
  Window reach{own.size(), 0};
  for (const I col : band.indices.to_vector()) {
    if (!own.contains(col)) continue;
    reach = {std::min(reach.first, col - own.first), std::max(reach.last, col - own.first + 1)};
  }
  return reach.size() > 0 ? reach : Window();
}

}  // namespace

template <Index I>
Bands<I>::Bands(LocalPattern<I> a, const Columns& columns, const Halo<I>& halo) {
  // A thin middle band hides too little to pay for two more products and the indices' copy.
  const Window middle = halo.interior.size() >= a.rows / 8 ? halo.interior : Window();
  const std::int64_t count = columns.own.size();
  inner = cut<I>(a, columns, middle, {0, count}, count, nullptr);

  const std::int64_t lower = halo.exchange.received_from_lower();
  const Window own{lower, lower + count};
  const Buffer<I> ghosts = halo.places(columns, count);
  const std::array rows{Window{0, middle.first}, Window{middle.last, a.rows}};
  for (const int side : {0, 1}) {
    outer[side] = cut(a, columns, rows[side], own, std::ssize(halo.used) + count, ghosts.data());
    outer[side].reach = reach_of(outer[side], own);
  }
  auto& [upper, bottom] = outer;
  if (upper.reach.last > bottom.reach.first && bottom.reach.size() > 0) {
    // What both reach is copied once.
    upper.reach = {std::min(upper.reach.first, bottom.reach.first),
                   std::max(upper.reach.last, bottom.reach.last)};
    bottom.reach = {};
  }
  a.device.synchronize();  // Products may run on other streams.
}

template struct Bands<std::int32_t>;
template struct Bands<std::int64_t>;

}  // namespace sparsa::mpi
