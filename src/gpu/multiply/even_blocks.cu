// Square blocks times one column, where no row is much longer than the others. A few lanes lie
// across one block, and a *crew* of them across one or more *slots* for neighbouring blocks of a
// row. Each lane sums in a register, so nothing goes through shared memory.

#include <algorithm>

#include "core/instantiate.hpp"
#include "gpu/multiply/kernels.hpp"
#include "gpu/multiply/pack.cuh"
#include "gpu/multiply/row_survey.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/load_once.cuh"

namespace sparsa::gpu {
namespace {

constexpr int threads = 128;

struct Crews {
  int slots;
  int in_team;
  Divisor by_lanes;
};

/// Each lane loads `Run` values of one scalar row from each of `InFlight` blocks at once.
template <int Side, int Run, int InFlight, int Resident, bool Once, class V, Index I>
__global__ void __launch_bounds__(threads, Resident)
    even_blocks_kernel(const Product<V, I> product, const Crews crews) {
  constexpr int runs = Side / Run;
  constexpr int slot_lanes = Side * runs;
  using Values = Pack<V, Run>;
  const BlockRows<V, I>& a = product.a;
  const int crew = FullTeam::rank() / crews.by_lanes;
  const int slot = FullTeam::rank() / slot_lanes - crew * crews.slots;
  const int place = FullTeam::rank() % slot_lanes;
  const std::int64_t row = index_in_grid<FullTeam>() * crews.in_team + crew;
  const bool works = crew < crews.in_team && row < a.rows;
  const I last = works ? a.offsets[row + 1] : 0;
  const Values* const values = reinterpret_cast<const Values*>(a.values) + place;
  const Values* const x = reinterpret_cast<const Values*>(product.x.data) + place % runs;

  V sum(0);
  for (I left = works ? last - a.offsets[row] - slot : 0; FullTeam::any(left > 0);
       left -= InFlight * crews.slots) {
    I column[InFlight];
    Values value[InFlight];
    unrolled<InFlight>([&](int step) {
      // Steps past the end repeat a load, which is cheaper than branching around it.
      const I k = greater<I>(last - greater<I>(left - step * crews.slots, 1), 0);
      column[step] = a.indices[k];
      const Values* const from = values + std::int64_t{k} * slot_lanes;
      value[step] = Once ? load_once(from) : *from;
    });
    FullTeam::sync();  // Keeps the compiler from putting a load behind the use of another.
    unrolled<InFlight>([&](int step) {
      const Values factor = x[std::int64_t{column[step]} * runs];
      V more = sum;
      unrolled<Run>([&](int j) { more += a.meaning(value[step].at[j]) * factor.at[j]; });
      sum = left > step * crews.slots ? more : sum;
    });
  }
  for (int distance = 1; distance < crews.slots; distance *= 2) {
    const V other = FullTeam::shuffle(sum, FullTeam::rank() + distance * slot_lanes);
    if (slot + distance < crews.slots) sum += other;
  }
  if (runs == 2) sum += FullTeam::shuffle_xor(sum, 1);
  if (works && slot == 0 && place % runs == 0) product.store(row * Side + place / runs, 0, sum);
}

template <int Side, int Run, int InFlight, int Resident, class V, Index I>
bool launch_with(Backend backend, const Product<V, I>& product,
                 const detail::PatternAnalysis& analysis) {
  const BlockRows<V, I>& a = product.a;
  if (!is_aligned<Pack<V, Run>>(a.values) || !is_aligned<Pack<V, Run>>(product.x.data))
    return false;

  constexpr int slot_lanes = Side * Side / Run;
  constexpr int most_slots = max_team_size / slot_lanes;
  constexpr int blocks_per_slot = 4;
  const std::int64_t typical_row = a.nnz / a.rows;
  const int in_team = most_slots / static_cast<int>(std::clamp<std::int64_t>(
                                       typical_row / blocks_per_slot, 1, most_slots));
  const int slots = most_slots / in_team;
  const std::int64_t crews_of_gpu = std::int64_t{Resident} * threads / max_team_size * in_team *
                                    properties(backend.device.id()).multiprocessors;
  // The longest row must take no longer than a launch, or than a crew's share of the whole.
  constexpr int blocks_in_launch_time = 32;
  if (longest_row_of<I>(a, analysis) >
      std::max<std::int64_t>(blocks_in_launch_time * slots, 2 * (a.nnz / crews_of_gpu)))
    return false;

  // Values that fit the cache should stay there. Short rows read a line in several steps, and lose
  // it in between unless the cache is under little pressure.
  const double caches = caches_filled(backend.device, a);
  const bool once = caches > 0.87 && (caches < 3 || ceil_div(a.nnz, a.rows) > 7);
  constexpr int in_flight = loads_of<V>(InFlight);
  launch(backend,
         once ? even_blocks_kernel<Side, Run, in_flight, Resident, true, V, I>
              : even_blocks_kernel<Side, Run, in_flight, Resident, false, V, I>,
         {ceil_div(a.rows, in_team * (threads / max_team_size)), threads}, product,
         {slots, in_team, Divisor(slots * slot_lanes)});
  return true;
}

}  // namespace

template <class V, Index I>
bool multiply_even_blocks(Backend backend, const Product<V, I>& product,
                          const detail::PatternAnalysis& analysis) {
  const BlockShape shape = product.a.shape;
  if (shape.rows != shape.cols || shape.layout != Layout::row_major || product.x.row_stride != 1)
    return false;
  switch (shape.rows) {
    case 2:
      return launch_with<2, 2, 4, 10>(backend, product, analysis);
    case 3:
      return launch_with<3, 3, 3, 10>(backend, product, analysis);
    case 4:
      return launch_with<4, 2, 4, 10>(backend, product, analysis);
    case 6:
      return launch_with<6, 6, 3, 6>(backend, product, analysis);
    default:
      return false;
  }
}

#define SPARSA_INSTANTIATE(T, I)                                                     \
  template bool multiply_even_blocks(Backend, const Product<Native<Backend, T>, I>&, \
                                     const detail::PatternAnalysis&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
