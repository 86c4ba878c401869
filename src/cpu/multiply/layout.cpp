#include "cpu/multiply/layout.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "cpu/multiply/multiply.hpp"
#include "cpu/multiply/sharing.hpp"
#include "cpu/multiply/slices.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

using std::int64_t;

template <RealValue R, Index I>
class SlicedLayout final : public VectorLayout<Backend, R, I> {
 public:
  SlicedLayout(Backend backend, const BlockRows<R, I>& a)
      : slices_(a), values_(slices_.end().value, backend.device) {
    refresh(backend, a);
  }

  void multiply(Backend backend, const Product<R, I>& product) const override {
    if (product.x.row_stride != 1) return cpu::multiply(backend, product, nullptr);
    const Sharing sharing(product, product.a.nnz * (sizeof(R) + sizeof(std::uint16_t)));
    sharing.for_each_piece(
        [product, this, kernel = slices_kernel<R, I>(), pieces = sharing.pieces()](int64_t piece) {
          kernel(product, slices_, values_.data(), first_window(piece, pieces),
                 first_window(piece + 1, pieces));
        });
  }

  void refresh(Backend, const BlockRows<R, I>& a) override {
    const int parts = part_count(slices_.end().cost);
    for_each_part(parts, parts, [&](int part, int64_t, int64_t) {
      const Window* const last = first_window(part + 1, parts);
      for (const Window* window = first_window(part, parts); window < last; ++window) {
        for (Window at = *window; at.slice < window[1].slice;) {
          const Slice<I>& slice = slices_.slices.data()[at.slice];
          if (slice.steps > 0) write_values(a, at, slice);
          at.pass(slice);
        }
      }
    });
  }

  std::size_t bytes() const override {
    return slices_.windows.bytes() + slices_.slices.bytes() + slices_.narrow.bytes() +
           slices_.wide.bytes() + values_.bytes();
  }

 private:
  const Window* first_window(int64_t part, int64_t parts) const {
    return std::ranges::lower_bound(slices_.windows.data(), &slices_.end(),
                                    slices_.end().cost * part / parts, {}, &Window::cost);
  }

  void write_values(const BlockRows<R, I>& a, const Window& at, const Slice<I>& slice) {
    R* const values = values_.data() + at.value;
    std::fill_n(values, slice.steps * slice_rows, R{0});
    const I* const diagonals = slices_.wide.data() + at.wide;
    for (int lane = 0; lane < slice.row_count; ++lane) {
      const I* const offsets = a.offsets + at.row + slice.rows[lane];
      for (I k = offsets[0], step = 0; k < offsets[1]; ++k, ++step) {
        while (slice.kind == SliceKind::diagonals && diagonals[step] + lane != a.indices[k]) ++step;
        values[step * slice_rows + lane] = a.values[k];
      }
    }
  }

  Slices<I> slices_;
  Buffer<R> values_;
};

/// Only the plain product splits a row among threads.
template <Index I>
bool has_a_long_row(Backend backend, Pattern<I> a) {
  const auto longer = [](I one, I other) { return greater(one, other); };
  const auto length = [a](int64_t row) { return a.length(static_cast<I>(row)); };
  return reduce(backend, a.rows, I{0}, longer, length) > longest_whole_row(a, part_count(a));
}

}  // namespace

template <class V, Index I>
std::unique_ptr<VectorLayout<Backend, V, I>> choose_layout(Backend backend,
                                                           const BlockRows<V, I>& a) {
  if constexpr (RealValue<V>) {
    if (a.shape.size() == 1 && !has_a_long_row<I>(backend, a))
      return std::make_unique<SlicedLayout<V, I>>(backend, a);
  }
  return nullptr;
}

#define SPARSA_INSTANTIATE(T, I)                                                        \
  template std::unique_ptr<VectorLayout<Backend, Native<Backend, T>, I>> choose_layout( \
      Backend, const BlockRows<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
