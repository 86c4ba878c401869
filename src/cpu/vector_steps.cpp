// Each thread walks its share of the rows in chunks that stay in the nearest cache, and makes all
// the simple loops of a step over one chunk before it goes on.

#include "cpu/vector_steps.hpp"

#include <array>

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

using vector_steps::Totals;
using Sums = std::array<Complex<double>, vector_steps::most_columns>;

template <class V>
struct Chunk {
  V* data;
  std::int64_t stride;

  V& operator[](int i) const { return data[i * stride]; }
};

template <class V>
Chunk<V> chunk_of(Strided<V> a, std::int64_t first_row, std::int64_t col = 0) {
  return {&a(first_row, col), a.row_stride};
}

template <class Operand>
auto chunk_of(const Operand& x, std::int64_t first) {
  auto* const data = native(Backend{}, x.data);
  return Chunk<std::remove_pointer_t<decltype(data)>>{data + first * x.stride, x.stride};
}

template <class X, class Y>
Complex<double> inner_product(X x, Y y, int count) {
  constexpr int lanes = 4;  // Separate sums, so that no addition waits for the one before.
  decltype(vector_steps::wide_product(x[0], y[0])) sums[lanes] = {};
  const int whole = count / lanes * lanes;
  for (int i = 0; i < whole; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      sums[lane] += vector_steps::wide_product(x[i + lane], y[i + lane]);
    }
  }
  for (int i = whole; i < count; ++i) sums[0] += vector_steps::wide_product(x[i], y[i]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// y[i] = value(i), which may read y[i].
template <class V, class Compute>
void assign(Chunk<V> y, int count, Compute value) {
#pragma omp simd
  for (int i = 0; i < count; ++i) y[i] = value(i);
}

/// Calls `body(first, count, sums)` for each chunk, and adds up the first `products` sums.
template <class Body>
int for_each_chunk(std::int64_t rows, std::int64_t vectors, int products, Totals totals,
                   Body body) {
  constexpr std::int64_t chunk_rows = 512;
  const int parts = lesser(part_count(rows * vectors), totals.most_parts);
  for_each_part(rows, parts, [&](int part, std::int64_t first, std::int64_t last) {
    Sums sums;
    std::fill_n(sums.begin(), products, 0);
    for (; first < last; first += chunk_rows) {
      body(first, static_cast<int>(lesser(last - first, chunk_rows)), sums);
    }
    for (int p = 0; p < products; ++p) totals.partial[p * parts + part] = sums[p];
  });
  for (std::int64_t p = 0; p < products && totals.results != nullptr; ++p) {
    const Complex<double>* const partial = totals.partial + p * parts;
    totals.results[p] = std::accumulate(partial, partial + parts, Complex<double>(0));
  }
  return parts;
}

}  // namespace

template <Value T>
int run_step(Backend, const vector_steps::Step<T>& whole, Totals totals) {
  using V = Native<Backend, T>;
  const vector_steps::PlainStep<T>& step = whole.plain();
  std::array<V, std::extent_v<decltype(step.coefficients)>> coefficients;
  bool runs = true;
  for (int k = 0; k < std::ssize(coefficients); ++k) {
    const Complex<double> value = vector_steps::value_of(step.coefficients[k]);
    runs = runs && vector_steps::allows<T>(step, k, value);
    coefficients[k] = vector_steps::narrowed<V>(value);
  }

  const auto on_chunk = [&](std::int64_t first, int count, Sums& sums) {
    for (int k = 0; k < step.assignment_count; ++k) {
      const auto& assignment = step.assignments[k];
      const auto term = [&](int t) {
        const V factor = coefficients[k * whole.most_terms + t];
        return [factor, x = chunk_of(assignment.terms[t], first)](int i) { return factor * x[i]; };
      };
      const auto y = chunk_of(assignment, first);
      const auto a = term(0);
      const auto b = term(1);
      const auto c = term(2);
      if (assignment.term_count == 1) assign(y, count, a);
      if (assignment.term_count == 2) assign(y, count, [=](int i) { return a(i) + b(i); });
      if (assignment.term_count == 3) assign(y, count, [=](int i) { return a(i) + b(i) + c(i); });
    }
    for (int p = 0; p < step.product_count; ++p) {
      const auto& [x, y] = step.products[p];
      sums[p] += inner_product(chunk_of(x, first), chunk_of(y, first), count);
    }
  };
  return for_each_chunk(runs ? step.size : 0, step.assignment_count + 1, step.product_count, totals,
                        on_chunk);
}

template <class V>
void project_on(Backend, vector_steps::Projection<V> job, Totals totals) {
  for_each_chunk(
      job.rows, job.cols, job.cols, totals, [=](std::int64_t first, int count, Sums& sums) {
        for (int j = 0; j < job.cols; ++j) {
          sums[j] += inner_product(chunk_of(job.basis, first, j), chunk_of(job.x, first), count);
        }
      });
}

template <class V>
void add_columns(Backend, vector_steps::Combination<V> job, Totals totals) {
  const int products = totals.results != nullptr ? 1 : 0;
  const auto on_chunk = [=](std::int64_t first, int count, Sums& sums) {
    const auto term = [&](std::int64_t j) {
      const V weight = vector_steps::narrowed<V>(job.alpha * Complex<double>(job.weights[j]));
      return [weight, x = chunk_of(job.basis, first, j)](int i) { return weight * x[i]; };
    };
    const Chunk<V> y = chunk_of(job.y, first);
    const V beta = vector_steps::narrowed<V>(job.beta);
    if (job.beta != 1) assign(y, count, [=](int i) { return job.beta == 0 ? V(0) : beta * y[i]; });
    std::int64_t j = 0;
    for (; j + 4 <= job.cols; j += 4) {
      const auto [a, b, c, d] = std::array{term(j), term(j + 1), term(j + 2), term(j + 3)};
      assign(y, count, [=](int i) { return y[i] + ((a(i) + b(i)) + (c(i) + d(i))); });
    }
    for (; j < job.cols; ++j) assign(y, count, [=, a = term(j)](int i) { return y[i] + a(i); });
    if (products > 0) sums[0] += inner_product(y, y, count);
  };
  for_each_chunk(job.rows, job.cols + 1, products, totals, on_chunk);
}

#define SPARSA_INSTANTIATE(T)                                                              \
  template int run_step(Backend, const vector_steps::Step<T>&, Totals);                    \
  template void project_on(Backend, vector_steps::Projection<Native<Backend, T>>, Totals); \
  template void add_columns(Backend, vector_steps::Combination<Native<Backend, T>>, Totals);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
