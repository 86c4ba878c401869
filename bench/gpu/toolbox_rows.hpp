// One row of each table of bench_toolbox. Partial products are compared with the whole product or
// with cuSPARSE before their times count.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "gpu/dense_operations.hpp"

namespace sparsa::bench {

struct Cell {
  std::string column;
  double value;
};

using Cells = std::vector<Cell>;

/// The CPU's kernel must find entries as large, in a sample of the rows. Rounding may break a tie
/// another way, so their columns can differ.
template <Value T, Index I>
void require_best(const Csr<T, I>& best, const Csr<T, I>& a, const Csr<T, I>& b, int k) {
  std::vector<I> rows;
  for (I row = 0; row < a.rows(); row += a.rows() / 100 + 1) rows.push_back(row);
  const Device cpu = Device::cpu();
  const Csr<T, I> expected = top_k_product(select_rows(a, rows).to(cpu), b.to(cpu), k);
  require_close(row_norms(select_rows(best, rows)).data(),
                row_norms(expected).to(a.device()).data(), std::ssize(rows));
}

/// The mask is A, or where that has another shape, the pattern of the ten largest entries.
template <Value T, Index I>
Cells partial_row(const Csr<T, I>& a) {
  const Device gpu = a.device();
  const Csr<T, I> b = a.rows() == a.cols() ? a.clone() : to_csr(a.transpose());
  const Csr<T, I> best = top_k_product(a, b, 10);
  const Csr<T, I>& mask = a.rows() == a.cols() ? a : best;
  {
    const Csr<T, I> c = a * b;
    const Csr<T, I> within = masked_product(a, b, mask);
    require_close(within, hadamard(c, ones_like(mask)));
    require_close(within + masked_product(a, b, mask, Masking::outside), c);
    require_close(best, hadamard(c, ones_like(best)));
    require_best(best, a, b, 10);
  }
  const Work whole = [&] { static_cast<void>(a * b); };
  const double time = median_time(gpu, whole);
  const auto memory = static_cast<double>(peak_memory(gpu, whole));
  Cells cells{{"whole ms", time}, {"whole MB", memory / 1e6}};
  const auto compare = [&](const std::string& name, const Work& part) {
    cells.push_back({name + " ratio", time / median_time(gpu, part)});
    cells.push_back({name + " memory", static_cast<double>(peak_memory(gpu, part)) / memory});
  };
  compare("masked", [&] { masked_product(a, b, mask); });
  compare("top-10", [&] { top_k_product(a, b, 10); });
  compare("complement", [&] { masked_product(a, b, mask, Masking::outside); });
  return cells;
}

/// C = X * Y at C's entries, where `op` makes Y of `y`. Preprocessing is done beforehand.
template <Value T, Index I>
Work peer_sample(DenseView<T> x, DenseView<T> y, cusparseOperation_t op, Csr<T, I>& c) {
  const auto operands =
      std::make_shared<std::tuple<DenseDescriptor, DenseDescriptor, SparseDescriptor>>(
          describe(x), describe(y), describe(c.view()));
  const auto call = [=](auto routine, auto last) {
    const auto& [left, right, result] = *operands;
    check(routine(handle(), as_is, op, &one<T>, left.get(), right.get(), &zero<T>, result.get(),
                  value_code<T>, CUSPARSE_SDDMM_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSDDMM_bufferSize, &bytes);
  const auto space = std::make_shared<Buffer<std::byte>>(workspace(bytes));
  call(cusparseSDDMM_preprocess, space->data());
  return [=] { call(cusparseSDDMM, space->data()); };
}

/// X is stored by rows.
template <Value T, Index I>
Times race_samples(const Csr<T, I>& a, std::int64_t depth, Layout of_y) {
  Dense<T> x(a.rows(), depth, random_values<T>(a.rows() * depth), Layout::row_major);
  Dense<T> y(depth, a.cols(), random_values<T>(depth * a.cols()), of_y);
  Csr<T, I> ours = a.clone();
  Csr<T, I> theirs = a.clone();
  const DenseView<T> right = y.view();
  return race([&] { sampled_product(1, x, y, 0, ours); },
              {[&] { return peer_sample(x.view(), right, as_is, theirs); },
               [&] {
                 return peer_sample(x.view(), right.transpose(), CUSPARSE_OPERATION_TRANSPOSE,
                                    theirs);
               }},
              [&] {
                require_close(ours, theirs);
                theirs *= 0;
              },
              bytes_of(a) + static_cast<double>((x.size() + y.size()) * sizeof(T)));
}

template <Value T, Index I>
Cells sampled_row(const Csr<T, I>& a) {
  Cells cells;
  for (const int depth : {8, 32, 128}) {
    const Times times = race_samples(a, depth, Layout::col_major);
    cells.push_back({fmt::format("{} ms", depth), times.ours});
    cells.push_back({fmt::format("{} ratio", depth), times.peer / times.ours});
    cells.push_back({fmt::format("{} / floor", depth), times.ours / times.floor});
  }
  const Times by_rows = race_samples(a, 32, Layout::row_major);
  cells.push_back({"32 ratio, Y by rows", by_rows.peer / by_rows.ours});
  return cells;
}

}  // namespace sparsa::bench
