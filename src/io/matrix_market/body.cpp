#include "io/matrix_market/body.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "cpu/block_pool.hpp"
#include "cpu/primitives.hpp"
#include "io/errors.hpp"
#include "io/pipeline.hpp"

namespace sparsa::io {
namespace {

template <RealValue R>
struct Worker {
  Buffer<char> storage;
  std::string_view text;
  Chunks::Gap gap;
  Batch<R> batch;
  std::int64_t first_entry = 0;

  /// Idle in the pool, these pages would add to the peak that sorting the entries reaches.
  void discard_pages() {
    [](auto&... buffers) { (cpu::discard_pages(buffers.data(), buffers.bytes()), ...); }(
        storage, batch.rows, batch.cols, batch.numbers, batch.words);
  }
};

}  // namespace

void LineNumbers::skip_before(std::int64_t entry) {
  if (runs_.back().first_entry != entry) runs_.push_back({entry, line_of(entry)});
  ++runs_.back().first_line;
}

std::int64_t LineNumbers::line_of(std::int64_t entry) const {
  const Run& run = std::ranges::upper_bound(runs_, entry, {}, &Run::first_entry)[-1];
  return run.first_line + (entry - run.first_entry);
}

template <RealValue R>
LineNumbers read_body(Chunks& chunks, const MatrixMarketHeader& header, const Store<R>& store,
                      const Progress& progress, int most_threads) {
  std::vector<Worker<R>> workers(std::min(most_threads, cpu::part_count(header.entries)));
  LineNumbers lines(header.size_line + 1);
  std::int64_t entries = 0;

  const auto fetch = [&](int w) {
    workers[w].text = chunks.next(workers[w].storage, workers[w].gap);
    return !workers[w].text.empty();
  };
  const auto parse = [&](int w) {
    chunks.fill(workers[w].gap);
    parse_entries(workers[w].text, header, workers[w].batch);
  };
  const auto count = [&](int w) {
    const Batch<R>& batch = workers[w].batch;
    workers[w].first_entry = entries;
    for (const std::int32_t before : batch.skipped) lines.skip_before(entries + before);
    entries += batch.count;
    if (entries > header.entries) {
      refuse_line(lines.line_of(header.entries),
                  fmt::format("there are more entries than the {} that line {} declares",
                              header.entries, header.size_line));
    }
    if (batch.error) refuse_line(lines.line_of(entries), batch.error->cause);
    if (w == 0 && entries < header.entries) {
      progress(static_cast<double>(entries) / static_cast<double>(header.entries));
    }
  };
  const auto copy_out = [&](int w) { store(workers[w].batch, workers[w].first_entry); };

  try {
    run_pipeline(static_cast<int>(workers.size()), {fetch, parse, count, copy_out});
  } catch (const BadLine& bad) {
    refuse_line(lines.line_of(entries), bad.cause);
  }
  if (entries < header.entries) {
    refuse_line(lines.line_of(entries) - 1,
                fmt::format("the file ends after {} of the {} entries that line {} declares",
                            entries, header.entries, header.size_line));
  }
  for (Worker<R>& worker : std::span(workers).subspan(1)) worker.discard_pages();
  return lines;
}

template LineNumbers read_body(Chunks&, const MatrixMarketHeader&, const Store<float>&,
                               const Progress&, int);
template LineNumbers read_body(Chunks&, const MatrixMarketHeader&, const Store<double>&,
                               const Progress&, int);

}  // namespace sparsa::io
