// Chooses the kernel for a product. Tiles take any rows. Where an owner's rows are known to be
// even, there are kernels with less to do.

#include "gpu/multiply/multiply.hpp"

#include "core/instantiate.hpp"
#include "gpu/multiply/kernels.hpp"
#include "gpu/multiply/row_survey.hpp"

namespace sparsa::gpu {
namespace {

/// No slab of the kernel for several columns is narrower, unless it is the only one.
constexpr int narrowest_slab = 8;

/// Of a matrix near the size of the cache, a part then stays there from call to call.
template <class V, Index I>
bool pays_to_load_once(Device device, const BlockRows<V, I>& a) {
  const double caches = caches_filled(device, a);
  const bool outweighs_vectors = std::int64_t{a.nnz} * a.shape.cols >= std::int64_t{8} * a.rows;
  return outweighs_vectors && caches > 0.6 && caches < (a.shape.size() == 1 ? 1.5 : 3);
}

/// `is_done` is asked once the memory has been taken.
template <class V, Index I, class IsDone>
void multiply_by_tiles(Backend backend, const Product<V, I>& product,
                       const detail::PatternAnalysis* analysis, IsDone is_done) {
  const BlockShape shape = product.a.shape;
  const bool one = product.columns == 1;
  const TileSize size{one ? vector_capacity<V>(shape) : tile_capacity<V>(shape),
                      one ? Columns::one : Columns::several, shape.rows * sizeof(V)};
  const auto kept = schedule_of<I>(backend, product.a, size, analysis);
  const Schedule<I>& schedule = *kept;

  PieceWorkspace own;
  const bool shares = schedule.piece_count == 0 ||
                      (!kept->workspace.sums.empty() &&
                       runs_in_turn_with(backend.device, kept->workspace.sums.device()));
  if (!shares) {
    own = {{static_cast<std::int64_t>(product.columns * schedule.piece_count * size.sum_bytes),
            backend.device},
           Buffer<int>::zeros(ceil_div(product.columns, narrowest_slab) * schedule.piece_count,
                              backend.device)};
  }
  if (is_done()) return;
  PieceWorkspace& workspace = shares ? kept->workspace : own;
  const ScheduledProduct<V, I> scheduled{
      product, schedule, reinterpret_cast<V*>(workspace.sums.data()), workspace.finished.data(),
      one && pays_to_load_once(backend.device, product.a)};
  one ? multiply_vector(backend, scheduled) : multiply_matrix(backend, scheduled);
}

template <class V, Index I>
bool multiply_if_even(Backend backend, const Product<V, I>& product,
                      const detail::PatternAnalysis* analysis) {
  return analysis != nullptr && product.a.order == nullptr &&
         (product.columns == 1 ? multiply_even_blocks(backend, product, *analysis)
                               : multiply_even_rows(backend, product, *analysis));
}

}  // namespace

template <class V, Index I>
void multiply(Backend backend, const Product<V, I>& product,
              const detail::PatternAnalysis* analysis) {
  if (!fits_tiles(product.a.shape)) return multiply_large_blocks(backend, product);
  if (multiply_if_even(backend, product, analysis)) return;
  multiply_by_tiles(backend, product, analysis, [] { return false; });
}

// Which kernel will run is not yet known, so each gets what it would need.
template <class V, Index I>
void multiply_after(const std::function<void()>& earlier, Backend backend,
                    const Product<V, I>& product, const detail::PatternAnalysis* analysis) {
  const BlockRows<V, I>& a = product.a;
  if (!fits_tiles(a.shape)) {
    earlier();
    return multiply_large_blocks(backend, product);
  }
  if (analysis != nullptr && a.order == nullptr) {
    if (product.columns > 1 || a.shape.size() > 1) longest_row_of<I>(a, *analysis);
    if (product.columns > 1 && a.shape.size() == 1) row_groups_of<I>(a, *analysis);
  }
  multiply_by_tiles(backend, product, analysis, [&] {
    earlier();
    return multiply_if_even(backend, product, analysis);
  });
}

#define SPARSA_INSTANTIATE(T, I)                                         \
  template void multiply(Backend, const Product<Native<Backend, T>, I>&, \
                         const detail::PatternAnalysis*);                \
  template void multiply_after(const std::function<void()>&, Backend,    \
                               const Product<Native<Backend, T>, I>&,    \
                               const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
