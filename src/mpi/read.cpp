// Any rank may parse any entry. They are collected as triplets, and then sent to their owners.

#include <algorithm>

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/file_parts.hpp>
#include <sparsa/mpi/io.hpp>

#include "core/instantiate.hpp"
#include "mpi/triplets.hpp"

namespace sparsa::mpi {
namespace {

namespace fs = std::filesystem;

template <Value T>
Batches<T> read_own_slice(const Communicator& ranks, const fs::path& path,
                          sparsa::MatrixFile file) {
  Batches<T> batches;
  std::int64_t entries = 0;
  bool is_bad = false;
  try {
    file.read_slice<T>({ranks.rank(), ranks.size()}, [&](Triplets<T> batch) {
      entries += batch.nnz();
      batches.push_back(std::move(batch));
    });
  } catch (const FormatError&) {
    is_bad = true;
  }
  if (ranks.sum(is_bad ? 1 : 0) == 0 && ranks.sum(entries) == file.header().entries) return batches;

  // Only a reader that starts at the top can name the first bad line.
  if (ranks.rank() == 0) sparsa::MatrixFile(path).read_batches<T>([](Triplets<T>) {});
  ranks.check();
  throw FileError(fmt::format("{}: the ranks do not all see the same file", path.string()));
}

/// The first rank has the file, and deals out what it has read whenever that is worth a round.
template <Value T>
Batches<T> read_through_first(const Communicator& ranks, const FileHeader& header,
                              std::optional<sparsa::MatrixFile> file) {
  constexpr std::int64_t round_entries = 1 << 18;
  Batches<T> own;
  Batches<T> pending;
  const auto round = [&](bool is_last) {
    Arrived<T> share = deal_out(ranks, std::exchange(pending, {}));
    own.emplace_back(unchecked, header.rows, header.cols, std::move(share.rows),
                     std::move(share.cols), std::move(share.values));
    return ranks.sum(is_last ? 1 : 0) > 0;
  };
  if (ranks.rank() == 0) {
    std::int64_t waiting = 0;
    file->read_batches<T>([&](Triplets<T> batch) {
      waiting += batch.nnz();
      pending.push_back(std::move(batch));
      if (waiting < round_entries) return;
      round(false);
      waiting = 0;
    });
  }
  while (!round(ranks.rank() == 0)) {
  }
  return own;
}

/// The triplets off the diagonal, each turned into `change(row, col, value)`.
template <Value U, Value T, class Change>
Batches<U> off_diagonal(const Batches<T>& batches, Change change) {
  Batches<U> result;
  for (const Triplets<T>& batch : batches) {
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> cols;
    std::vector<U> values;
    for (std::int64_t k = 0; k < batch.nnz(); ++k) {
      if (batch.row_indices()[k] == batch.col_indices()[k]) continue;
      std::tie(rows.emplace_back(), cols.emplace_back(), values.emplace_back()) =
          change(batch.row_indices()[k], batch.col_indices()[k], batch.values()[k]);
    }
    result.emplace_back(batch.rows(), batch.cols(), rows, cols, values);
  }
  return result;
}

/// A value's two parts count how often the entry is listed below and above the diagonal.
using Listings = std::complex<float>;

void refuse_entries_listed_twice(const Csr<Listings, std::int64_t>& folded, const fs::path& path,
                                 Symmetry symmetry) {
  const auto own = folded.own_rows();
  const Listings* const twice = std::find_if(own.values(), own.values() + own.nnz(),
                                             [](auto n) { return n.real() > 0 && n.imag() > 0; });
  const std::int64_t k = twice - own.values();
  if (k == own.nnz()) return;
  const auto rows_up_to = std::upper_bound(own.offsets(), own.offsets() + own.rows(), k);
  const std::int64_t row = folded.row_parts().own().first + (rows_up_to - own.offsets());
  throw FormatError(fmt::format(
      "{0}: entries ({1}, {2}) and ({2}, {1}) are both there, but a {3} file lists only one "
      "triangle; if this one lists both, call it 'general' in the banner",
      path.string(), row, own.indices()[k] + 1, name(symmetry)));
}

template <Value T>
void add_mirror_images(const Communicator& ranks, const fs::path& path, const FileHeader& header,
                       Batches<T>& batches) {
  std::array<double, 2> in_triangle{};
  Batches<T> images = off_diagonal<T>(batches, [&](std::int64_t row, std::int64_t col, T value) {
    in_triangle[row < col ? 1 : 0] = 1;
    return std::tuple(col, row, parts::mirror_image(value, header.symmetry));
  });
  ranks.sum(in_triangle);
  if (in_triangle[0] > 0 && in_triangle[1] > 0) {
    const auto fold = [](std::int64_t row, std::int64_t col, T) {
      return row < col ? std::tuple(col, row, Listings(0, 1)) : std::tuple(row, col, Listings(1));
    };
    refuse_entries_listed_twice(
        assemble<Listings, std::int64_t>(ranks, header.rows, header.cols,
                                         off_diagonal<Listings>(batches, fold), Device::cpu()),
        path, header.symmetry);
  }
  std::ranges::move(images, std::back_inserter(batches));
}

}  // namespace

MatrixFile::MatrixFile(const Communicator& ranks, fs::path path, Progress progress)
    : ranks_(ranks), path_(std::move(path)), progress_(std::move(progress)) {
  ranks_.together([&] {
    if (ranks_.rank() == 0) header_ = file_.emplace(path_, progress_).header();
    header_ = ranks_.from_each(header_).front();
    has_slices_ = ranks_.sum(file_ && file_->has_slices() ? 1 : 0) > 0;
    if (has_slices_ && !file_) file_.emplace(path_, progress_);
  });
}

template <Value T>
std::vector<Coo<T, std::int64_t>> MatrixFile::read_triplets() {
  std::optional<sparsa::MatrixFile> file = std::exchange(file_, std::nullopt);
  if (ranks_.sum(file ? 1 : 0) == 0) throw InvalidArgument("a MatrixFile can be read only once");
  Batches<T> batches = has_slices_ ? read_own_slice<T>(ranks_, path_, std::move(*file))
                                   : read_through_first<T>(ranks_, header_, std::move(file));
  if (header_.symmetry != Symmetry::general) add_mirror_images(ranks_, path_, header_, batches);
  return batches;
}

template <Value T, Index I>
Csr<T, I> MatrixFile::read_sparse() {
  return ranks_.together([&] {
    return assemble<T, I>(ranks_, header_.rows, header_.cols, read_triplets<T>(), Device::cpu());
  });
}

template <Value T>
sparsa::Dense<T> MatrixFile::read_dense(const Partition& rows, bool as_vector) {
  const bool is_row = as_vector && header_.cols != 1;
  const auto shape = fmt::format("{} x {}", header_.rows, header_.cols);
  if (is_row && header_.rows != 1) {
    throw FormatError(fmt::format("{}: a {} matrix is not a vector", path_.string(), shape));
  }
  if ((is_row ? header_.cols : header_.rows) != rows.size()) {
    throw InvalidArgument(
        fmt::format("{}: it is {}, but {} rows were expected", path_.string(), shape, rows.size()));
  }
  Batches<T> batches = read_triplets<T>();
  if (is_row) {
    for (Triplets<T>& batch : batches) batch = std::move(batch).transpose();
  }
  return assemble_dense(rows, as_vector ? 1 : header_.cols, std::move(batches));
}

#define SPARSA_INSTANTIATE(T, I) template Csr<T, I> MatrixFile::read_sparse();
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_DENSE(T) \
  template sparsa::Dense<T> MatrixFile::read_dense(const Partition&, bool);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_DENSE)

}  // namespace sparsa::mpi
