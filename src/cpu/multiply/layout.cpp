#include "cpu/multiply/layout.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "cpu/multiply/multiply.hpp"
#include "cpu/multiply/slices.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

template <RealValue R, Index I>
class SlicedLayout final : public VectorLayout<Backend, R, I> {
 public:
  SlicedLayout(Backend backend, const BlockRows<R, I>& a)
      : slices_(a), values_(slices_.end().value, backend.device) {
    refresh(backend, a);
  }

  void multiply(Backend backend, const Product<R, I>& product) const override {
    if (product.x.row_stride != 1) return cpu::multiply(backend, product, nullptr);
    for_each_share([&](const Window* first, const Window* last) {
      multiply_slices(product, slices_, values_.data(), first, last);
    });
  }

  void refresh(Backend, const BlockRows<R, I>& a) override {
    for_each_share([&](const Window* window, const Window* last) {
      for (; window < last; ++window) {
        for (Window at = *window; at.slice < window[1].slice;) {
          const Slice<I>& slice = slices_.slices.data()[at.slice];
          if (slice.kind != SliceKind::unsliced) write_values(a, at, slice);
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
  /// Calls `body(first, last)` with each thread's windows.
  template <class Body>
  void for_each_share(Body body) const {
    const auto window_from = [&](std::int64_t cost) {
      return std::ranges::lower_bound(slices_.windows.data(), &slices_.end(), cost, {},
                                      &Window::cost);
    };
    const std::int64_t cost = slices_.end().cost;
    for_each_part(cost, part_count(cost), [&](int, std::int64_t first, std::int64_t last) {
      body(window_from(first), window_from(last));
    });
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

}  // namespace

template <class V, Index I>
std::unique_ptr<VectorLayout<Backend, V, I>> choose_layout(Backend backend,
                                                           const BlockRows<V, I>& a) {
  if constexpr (RealValue<V>) {
    if (a.shape.size() == 1) return std::make_unique<SlicedLayout<V, I>>(backend, a);
  }
  return nullptr;
}

#define SPARSA_INSTANTIATE(T, I)                                                        \
  template std::unique_ptr<VectorLayout<Backend, Native<Backend, T>, I>> choose_layout( \
      Backend, const BlockRows<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
