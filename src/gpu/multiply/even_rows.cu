// Chooses the form of the kernel in even_rows.cuh, and whether a product suits it at all.

#include "gpu/multiply/even_rows.cuh"

#include <algorithm>
#include <memory>

#include "core/instantiate.hpp"
#include "gpu/multiply/row_survey.hpp"

namespace sparsa::gpu {
namespace {

using even_rows::CrewForm;
using even_rows::Items;

/// Work in terms, for crews that run side by side.
struct Load {
  std::int64_t crews_of_gpu;
  std::int64_t items;  ///< Of all slabs.
  std::int64_t typical;
  std::int64_t longest;

  std::int64_t fair_share() const { return items * typical / crews_of_gpu; }

  /// Whether twice as many crews as `sharers` should deal an item's terms among them.
  bool wants_more(int sharers) const {
    const bool fills_idle_lanes = 2 * sharers * items <= crews_of_gpu && longest > 24 * sharers;
    const bool evens_out =
        typical >= 16 * sharers && longest > std::max<std::int64_t>(fair_share(), 64) * sharers;
    const bool keeps_x_in_cache = typical >= 256 * sharers;
    return fills_idle_lanes || evens_out || keeps_x_in_cache;
  }

  /// The longest item must take no longer than a launch, or than a crew's share of the whole.
  bool is_even(int sharers) const {
    return longest <= std::max<std::int64_t>(3 * fair_share() / 2, 96) * sharers;
  }
};

template <class Form>
std::int64_t crews_of_gpu(Device device) {
  return std::int64_t{Form::resident} * Form::threads / Form::lanes *
         properties(device.id()).multiprocessors;
}

template <class Form, class V, Index I>
bool launch_with(Backend backend, const Product<V, I>& product, const RowGroups<I>& groups,
                 I longest) {
  const BlockRows<V, I>& a = product.a;
  Items<I> items{};
  items.group_starts = groups.starts.data();
  items.parts = groups.height > 1 ? 1 : a.shape.rows / Form::rows;
  items.count = groups.height > 1 ? groups.starts.size() - 1 : std::int64_t{a.rows} * items.parts;

  const Load load{crews_of_gpu<Form>(backend.device),
                  items.count * ceil_div(product.columns, Form::slab_width),
                  ceil_div<std::int64_t>(std::int64_t{a.nnz} * a.shape.cols, a.rows),
                  std::int64_t{longest} * a.shape.cols};
  while (Form::lanes << items.sharer_bits < max_team_size &&
         load.wants_more(1 << items.sharer_bits))
    ++items.sharer_bits;
  if (!load.is_even(1 << items.sharer_bits)) return false;

  items.slabs = {product, Form::slab_width,
                 ceil_div(items.count * Form::lanes << items.sharer_bits, Form::threads),
                 Form::rows > 1};
  items.packed_y = has_packs(product.y, product.columns, Form::width);
  items.by_block_width = Divisor(a.shape.cols);
  launch(backend, even_rows::kernel<Form, V, I>, {items.slabs.thread_blocks(), Form::threads},
         product, items);
  return true;
}

/// Whether few lanes would lie beyond the last column.
template <class Form>
bool fills_slabs(std::int64_t columns) {
  return 4 * columns >= 3 * round_up(columns, Form::slab_width);
}

template <int Rows, class V, Index I>
bool launch_packed(Backend backend, const Product<V, I>& product, const RowGroups<I>& groups,
                   I longest) {
  constexpr int width = widest_load / sizeof(V);
  using Narrow = CrewForm<8, Rows, 1, width, 4, 128, Rows == 4 || sizeof(V) == 16 ? 6 : 8>;
  using Wide = CrewForm<32, Rows, 2, width, 4, 256, 2>;
  if (fills_slabs<Wide>(product.columns) && product.y.col_stride == 1)
    return launch_with<Wide>(backend, product, groups, longest);
  return launch_with<Narrow>(backend, product, groups, longest);
}

}  // namespace

template <class V, Index I>
bool multiply_even_rows(Backend backend, const Product<V, I>& product,
                        const detail::PatternAnalysis& analysis) {
  const BlockRows<V, I>& a = product.a;
  const I longest = longest_row_of<I>(a, analysis);
  // Within these bounds the kernel can count in 32 bits.
  if (longest > (1 << 20) / a.shape.size() || a.rows > INT32_MAX / a.shape.rows) return false;

  // While the rows about fit the GPU at once, the time is that of one, and this form's is shortest.
  using Small = CrewForm<8, 1, 1, 1, loads_of<V>(8), 128, 8>;
  const std::int64_t slabs = ceil_div(product.columns, Small::slab_width);
  if (std::int64_t{a.rows} * a.shape.rows * slabs <=
      (slabs == 1 ? 2 : 1) * crews_of_gpu<Small>(backend.device))
    return launch_with<Small>(backend, product, {}, longest);

  constexpr int width = widest_load / sizeof(V);
  if (!has_packs(product.x, product.columns, width)) return false;
  const auto groups =
      a.shape.size() == 1 ? row_groups_of<I>(a, analysis) : std::make_shared<const RowGroups<I>>();
  const int rows = groups->height * a.shape.rows;
  if (rows % 4 == 0) return launch_packed<4>(backend, product, *groups, longest);
  if (rows % 3 == 0) return launch_packed<3>(backend, product, *groups, longest);
  if (rows % 2 == 0) return launch_packed<2>(backend, product, *groups, longest);

  // Single rows gain over tiles only where a lane has many columns and rows are short.
  using Single = CrewForm<8, 1, 4, width, 2, 128, 6>;
  return fills_slabs<Single>(product.columns) && a.nnz / a.rows <= 128 &&
         launch_with<Single>(backend, product, *groups, longest);
}

#define SPARSA_INSTANTIATE(T, I)                                                   \
  template bool multiply_even_rows(Backend, const Product<Native<Backend, T>, I>&, \
                                   const detail::PatternAnalysis&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
