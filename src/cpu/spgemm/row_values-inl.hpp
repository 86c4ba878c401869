// Writes the entries or only the values of a bundle of rows, by the fastest way to find a column's
// place.

#include <algorithm>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// A column's place, looked up by the low 16 bits of its number: one load, from a table that stays
/// in the cache and is never cleared. It serves nearly every row of a mesh, and short rows
/// anywhere.
template <Index I>
class PlaceTable {
 public:
  struct Lookup {
    const std::uint16_t* places;
    std::size_t operator()(I column) const { return places[static_cast<std::uint16_t>(column)]; }
  };

  explicit PlaceTable(I columns) : size_(lesser<I>(columns, size)) {}

  /// False if two of the columns share their low bits.
  HWY_INLINE bool assign(const I* columns, I length) {
    const bool spans_table = columns[length - 1] - columns[0] >= size;
    if (spans_table && length > longest_likely_to_fit) return false;
    if (places_.empty()) places_ = {size_, Device::cpu()};
    std::uint16_t* const places = places_.data();
    for (I k = 0; k < length; ++k) places[static_cast<std::uint16_t>(columns[k])] = k;
    if (!spans_table) return true;
    I clashes = 0;
    for (I k = 0; k < length; ++k) clashes |= places[static_cast<std::uint16_t>(columns[k])] ^ k;
    return clashes == 0;
  }

  Lookup lookup() const { return {places_.data()}; }

 private:
  static constexpr I size = 1 << 16;
  static constexpr I longest_likely_to_fit = 2048;

  I size_;
  Buffer<std::uint16_t> places_;  // Made on first use.
};

template <class V, Index I>
class RowValues {
 public:
  RowValues(const Factors<I>& factors, Values<V> values, RowPatterns<I>& patterns)
      : terms_(factors),
        one_row_{values.a, values.b},
        b_row_length_(ceil_div(factors.b.nnz, factors.b.rows)),
        too_wide_(factors.too_wide),
        patterns_(patterns),
        table_(factors.b.cols),
        full_width_(factors, values) {}

  /// Writes the lengths of the rows, and their entries if `room` holds them. Returns their number.
  HWY_INLINE I write_batch(I first, I last, RowKind kind, I* columns, V* sums, std::int64_t room,
                           I* lengths) {
    if (kind == RowKind::crowded) {
      return *lengths = full_width_.write_entries(first, patterns_.marks(), columns, sums, room);
    }
    return patterns_.few().write_entries(
        terms_, first, last, Values<V>{one_row_.a, one_row_.b, sums}, columns, room, lengths);
  }

  /// Each row of the bundle has `length` columns and sums, which follow those of the row before.
  HWY_INLINE void write_entries(Bundle<I> bundle, I* columns, V* sums, I length) {
    if (bundle.rows == 1 && bundle.kind == RowKind::many) {
      return write_many(bundle.row, columns, sums, length);
    }
    patterns_.write_columns(bundle.row, bundle.kind, columns, length);
    for (I r = 1; r < bundle.rows; ++r) {
      const I shift = bundle.likeness == RowKind::shifted ? r : 0;
      patterns_.copy_shifted(columns, length, shift, columns + r * length);
    }
    write_values(bundle, columns, sums, length);
  }

  HWY_INLINE void write_values(Bundle<I> bundle, const I* columns, V* sums, I length) {
    if (bundle.kind == RowKind::copied) {
      const I p = terms_.a.offsets[bundle.row];
      return scale(one_row_.a[p], one_row_.b + terms_.b.offsets[terms_.a.indices[p]], length, sums);
    }
    if (bundle.rows > 1 && length <= longest_bundled && table_.assign(columns, length)) {
      return bundle.likeness == RowKind::twin
                 ? sum_together<RowKind::twin>(bundle, sums, length)
                 : sum_together<RowKind::shifted>(bundle, sums, length);
    }
    for (I r = 0; r < bundle.rows; ++r) {
      sum_alone(bundle.row + r, columns + r * length, sums + r * length, length);
    }
  }

 private:
  /// Keeps a bundle's sums within the second-level cache.
  static constexpr I longest_bundled = (256 << 10) / sizeof(Lanes<V>);

  HWY_NOINLINE void write_many(I row, I* columns, V* sums, I length) {
    // Marking touches no output, which leaves time to fetch the start of it.
    for (I k = 0; k < lesser<I>(length, 512); k += 8) {
      __builtin_prefetch(sums + k, 1);
      __builtin_prefetch(columns + k, 1);
    }
    patterns_.mark(row);
    ColumnSet<I>& set = patterns_.set();
    // Listing the columns first makes each product cheaper, but mispredicts a branch a word.
    const std::int64_t likely_products = terms_.a.length(row) * b_row_length_;
    if (likely_products > 16 * std::int64_t{set.words()} + 4 * std::int64_t{length}) {
      set.take_columns(columns);
      return sum_alone(row, columns, sums, length);
    }
    const auto place_and_note = [columns, place = set.places()](I column) {
      const I at = place(column);
      columns[at] = column;
      return at;
    };
    accumulate(terms_, row, one_row_, place_and_note, sums, length);
    set.clear();
  }

  HWY_NOINLINE void sum_alone(I row, const I* columns, V* sums, I length) {
    constexpr I columns_in_the_first_cache = (32 << 10) / sizeof(V);
    if (terms_.b.cols <= columns_in_the_first_cache)
      return full_width_.write_values(row, {columns, columns + length}, sums);
    const auto sum_by = [&](auto place) { accumulate(terms_, row, one_row_, place, sums, length); };
    if (table_.assign(columns, length)) return sum_by(table_.lookup());
    if (!too_wide_) return patterns_.set().with_places_of(columns, length, sum_by);
    sum_by([=](I column) { return lower_bound(columns, I{0}, length, column); });
  }

  template <RowKind Kind>
  HWY_NOINLINE void sum_together(Bundle<I> bundle, V* sums, I length) {
    if (lane_sums_.empty()) lane_sums_ = {lesser(longest_bundled, terms_.b.cols), Device::cpu()};
    LikeRows<V, Kind> rows{one_row_.a, one_row_.b, {}, terms_.a.length(bundle.row)};
    for (int r = 0; r < bundle_rows; ++r) rows.rows[r] = lesser(r, bundle.rows - 1);

    Lanes<V>* const lane_sums = lane_sums_.data();
    accumulate(terms_, bundle.row, rows, table_.lookup(), lane_sums, length);
    for (I k = 0; k < length; ++k) {
      const Lanes<V> lanes = lane_sums[k];
      for (int r = 0; r < bundle_rows; ++r) sums[rows.rows[r] * length + k] = lanes[r];
    }
  }

  Terms<I> terms_;
  OneRow<V> one_row_;
  std::int64_t b_row_length_;  // On average.
  bool too_wide_;
  RowPatterns<I>& patterns_;
  PlaceTable<I> table_;
  FullWidthSums<V, I> full_width_;
  Buffer<Lanes<V>> lane_sums_;
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
