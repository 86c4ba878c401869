// A Matrix Market file as batches of triplets, whole or by slices of its bytes.

#include <algorithm>

#include <sparsa/error.hpp>

#include "core/instantiate.hpp"
#include "io/matrix_market/body.hpp"
#include "io/matrix_market/reader.hpp"
#include "io/pipeline.hpp"

namespace sparsa::io {
namespace {

template <Value T>
Coo<T, std::int64_t> triplets_of(const Batch<Real<T>>& batch, const FileHeader& header) {
  const Device host = Device::cpu();
  Buffer<T> values(batch.count, host);
  store_values(batch, header.field, values.data());
  return {unchecked,
          header.rows,
          header.cols,
          {batch.rows.data(), batch.count, host, host},
          {batch.cols.data(), batch.count, host, host},
          std::move(values)};
}

/// Goes down the columns of an array, or of its lower triangle.
class ArrayWalk {
 public:
  explicit ArrayWalk(const FileHeader& header) : header_(header), row_(top_of(0)) {}

  /// Those of the next elements that are not zero.
  template <Value T>
  Coo<T, std::int64_t> triplets_of(const Batch<Real<T>>& batch) {
    std::vector<T> elements(batch.count);
    store_values(batch, header_.field, elements.data());
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> cols;
    std::vector<T> values;
    for (const T element : elements) {
      if (element != T()) {
        rows.push_back(row_);
        cols.push_back(col_);
        values.push_back(element);
      }
      if (++row_ == header_.rows) row_ = top_of(++col_);
    }
    return {header_.rows, header_.cols, rows, cols, values};
  }

 private:
  std::int64_t top_of(std::int64_t col) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::skew_symmetric ? col + 1 : col;
  }

  const FileHeader& header_;
  std::int64_t row_;
  std::int64_t col_ = 0;
};

/// The byte that follows `count` line ends, counted from the byte `position`.
std::int64_t after_lines(Input& input, std::int64_t position, std::int64_t count) {
  const std::int64_t size = *input.plain_bytes();
  input.select(position, size);
  Chunks chunks(input);
  Buffer<char> storage;
  for (std::string_view text; count > 0 && position < size; --count) {
    if (text.empty()) text = chunks.next(storage);
    position += std::ssize(text);
    take_line(text);
    position -= std::ssize(text);
  }
  return std::min(position, size);
}

template <RealValue R>
struct Worker {
  Buffer<char> storage;
  std::string_view text;
  Batch<R> batch;
};

}  // namespace

template <Value T>
void MatrixMarketReader::read_batches(const TakeBatch<T>& take, const Progress& progress) {
  ArrayWalk walk(header_);
  const auto store = [&](const Batch<Real<T>>& batch, std::int64_t) {
    take(header_.dense ? walk.triplets_of<T>(batch) : triplets_of<T>(batch, header_));
  };
  read_body<Real<T>>(chunks_, header_, store, progress, 1);
}

template <Value T>
void MatrixMarketReader::read_slice(Input& input, Slice slice, const TakeBatch<T>& take,
                                    const Progress& progress) try {
  const std::int64_t body = after_lines(input, 0, header_.size_line);
  const std::int64_t share = (*input.plain_bytes() - body) / slice.count + 1;
  const std::int64_t first = after_lines(input, body + share * slice.number - 1, 1);
  const std::int64_t last = after_lines(input, body + share * (slice.number + 1) - 1, 1);
  input.select(first, last);

  Chunks chunks(input);
  std::vector<Worker<Real<T>>> workers(cpu_threads());
  double bytes_done = 0;
  const auto fetch = [&](int w) {
    return !(workers[w].text = chunks.next(workers[w].storage)).empty();
  };
  const auto parse = [&](int w) { parse_entries(workers[w].text, header_, workers[w].batch); };
  const auto hand_over = [&](int w) {
    if (workers[w].batch.error) throw FormatError(workers[w].batch.error->cause);
    take(triplets_of<T>(workers[w].batch, header_));
    if (w == 0) progress(bytes_done / static_cast<double>(last - first));
    bytes_done += static_cast<double>(workers[w].text.size());
  };
  run_pipeline(cpu_threads(), {fetch, parse, hand_over});
} catch (const BadLine& bad) {
  throw FormatError(bad.cause);
}

#define SPARSA_INSTANTIATE(T)                                                           \
  template void MatrixMarketReader::read_batches(const TakeBatch<T>&, const Progress&); \
  template void MatrixMarketReader::read_slice(Input&, Slice, const TakeBatch<T>&, const Progress&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::io
