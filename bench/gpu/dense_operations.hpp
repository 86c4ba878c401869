// Each product with a dense operand and each conversion, as a race between sparsa and cuSPARSE.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "gpu/cusparse_convert.hpp"
#include "gpu/operands.hpp"
#include "support/measure.hpp"

namespace sparsa::bench {

/// In milliseconds. `peer` is NaN if none of its algorithms works.
struct Times {
  double ours;
  double peer;
  double floor;
};

/// Queues enough calls for each sample to hide the wait for the device.
inline double time_of(const Work& work) {
  constexpr double sample_time = 0.6;
  const double single = median_time(Device::gpu(), work, 1, 0.0);
  const int batch = static_cast<int>(sample_time / single);
  return batch == 0 ? single : median_time(Device::gpu(), work, batch, 5 * sample_time);
}

/// `compare` checks the result of the peer's last call against that of ours.
inline Times race(const Work& ours, const std::vector<Candidate>& candidates, const Work& compare,
                  double bytes) {
  ours();
  double best = NAN;
  for (const Candidate& candidate : candidates) {
    try {
      const Work peer = candidate();
      peer();
      compare();
      best = std::fmin(best, time_of(peer));
    } catch (const PeerError&) {  // NOLINT(bugprone-empty-catch): not for these operands.
    }
  }
  return {time_of(ours), best, floor_time(Device::gpu(), bytes)};
}

template <class Matrix>
double bytes_of(const Matrix& a) {
  std::int64_t indices = 2 * a.nnz();
  if constexpr (requires { a.blocks(); }) {
    indices = a.blocks() + a.block_rows();
  } else if constexpr (requires { a.offsets(); }) {
    indices = a.nnz() + (Matrix::layout == Layout::row_major ? a.rows() : a.cols());
  }
  return static_cast<double>(a.nnz() * sizeof(typename Matrix::value_type) + indices * sizeof(int));
}

/// The pattern of `a` as a pattern of blocks.
template <Value T>
Bsr<T> as_blocks(const Csr<T>& a, int side) {
  const Device gpu = a.device();
  return {unchecked,
          a.rows() * side,
          a.cols() * side,
          {side, side},
          {a.offsets(), a.rows() + 1, gpu, gpu},
          {a.indices(), a.nnz(), gpu, gpu},
          random_values<T>(a.nnz() * side * side)};
}

struct ProductForm {
  std::int64_t columns = 1;
  Layout layout = Layout::col_major;
  bool transposed = false;
  bool prepared = false;
};

template <class Matrix, class T = typename Matrix::value_type>
Times race_product(const Matrix& a, ProductForm form) {
  const std::int64_t rows = form.transposed ? a.cols() : a.rows();
  const std::int64_t inner = form.transposed ? a.rows() : a.cols();
  Dense<T> x(inner, form.columns, random_values<T>(inner * form.columns), form.layout);
  Dense<T> y(rows, form.columns, a.device(), form.layout);
  Dense<T> peer_y = y.clone();

  PeerProduct<T> peer{[&] { return describe(a.view()); },
                      form.transposed ? CUSPARSE_OPERATION_TRANSPOSE : as_is, x, peer_y};
  Bsr<T> transposed_blocks;
  std::vector<Candidate> candidates;
  if constexpr (requires { a.blocks(); }) {
    // cuSPARSE has no transposed product for blocks, so it is given the transpose.
    if (form.transposed) transposed_blocks = to_bsr(a.transpose());
    const BsrView<const T> blocks =
        form.transposed ? std::as_const(transposed_blocks).view() : a.view();
    peer = {[=] { return describe(blocks); }, as_is, x, peer_y};
    candidates = peer.candidates({CUSPARSE_SPMV_BSR_ALG1}, {CUSPARSE_SPMM_BSR_ALG1});
    candidates.emplace_back([&peer, blocks] { return peer.bare_blocks(blocks); });
  } else if constexpr (requires { a.offsets(); }) {
    candidates =
        peer.candidates({CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2},
                        {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3});
    // ALG3 is for products along the storage order alone.
    if (form.transposed && form.columns > 1) candidates.pop_back();
  } else {
    candidates = peer.candidates({CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_COO_ALG2}, {});
  }
  const Prepared<T> prepared = form.prepared ? prepare(a) : Prepared<T>();
  const auto apply = [&](const auto& matrix) {
    form.transposed ? multiply(1, matrix.transpose(), x, 0, y) : multiply(1, matrix, x, 0, y);
  };
  return race([&] { form.prepared ? apply(prepared) : apply(a); }, candidates,
              [&] {
                require_close(y.data(), peer_y.data(), y.size());
                detail::fill(peer_y.view(), T());
              },
              bytes_of(a) + static_cast<double>((x.size() + y.size()) * sizeof(T)));
}

/// Each side makes a new matrix at each call.
template <class Result>
Times race_conversion(const std::function<Result()>& ours,
                      const std::vector<std::function<Result()>>& peers, double input_bytes) {
  const Result expected = ours();
  std::vector<Candidate> candidates;
  candidates.reserve(peers.size());
  for (const auto& peer : peers) {
    candidates.emplace_back([&] {
      require_close(to_csr(expected), to_csr(peer()));
      return peer;
    });
  }
  return race(ours, candidates, [] {}, input_bytes + bytes_of(expected));
}

template <Value T>
Times race_triplets(const Csr<T>& a) {
  const Coo<T> sorted = to_coo(a);
  const Coo<T> triplets(unchecked, a.rows(), a.cols(), shuffled(sorted.row_indices(), a.nnz()),
                        shuffled(sorted.col_indices(), a.nnz()), random_values<T>(a.nnz()));
  return race_conversion<Csr<T>>([&] { return to_csr(triplets); },
                                 {[&] { return peer_compress(triplets); }}, bytes_of(triplets));
}

template <Value T>
Times race_to_bsr(const Csr<T>& pattern) {
  const Csr<T> a = to_csr(as_blocks(pattern, 3));
  return race_conversion<Bsr<T>>([&] { return to_bsr(a, {3, 3}); },
                                 {[&] { return peer_to_bsr(a, 3, BlockRoutine::square); },
                                  [&] { return peer_to_bsr(a, 3, BlockRoutine::general); }},
                                 bytes_of(a));
}

template <Value T>
Times race_from_bsr(const Csr<T>& pattern) {
  const Bsr<T> a = as_blocks(pattern, 3);
  return race_conversion<Csr<T>>([&] { return to_csr(a); },
                                 {[&] { return peer_from_bsr(a, BlockRoutine::square); },
                                  [&] { return peer_from_bsr(a, BlockRoutine::general); }},
                                 bytes_of(a));
}

template <Value T>
double dense_bytes(const Csr<T>& a) {
  return static_cast<double>(a.rows()) * static_cast<double>(a.cols()) * sizeof(T);
}

inline constexpr double most_dense_bytes = 16e9;

template <Value T>
std::optional<Times> race_to_dense(const Csr<T>& a) {
  if (dense_bytes(a) > most_dense_bytes) return {};
  auto ours = Dense<T>::uninitialized(a.rows(), a.cols(), a.device());
  auto theirs = Dense<T>::uninitialized(a.rows(), a.cols(), a.device());
  return race([&] { ours = to_dense(a); }, {[&] { return [&] { peer_to_dense(a, theirs); }; }},
              [&] { require_close(ours.data(), theirs.data(), ours.size()); },
              bytes_of(a) + dense_bytes(a));
}

template <Value T>
std::optional<Times> race_from_dense(const Csr<T>& a) {
  if (dense_bytes(a) > most_dense_bytes) return {};
  Dense<T> dense = to_dense(a);
  const Csr<T> ours = from_dense(dense);
  // cuSPARSE does not sort the rows, and is not timed for that.
  const auto compare = [&] { require_close(ours, to_csr(to_coo(peer_from_dense(dense)))); };
  return race([&] { from_dense(dense); }, {[&] { return [&] { peer_from_dense(dense); }; }},
              compare, bytes_of(ours) + dense_bytes(a));
}

template <Value T>
struct Operation {
  std::string name;
  std::function<std::optional<Times>(const Csr<T>&)> race;
};

template <Value T>
std::vector<Operation<T>> all_operations() {
  using A = const Csr<T>&;
  std::vector<Operation<T>> all{
      {"SpMV", [](A a) { return race_product(a, {}); }},
      {"SpMV prepared", [](A a) { return race_product(a, {.prepared = true}); }},
      {"SpMV transposed prepared",
       [](A a) { return race_product(a, {.transposed = true, .prepared = true}); }},
      {"SpMV transposed", [](A a) { return race_product(a, {.transposed = true}); }},
      {"SpMV CSC", [](A a) { return race_product(to_csc(a), {}); }},
      {"SpMV COO", [](A a) { return race_product(to_coo(a), {}); }}};
  for (const Layout layout : {Layout::row_major, Layout::col_major}) {
    const auto* const order = layout == Layout::row_major ? "row-major" : "col-major";
    for (const int columns : {3, 8, 32, 50, 128}) {
      all.push_back({fmt::format("SpMM {} {}", columns, order),
                     [=](A a) { return race_product(a, {columns, layout}); }});
    }
    // Both libraries compute X * A as the transpose of A^T * X^T.
    all.push_back({fmt::format("dense x CSR 32 {}", order),
                   [=](A a) { return race_product(a, {32, transposed(layout), true}); }});
  }
  for (const int side : {2, 3, 4, 6}) {
    all.push_back({fmt::format("BSR {0}x{0} SpMV", side),
                   [=](A a) { return race_product(as_blocks(a, side), {}); }});
  }
  all.push_back({"BSR 3x3 SpMV transposed prepared", [](A a) {
                   return race_product(as_blocks(a, 3), {.transposed = true, .prepared = true});
                 }});
  for (const int side : {3, 4}) {
    all.push_back({fmt::format("BSR {0}x{0} SpMM 16", side),
                   [=](A a) { return race_product(as_blocks(a, side), {16}); }});
  }
  const auto race_transpose = [](A a) {
    return race_conversion<Csr<T>>([&] { return to_csr(a.transpose()); },
                                   {[&] { return peer_transpose(a); }}, bytes_of(a));
  };
  all.insert(all.end(), {{"CSR to BSR 3x3", race_to_bsr<T>},
                         {"BSR 3x3 to CSR", race_from_bsr<T>},
                         {"transpose", race_transpose},
                         {"triplets to CSR", race_triplets<T>},
                         {"to_dense", race_to_dense<T>},
                         {"from_dense", race_from_dense<T>}});
  return all;
}

}  // namespace sparsa::bench
