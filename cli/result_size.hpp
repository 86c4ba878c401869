// How many entries a sparse product will have, judging by a sample of its rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <sparsa/spgemm.hpp>
#include <sparsa/toolbox/select.hpp>

namespace sparsa::cli {

/// `products` are those of the whole of A * B.
template <Sparse Left, Sparse Right>
std::int64_t likely_entries(const Left& a, const Right& b, std::int64_t products) {
  std::vector<typename Left::index_type> rows(std::clamp<std::int64_t>(a.rows() / 128, 1, 1024));
  const std::int64_t step = a.rows() / std::ssize(rows);
  for (std::int64_t k = 0; k < std::ssize(rows); ++k) rows[k] = k * step + step / 2;
  const auto sample = select_rows(a, rows);
  const double entries_a_product = (1.0 + static_cast<double>(product_nnz(sample, b))) /
                                   (1.0 + static_cast<double>(count_products(sample, b)));
  return static_cast<std::int64_t>(entries_a_product * static_cast<double>(products));
}

}  // namespace sparsa::cli
