#include "core/vector_steps.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include <sparsa/dot.hpp>
#include <sparsa/error.hpp>

#include "core/instantiate.hpp"
#include "core/strides.hpp"
#include "cpu/vector_steps.hpp"
#include "gpu/vector_steps/vector_steps.hpp"
#include "portable/elementwise.hpp"

namespace sparsa {
namespace {

void check_same_size(std::int64_t a, std::int64_t b) {
  if (a != b) throw InvalidArgument(fmt::format("the vectors have {} and {} elements", a, b));
}

}  // namespace

namespace vector_steps {
namespace {

constexpr int most_parts = 1024;

/// The next free place among `most`.
int take(int& used, int most, const char* what) {
  if (used == most) throw InvalidArgument(fmt::format("a step has at most {} {}", most, what));
  return used++;
}

void append(std::span<const Scalar*> factors, const Scalar* scalar, const char* what) {
  auto used = static_cast<int>(std::ranges::find(factors, nullptr) - factors.begin());
  factors[take(used, Coefficient::most_factors, what)] = scalar;
}

template <Value T>
void check_basis(Device device, DenseView<const T> basis, VectorView<const T> x) {
  check_same_size(basis.rows(), x.size());
  if (basis.rows() > 1 && basis.row_stride() != 1) {
    throw InvalidArgument("the columns of a basis have to be contiguous");
  }
  detail::check_same_place(device, basis.device());
  detail::check_same_place(device, x.device());
}

}  // namespace

Coefficient Coefficient::times(const Scalar* scalar) const {
  Coefficient c = *this;
  append(c.numerators, scalar, "numerators in a coefficient");
  return c;
}

Coefficient Coefficient::over(const Scalar* scalar) const {
  Coefficient c = *this;
  append(c.denominators, scalar, "denominators in a coefficient");
  return c;
}

Coefficient Coefficient::root() const {
  Coefficient c = *this;
  c.is_root = true;
  return c;
}

template <Value T>
typename Step<T>::Plain::Operand Step<T>::admit(VectorView<const T> x) {
  if (plain_.size < 0) {
    plain_.size = x.size();
    plain_.device = x.device();
  }
  check_same_size(plain_.size, x.size());
  detail::check_same_place(plain_.device, x.device());
  return {x.data(), x.stride()};
}

template <Value T>
Step<T>& Step<T>::only_if(Coefficient value, double floor) {
  const int k = take(plain_.condition_count, most_conditions, "conditions");
  plain_.coefficients[Plain::first_condition + k] = value;
  plain_.floors[k] = floor;
  return *this;
}

template <Value T>
Step<T>& Step<T>::set(VectorView<T> y, std::initializer_list<Term<T>> terms) {
  if (terms.size() == 0) throw InvalidArgument("an assignment needs a term");
  const int k = take(plain_.assignment_count, most_assignments, "assignments");
  auto& assignment = plain_.assignments[k] = {y.data(), admit(y).stride, 0, {}};
  for (const Term<T>& term : terms) {
    const int t = take(assignment.term_count, most_terms, "terms in an assignment");
    assignment.terms[t] = admit(term.vector);
    plain_.coefficients[k * most_terms + t] = term.coefficient;
  }
  return *this;
}

template <Value T>
Step<T>& Step<T>::dot(VectorView<const T> x, VectorView<const T> y) {
  auto& pair = plain_.products[take(plain_.product_count, most_products, "inner products")];
  pair[0] = admit(x);
  pair[1] = admit(y);
  return *this;
}

template <Value T>
Engine<T>::Engine(Device device, SumOverParts sum)
    : partial_sums_(std::int64_t{most_parts} * most_columns, device),
      arrivals_(Buffer<unsigned>::zeros(most_columns, device)),
      sum_(std::move(sum)) {}

template <Value T>
void Engine<T>::run(const Step<T>& step, Scalar* results) {
  if (step.plain().size < 0) return;
  detail::check_same_place(device(), step.plain().device);
  const int count = step.plain().product_count;
  if (count > 0 && results == nullptr) throw InvalidArgument("inner products need a place to go");
  const Totals totals{partial_sums_.data(), most_parts, arrivals_.data(), results};
  dispatch(device(), [&](auto backend) { run_step(backend, step, totals); });
  sum_over_parts(results, count);
}

template <Value T>
void Engine<T>::project(DenseView<const T> basis, VectorView<const T> x, Scalar* results) {
  check_basis(device(), basis, x);
  for (std::int64_t first = 0; first < basis.cols(); first += most_columns) {
    const auto cols = static_cast<int>(std::min<std::int64_t>(basis.cols() - first, most_columns));
    const Totals totals{partial_sums_.data(), most_parts, arrivals_.data(), results + first};
    dispatch(device(), [&]<class Backend>(Backend backend) {
      Projection<Native<Backend, T>> job{x.size(), cols, strided(backend, basis),
                                         strided(backend, x)};
      job.basis.data += first * basis.col_stride();
      project_on(backend, job, totals);
    });
    sum_over_parts(totals.results, cols);
  }
}

template <Value T>
void Engine<T>::combine(double alpha, DenseView<const T> basis, const Scalar* weights, double beta,
                        VectorView<T> y, Scalar* squared_norm) {
  check_basis<T>(device(), basis, y);
  const Totals totals{partial_sums_.data(), most_parts, arrivals_.data(), squared_norm};
  dispatch(device(), [&]<class Backend>(Backend backend) {
    const Combination<Native<Backend, T>> job{
        y.size(), basis.cols(), alpha, strided(backend, basis), weights, beta, strided(backend, y)};
    add_columns(backend, job, totals);
  });
  if (squared_norm != nullptr) sum_over_parts(squared_norm, 1);
}

template <Value T>
void Engine<T>::draw(VectorView<T> x, std::uint64_t seed, std::uint64_t turn,
                     std::int64_t first_row) {
  if (!x.empty()) detail::check_same_place(device(), x.device());
  dispatch(device(),
           [&](auto backend) { portable::fill_random(backend, x, seed, turn, first_row); });
}

template <Value T>
void Engine<T>::sum_over_parts(Scalar* results, std::int64_t count) {
  if (!sum_ || count == 0) return;
  std::array<double, std::size_t{2} * most_columns> host;
  auto* const numbers = reinterpret_cast<double*>(results);
  copy(numbers, device(), host.data(), Device::cpu(), 2 * count);
  sum_(std::span(host).first(2 * count));
  copy(host.data(), Device::cpu(), numbers, device(), 2 * count);
}

}  // namespace vector_steps

// A GPU writes its partial sums straight to the host, and so needs no memory of its own.
template <Value T>
T detail::dot(VectorView<const T> x, VectorView<const T> y) {
  std::array<Complex<double>, gpu::mailbox_bytes / sizeof(Complex<double>)> on_stack;
  const auto step = vector_steps::Step<T>().dot(x, y);
  const Complex<double> sum = dispatch(x.device(), [&](auto backend) {
    Complex<double>* partial = on_stack.data();
    if constexpr (std::same_as<decltype(backend), gpu::Backend>) {
      partial = static_cast<Complex<double>*>(gpu::mailbox());
    }
    const int parts = run_step(backend, step, {partial, int{on_stack.size()}, nullptr, nullptr});
    backend.device.synchronize();
    return std::accumulate(partial, partial + parts, Complex<double>(0));
  });
  return vector_steps::narrowed<Native<cpu::Backend, T>>(sum);
}

template <Value T>
void detail::axpy(T alpha, VectorView<const T> x, VectorView<T> y) {
  check_same_size(x.size(), y.size());
  x = x.on(y.device());
  if (alpha == T() || y.empty()) return;
  if (may_overlap<T>(x, y) && !coincide<T>(x, y))
    return axpy<T>(alpha, Vector<T>(x, y.device()).view(), y);
  const std::array addends{Addend<T>{1, {y}}, Addend<T>{alpha, {x}}};
  dispatch(y.device(), [&]<class Backend>(Backend backend) {
    portable::write_sum<Backend, T>(backend, addends, y);
  });
}

#define SPARSA_INSTANTIATE(T)                                       \
  template class vector_steps::Step<T>;                             \
  template class vector_steps::Engine<T>;                           \
  template T detail::dot(VectorView<const T>, VectorView<const T>); \
  template void detail::axpy(T, VectorView<const T>, VectorView<T>);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa
