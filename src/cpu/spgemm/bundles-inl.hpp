// Divides the rows of a task into the stretches that one kernel call takes.

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// A row and those after it that are like it.
template <Index I>
struct Bundle {
  I row;
  int rows;
  RowKind kind;      ///< Of the first row.
  RowKind likeness;  ///< The kind of the others, if there are any.
};

/// Calls `on_batch(first, last, kind)` for stretches of unlike rows with few products and for a
/// crowded row on its own, and `on_bundle(bundle)` for all other rows, in order.
template <Index I, class OnBatch, class OnBundle>
HWY_INLINE void for_each_stretch(const Schedule<I>& schedule, std::int64_t task, OnBatch on_batch,
                                 OnBundle on_bundle) {
  const I last = schedule.task_rows[task + 1];
  const auto kind = [last, kinds = schedule.kinds.data()](I row) {
    return row < last ? kinds[row] : RowKind::many;
  };
  const auto follows = [&](I row) {
    return kind(row) == RowKind::twin || kind(row) == RowKind::shifted;
  };
  for (I row = schedule.task_rows[task], rows = 0; row < last; row += rows) {
    rows = 0;
    while (rows < batch_rows && kind(row + rows) == RowKind::few) ++rows;
    if (kind(row) == RowKind::crowded) rows = 1;
    if (rows > 0 && follows(row + rows)) --rows;
    if (rows > 0) {
      on_batch(row, row + rows, kind(row));
      continue;
    }
    rows = 1;
    while (rows < bundle_rows && follows(row + rows) && kind(row + rows) == kind(row + 1)) ++rows;
    on_bundle(Bundle<I>{row, static_cast<int>(rows), kind(row), kind(row + 1)});
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
