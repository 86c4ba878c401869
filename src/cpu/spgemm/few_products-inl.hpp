// Rows with few products. The products are listed side by side, and the rank of each one's column
// among them tells where it belongs. No table is touched, however far apart the columns are.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <Index I>
class FewProducts {
 public:
  HWY_INLINE I count(const Terms<I>& terms, I row) {
    list(terms, row, [](I, I, int, auto) {});
    return std::popcount(ranks_in_use());
  }

  HWY_INLINE void write_columns(const Terms<I>& terms, I row, I* columns) {
    list(terms, row, [](I, I, int, auto) {});
    const Word used = ranks_in_use();
    for (int k = 0; k < size_; ++k) columns[place(used, k)] = columns_[k];
  }

  template <class V>
  HWY_INLINE void write_entries(const Terms<I>& terms, I row, Values<V> values, I* columns,
                                I length) {
    std::array<V, capacity> products;
    const auto multiply = [&](I p, I q, int at, auto count) {
      const V weight = values.a[p];
      for (int k = 0; k < count; ++k) products[at + k] = times(weight, values.b[q + k]);
    };
    list(terms, row, multiply, values.b);
    if (length == size_) {
      rank_keys(columns_.data(), size_, ranks_.data());
      for (int k = 0, size = size_; k < size; ++k) {
        columns[ranks_[k]] = columns_[k];
        values.c[ranks_[k]] = V{} + products[k];
      }
      return;
    }
    const Word used = ranks_in_use();
    std::fill_n(values.c, length, V{});
    for (int k = 0, size = size_; k < size; ++k) {
      const int at = place(used, k);
      columns[at] = columns_[k];
      values.c[at] += products[k];
    }
  }

 private:
  static constexpr int stride = 8;
  static constexpr int capacity = most_few_products + stride;
  static_assert(most_few_products <= 64 && most_few_products % rank_padding == 0);

  /// Lists the columns, and calls `also(p, q, at, count)` as entry p of A adds `count` entries of B
  /// from q on. Whole strides are copied, as loops of a row's own length would be mispredicted.
  template <class Also, class... Elements>
  HWY_INLINE void list(const Terms<I>& terms, I row, Also also, const Elements*... also_read) {
    const Pattern<I> b = terms.b;
    int size = 0;
    for (I p = terms.a.offsets[row], end = terms.a.offsets[row + 1]; p < end; ++p) {
      terms.prefetch(p, b.indices, also_read...);
      const I first = b.offsets[terms.a.indices[p]];
      const int length = static_cast<int>(b.length(terms.a.indices[p]));
      const auto copy = [&](int done, auto count) {
        std::memcpy(&columns_[size + done], b.indices + first + done, count * sizeof(I));
        also(p, first + done, size + done, count);
      };
      if (b.nnz - first >= length + stride) [[likely]] {
        int done = 0;
        do {
          copy(done, std::integral_constant<int, stride>());
        } while ((done += stride) < length);
      } else {
        copy(0, length);
      }
      size += length;
    }
    size_ = size;
  }

  HWY_INLINE Word ranks_in_use() {
    rank_keys(columns_.data(), size_, ranks_.data());
    Word used = 0;
    for (int k = 0; k < size_; ++k) used |= bit_of(ranks_[k]);
    return used;
  }

  int place(Word used, int k) const { return std::popcount(used & (bit_of(ranks_[k]) - 1)); }

  alignas(64) std::array<I, capacity> columns_{};
  alignas(64) std::array<I, capacity> ranks_;
  int size_ = 0;
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
