// Lists a rank's entries for a text file, or gathers the matrix for a format that has to be whole.

#include <algorithm>

#include <sparsa/file_parts.hpp>
#include <sparsa/mpi/io.hpp>
#include <sparsa/toolbox/entrywise.hpp>

#include "core/instantiate.hpp"
#include "mpi/global_rows.hpp"
#include "mpi/structure.hpp"
#include "mpi/text_output.hpp"
#include "mpi/triplets.hpp"

namespace sparsa::mpi {
namespace {

namespace fs = std::filesystem;
constexpr Device host = Device::cpu();

template <Value T>
constexpr Field field_of = ComplexValue<T> ? Field::complex : Field::real;

Partition all_on_first(const Partition& parts) {
  const Communicator& ranks = parts.communicator();
  return Partition::of_counts(ranks, ranks.rank() == 0 ? parts.size() : 0);
}

template <Value T, Index I>
void write_rows(const fs::path& path, const detail::Structure<I>& whole,
                sparsa::CsrView<const T, I> a, const Progress& progress) {
  const detail::Shape& shape = whole.shape;
  const std::int64_t first_row = shape.rows.own().first;
  const auto list = [&](Window entries, std::string& text) {
    std::vector<std::int64_t> rows(entries.size());
    std::vector<std::int64_t> cols(entries.size());
    const I* row_end = std::upper_bound(a.offsets(), a.offsets() + a.rows(), entries.first);
    for (std::int64_t k = entries.first; k < entries.last; ++k) {
      while (*row_end <= k) ++row_end;
      rows[k - entries.first] = first_row + (row_end - a.offsets()) - 1;
      cols[k - entries.first] = whole.columns.global(a.indices()[k]);
    }
    parts::append_lines<T>(rows, cols, {a.values() + entries.first, rows.size()}, text);
  };
  write_text(shape.rows.communicator(), path,
             {shape.rows.size(), shape.cols.size(), shape.nnz, field_of<T>}, a.nnz(), list,
             progress);
}

}  // namespace

template <Value T, Index I>
void write(const fs::path& path, const CsrView<T, I>& a, const Progress& progress) {
  detail::with_stored(a, [&](const detail::StoredRows<T, I>& stored) {
    const Communicator& ranks = a.communicator();
    sparsa::Csr<T, I> copy;
    if (a.device().is_gpu()) copy = stored.local.to(host);
    const auto own = a.device().is_gpu() ? std::as_const(copy).view() : stored.local.view();
    if (is_text_file(ranks, path)) return write_rows(path, *stored.structure, own, progress);

    const auto whole = moved_rows(global_rows(own, stored.columns()),
                                  Exchange::between(a.row_parts(), all_on_first(a.row_parts())));
    if (ranks.rank() != 0) return;
    const bool fits = std::max({a.rows(), a.cols(), a.nnz()}) <= std::numeric_limits<I>::max();
    fits ? sparsa::write(path, cast<T, I>(whole), progress) : sparsa::write(path, whole, progress);
  });
}

template <Value T>
void detail::write(const fs::path& path, const Partition& rows, DenseView<const T> local,
                   bool is_vector, const Progress& progress) {
  const Communicator& ranks = rows.communicator();
  ranks.together([&] {
    sparsa::Dense<T> own(local, host);
    if (!is_text_file(ranks, path)) {
      const sparsa::Dense<T> whole = detail::moved_rows<T>(own, rows, all_on_first(rows));
      if (ranks.rank() == 0) sparsa::detail::write<T>(path, whole, is_vector, progress);
      return;
    }
    const std::int64_t size = sparsa::detail::element_count(rows.size(), local.cols());
    if (local.cols() > 1) {
      // The file goes column by column, so each rank takes a run of that order.
      const auto in_file = [&](std::int64_t row, std::int64_t col) {
        return std::pair(col * rows.size() + row, std::int64_t{0});
      };
      own = assemble_dense(Partition::even(ranks, size), 1, elements_of<T>(rows, own, in_file));
    }
    const auto list = [&](Window elements, std::string& text) {
      parts::append_lines<T>({}, {}, {own.data() + elements.first, own.data() + elements.last},
                             text);
    };
    write_text(ranks, path, {rows.size(), local.cols(), size, field_of<T>, Symmetry::general, true},
               own.size(), list, progress);
  });
}

#define SPARSA_INSTANTIATE(T, I) \
  template void write(const fs::path&, const CsrView<T, I>&, const Progress&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_DENSE(T)                                                        \
  template void detail::write(const fs::path&, const Partition&, DenseView<const T>, bool, \
                              const Progress&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_DENSE)

}  // namespace sparsa::mpi
