#include <algorithm>
#include <complex>

#include <fmt/core.h>

#include <sparsa/convert.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/to_blocks.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace sparsa::cli {
namespace {

template <Index I>
void add_row_statistics(Report& report, std::int64_t rows, const I* offsets, const I* indices) {
  const std::int64_t nnz = offsets[rows];
  std::int64_t shortest = nnz;
  std::int64_t longest = 0;
  std::int64_t empty = 0;
  std::int64_t below = 0;
  std::int64_t above = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t length = offsets[row + 1] - offsets[row];
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
    if (length == 0) {
      ++empty;
    } else {
      below = std::max(below, row - indices[offsets[row]]);
      above = std::max(above, indices[offsets[row + 1] - 1] - row);
    }
  }
  const double mean = rows == 0 ? 0 : static_cast<double>(nnz) / static_cast<double>(rows);
  report.add("row lengths",
             fmt::format("{} to {}, mean {:.1f}; {}", with_commas(shortest), with_commas(longest),
                         mean, counted(empty, "empty row", "empty rows")),
             {{"shortest_row", shortest},
              {"longest_row", longest},
              {"mean_row", mean},
              {"empty_rows", empty}});
  report.add("bandwidth",
             fmt::format("{} below the diagonal, {} above", with_commas(below), with_commas(above)),
             {{"lower_bandwidth", below}, {"upper_bandwidth", above}});
}

struct Mirroring {
  bool pattern = true;
  bool symmetric = true;
  bool hermitian = true;
  bool skew = true;

  Symmetry symmetry() const {
    if (symmetric) return Symmetry::symmetric;
    if (hermitian) return Symmetry::hermitian;
    return skew ? Symmetry::skew_symmetric : Symmetry::general;
  }
};

/// Compares each entry with its mirror image, exactly. A missing one counts as zero.
template <Value T, Index I>
Mirroring compare_with_transpose(const Csr<T, I>& a) {
  if (a.rows() != a.cols()) return {false, false, false, false};
  const Csr<T, I> t = to_csr(a.transpose());
  Mirroring found;
  for (std::int64_t row = 0; row < a.rows(); ++row) {
    I image = t.offsets()[row];
    const I end = t.offsets()[row + 1];
    for (I k = a.offsets()[row]; k < a.offsets()[row + 1]; ++k) {
      while (image < end && t.indices()[image] < a.indices()[k]) ++image;
      const bool stored = image < end && t.indices()[image] == a.indices()[k];
      const T mirrored = stored ? t.values()[image] : T{};
      found.pattern &= stored;
      found.symmetric &= a.values()[k] == mirrored;
      found.hermitian &= std::complex<Real<T>>(a.values()[k]) == std::conj(mirrored);
      found.skew &= a.values()[k] == -mirrored;
    }
  }
  return found;
}

void add_symmetry(Report& report, Mirroring found) {
  const std::string symmetry = name(found.symmetry());
  const bool only_pattern = found.pattern && found.symmetry() == Symmetry::general;
  report.add("symmetry", symmetry + (only_pattern ? ", with a symmetric pattern" : ""),
             {{"symmetry", symmetry}, {"symmetric_pattern", found.pattern}});
}

void add_field(Report& report, const FileHeader& header, std::int64_t zeros) {
  std::string text = name(header.field);
  if (header.dense) text += "; the file is dense, and its zeros are not counted as entries";
  if (zeros > 0) text += "; " + counted(zeros, "stored zero", "stored zeros");
  report.add("field", text,
             {{"field", std::string(name(header.field))},
              {"dense", header.dense},
              {"stored_zeros", zeros}});
}

void add_blocks_and_norm(Report& report, BlockShape block, double frobenius) {
  report.add("blocks",
             block.size() == 1 ? "none that would save memory"
                               : fmt::format("{} x {} suit it best", block.rows, block.cols),
             {{"block_size", block.rows}});
  report.add("norm", fmt::format("{:.9g} (Frobenius)", frobenius), {{"frobenius_norm", frobenius}});
}

}  // namespace

Exit run(const Info& job, const Settings& settings) {
  named_device(settings);
  MatrixFile file = open_matrix(job.file);
  const FileHeader header = file.header();
  Report report;
  NumberTypes(settings, {header}).call([&]<class T, class I> {
    const auto a = file.read<Csr<T, I>>();
    report.add_shape("matrix", a.rows(), a.cols(), a.nnz());
    add_field(report, header, std::count(a.values(), a.values() + a.nnz(), T{}));
    add_row_statistics(report, a.rows(), a.offsets(), a.indices());
    add_symmetry(report, compare_with_transpose(a));
    add_blocks_and_norm(report, suggest_block_shape(a), norm(a));
  });
  report.print(settings);
  return Exit::done;
}

}  // namespace sparsa::cli
