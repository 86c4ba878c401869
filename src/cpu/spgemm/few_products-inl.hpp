// Rows with few products, a batch at a time. The products are listed side by side, and the rank of
// each one's column within its row tells where it belongs, so no table is touched however far apart
// the columns are. Each step is one flat loop over the batch: loops of a row's own length would be
// mispredicted, and that would be most of the time.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

inline constexpr int batch_rows = 32;

template <Index I>
class FewProducts {
 public:
  HWY_NOINLINE void count(const Terms<I>& terms, I first, I last, I* lengths) {
    list(terms, first, last, [](I, I, int, auto) {});
    arrange(terms.a, first, last);
    write_lengths(terms.a, first, last, lengths);
  }

  HWY_NOINLINE void write_columns(const Terms<I>& terms, I row, I* columns) {
    list(terms, row, row + 1, [](I, I, int, auto) {});
    arrange(terms.a, row, row + 1);
    for (int k = 0, size = size_; k < size; ++k) columns[place_[ranks_[k]]] = columns_[k];
  }

  /// Writes the lengths of the rows, and their entries if `room` holds them. Returns their number.
  template <class V>
  HWY_NOINLINE int write_entries(const Terms<I>& terms, I first, I last, Values<V> values,
                                 I* columns, std::int64_t room, I* lengths) {
    std::array<V, capacity> products;
    list_products(terms, first, last, values, products.data());
    arrange(terms.a, first, last);
    write_lengths(terms.a, first, last, lengths);
    const int entries = place_[size_];
    if (entries > room) return entries;
    std::fill_n(values.c, entries, V{});
    for (int k = 0, size = size_; k < size; ++k) {
      const int at = place_[ranks_[k]];
      columns[at] = columns_[k];
      values.c[at] += products[k];
    }
    return entries;
  }

  /// C's columns may be read a few places past the end of these rows.
  template <class V>
  HWY_NOINLINE void write_values(const Terms<I>& terms, I first, I last, Values<V> values,
                                 Pattern<I> c) {
    std::array<V, capacity> products;
    list_products(terms, first, last, values, products.data());
    for (I row = first; row < last; ++row) {
      const int at = start(terms.a, row);
      rank_among(&columns_[at], start(terms.a, row + 1) - at, c.indices + c.offsets[row],
                 static_cast<int>(c.length(row)), c.offsets[row], &ranks_[at]);
    }
    std::fill(values.c + c.offsets[first], values.c + c.offsets[last], V{});
    for (int k = 0, size = size_; k < size; ++k) values.c[ranks_[k]] += products[k];
  }

 private:
  static constexpr int stride = 8;
  static constexpr int capacity = batch_rows * most_few_products + rank_padding;

  /// Lists the columns in whole strides, and calls `also(p, q, at, count)` as entry p of A adds
  /// `count` entries of B from q on.
  template <class Also, class... Elements>
  HWY_INLINE void list(const Terms<I> terms, I first, I last, Also also,
                       const Elements*... also_read) {
    const Pattern<I> b = terms.b;
    std::uint16_t* start = starts_.data();
    int size = 0;
    first_entry_ = terms.a.offsets[first];
    for (I p = first_entry_, end = terms.a.offsets[last]; p < end; ++p) {
      terms.template prefetch<2 * batch_rows>(p, b.indices, also_read...);
      const I q = b.offsets[terms.a.indices[p]];
      const int length = static_cast<int>(b.length(terms.a.indices[p]));
      const auto copy = [&](int done, auto count) {
        std::memcpy(&columns_[size + done], b.indices + q + done, count * sizeof(I));
        also(p, q + done, size + done, count);
      };
      if (b.nnz - q >= length + stride) [[likely]] {
        int done = 0;
        do {
          copy(done, std::integral_constant<int, stride>());
        } while ((done += stride) < length);
      } else {
        copy(0, length);
      }
      *start++ = size;
      size += length;
    }
    *start = size_ = size;
  }

  template <class V>
  HWY_INLINE void list_products(const Terms<I>& terms, I first, I last, Values<V> values,
                                V* products) {
    const auto multiply = [=](I p, I q, int at, auto count) {
      scale(values.a[p], values.b + q, count, products + at);
    };
    list(terms, first, last, multiply, values.b);
  }

  /// Where a row's products start in the list.
  int start(Pattern<I> a, I row) const { return starts_[a.offsets[row] - first_entry_]; }

  /// Product k then belongs at `place_[ranks_[k]]` among the entries of the batch.
  HWY_NOINLINE void arrange(Pattern<I> a, I first, I last) {
    for (I row = first; row < last; ++row) {
      const int at = start(a, row);
      rank_keys<I>(&columns_[at], start(a, row + 1) - at, &ranks_[at], at);
    }
    const int size = size_;
    for (int k = 0; k < size; ++k) taken_[ranks_[k]] = 1;
    // One multiplication gives the running sums of four counters.
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t ones = 0x0001'0001'0001'0001;
    std::uint64_t before = 0;
    for (int rank = 0; rank <= size; rank += 4) {
      std::uint64_t taken = 0;
      std::memcpy(&taken, &taken_[rank], sizeof taken);
      std::memset(&taken_[rank], 0, sizeof taken);
      const std::uint64_t places = (before + (taken << 16)) * ones;
      std::memcpy(&place_[rank], &places, sizeof places);
      before += (taken * ones) >> 48;
    }
  }

  void write_lengths(Pattern<I> a, I first, I last, I* lengths) const {
    for (I row = first, before = 0; row < last; ++row) {
      const I end = place_[start(a, row + 1)];
      lengths[row - first] = end - std::exchange(before, end);
    }
  }

  std::array<I, capacity> columns_;
  std::array<I, capacity> ranks_;
  std::array<std::uint16_t, capacity> starts_;  // For each entry of A.
  std::array<std::uint16_t, capacity> place_;
  std::array<std::uint16_t, capacity> taken_{};
  I first_entry_ = 0;
  int size_ = 0;
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
