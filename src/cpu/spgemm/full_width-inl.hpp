// Rows of the product held at their full width, for a B with few columns. A product then costs one
// addition and one store, with nothing to look up. A sweep over all the columns finds the ones in
// use, which pays where the row has a product for every few dozen columns.

#include <bit>
#include <cstdint>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// A byte for each column: unlike a bit, it is set without waiting for a load.
template <Index I>
class ColumnMarks {
 public:
  enum class Mark : std::int8_t { none = 0, used = 1 };  // No char, which might alias anything.

  explicit ColumnMarks(I columns)
      : marks_(Buffer<Mark>::zeros(round_up<I>(columns, 64), Device::cpu())),
        list_(marks_.size() + round, Device::cpu()) {}

  Mark* data() { return marks_.data(); }

  /// Clears the marks, and returns how many there were.
  I take_count() {
    I count = 0;
    sweep([&](I, Word bits) { count += std::popcount(bits); });
    return count;
  }

  /// Clears the marks, and lists their columns in order.
  HWY_NOINLINE std::span<const I> take_columns() {
    I* end = list_.data();
    sweep([&](I first, Word bits) { end = list_bits<round>(bits, first, end); });
    return {list_.data(), end};
  }

 private:
  static constexpr int round = 4;

  /// Calls `take(first, bits)` for each 64 columns.
  template <class Take>
  HWY_INLINE void sweep(Take take) {
    const hn::CappedTag<std::int8_t, 64> d;
    auto* const marks = reinterpret_cast<std::int8_t*>(marks_.data());
    for (I first = 0, size = marks_.size(); first < size; first += 64) {
      take(first, bits_above(marks + first, 0));
      for (std::size_t k = 0; k < 64; k += hn::Lanes(d))
        hn::Store(hn::Zero(d), d, marks + first + k);
    }
  }

  Buffer<Mark> marks_;
  Buffer<I> list_;
};

/// A sum for each column, all zero between rows.
template <class V, Index I>
class FullWidthSums {
 public:
  FullWidthSums(const Factors<I>& factors, Values<V> values)
      : terms_(factors), one_row_{values.a, values.b} {}

  /// Writes the row's entries if `room` holds them. Returns their number.
  HWY_NOINLINE I write_entries(I row, ColumnMarks<I>& marks, I* columns, V* values,
                               std::int64_t room) {
    add_row(row, [used = marks.data()](I column) {
      used[column] = ColumnMarks<I>::Mark::used;
      return column;
    });
    const std::span<const I> list = marks.take_columns();
    if (std::ssize(list) <= room) {
      std::ranges::copy(list, columns);
      take(list, values);
    } else {
      for (const I column : list) sums_.data()[column] = V{};
    }
    return static_cast<I>(list.size());
  }

  HWY_NOINLINE void write_values(I row, std::span<const I> columns, V* values) {
    add_row(row, std::identity());
    take(columns, values);
  }

 private:
  template <class Place>
  HWY_INLINE void add_row(I row, Place place) {
    if (sums_.empty()) sums_ = Buffer<V>::zeros(terms_.b.cols, Device::cpu());
    accumulate(terms_, row, one_row_, place, sums_.data(), I{0});
  }

  void take(std::span<const I> columns, V* values) {
    V* const sums = sums_.data();
    for (const I column : columns) *values++ = std::exchange(sums[column], V{});
  }

  Terms<I> terms_;
  OneRow<V> one_row_;
  Buffer<V> sums_;
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
