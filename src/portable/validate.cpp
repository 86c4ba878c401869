#include "portable/validate.hpp"

#include <limits>
#include <type_traits>

#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Index I>
std::int64_t first_out_of_range(Backend backend, const I* indices, std::int64_t count,
                                std::int64_t size) {
  const auto limit = static_cast<std::make_unsigned_t<I>>(
      lesser<std::uint64_t>(size, std::numeric_limits<I>::max() + 1ULL));
  const auto is_outside = [=] SPARSA_KERNEL(std::int64_t k) -> int {
    return static_cast<std::make_unsigned_t<I>>(indices[k]) >= limit;
  };
  // Whether there is one is quicker to tell than where.
  if (reduce(backend, count, 0, BitOr{}, is_outside) == 0) return count;
  return reduce(backend, count, count, Min{},
                [=] SPARSA_KERNEL(std::int64_t k) { return is_outside(k) != 0 ? k : count; });
}

template <class Backend, Index I>
std::int64_t first_bad_offset(Backend backend, const I* offsets, std::int64_t segments,
                              std::int64_t nnz) {
  const std::int64_t count = segments + 1;
  return reduce(backend, count, count, Min{}, [=] SPARSA_KERNEL(std::int64_t s) {
    const bool rises = s == 0 ? offsets[s] == 0 : offsets[s] >= offsets[s - 1];
    const bool within = s == segments ? offsets[s] == nnz : offsets[s] <= nnz;
    return rises && within ? count : s;
  });
}

template <class Backend, Index I>
std::int64_t first_unsorted_segment(Backend backend, const I* offsets, std::int64_t segments,
                                    const I* indices, std::int64_t nnz) {
  // Indices may step down only where a segment starts. Counting both kinds of step needs no search.
  const auto steps_down = [=]
      SPARSA_KERNEL(std::int64_t k) { return k > 0 && k < nnz && indices[k] <= indices[k - 1]; };
  const I steps =
      reduce(backend, greater<std::int64_t>(nnz - 1, 0), I{0}, Plus{},
             [=] SPARSA_KERNEL(std::int64_t k) -> I { return indices[k + 1] <= indices[k]; });
  const I allowed = reduce(backend, segments, I{0}, Plus{}, [=] SPARSA_KERNEL(std::int64_t s) -> I {
    return offsets[s] < offsets[s + 1] && steps_down(offsets[s]);
  });
  if (steps == allowed) return segments;

  return reduce(backend, nnz, segments, Min{}, [=] SPARSA_KERNEL(std::int64_t k) {
    if (!steps_down(k)) return segments;
    const std::int64_t s = segment_of(offsets, std::int64_t{0}, segments, k);
    return offsets[s] == k ? segments : s;
  });
}

#define SPARSA_INSTANTIATE(I)                                                             \
  template std::int64_t first_out_of_range(Target, const I*, std::int64_t, std::int64_t); \
  template std::int64_t first_bad_offset(Target, const I*, std::int64_t, std::int64_t);   \
  template std::int64_t first_unsorted_segment(Target, const I*, std::int64_t, const I*,  \
                                               std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
