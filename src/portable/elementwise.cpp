// One kernel sums a few scaled operands into a target of any strides. With no operand it fills, and
// with one it copies or scales.

#include "portable/elementwise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <sparsa/buffer.hpp>

#include "core/strides.hpp"
#include "portable/factor.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {
namespace {

template <Value T, class Test>
bool any_operand(std::span<const Addend<T>> addends, Test test) {
  return std::ranges::any_of(addends, [&](const Addend<T>& addend) {
    return test(addend.a.view) || (addend.b && test(addend.b->view));
  });
}

/// The lines along which a pass goes, and whether they are the columns.
struct Walk {
  Lines lines;
  bool by_columns;
  bool is_packed = false;  ///< All operands are one gapless line.

  template <class Backend, class T>
  auto along(Backend backend, DenseView<T> a) const {
    return strided(backend, by_columns ? a.transpose() : a);
  }
};

template <Value T>
Walk choose_walk(std::span<const Addend<T>> addends, DenseView<T> target) {
  constexpr std::int64_t shortest_useful_line = 8;
  const Layout layout = target.layout();
  const bool by_columns = layout == Layout::col_major;
  const auto has_gaps = [&](DenseView<const T> a) { return !is_packed(a, layout); };
  const auto crosses = [&](DenseView<const T> a) { return a.layout() != layout; };
  if (!has_gaps(target) && !any_operand(addends, has_gaps))
    return {{1, target.size()}, by_columns, true};

  if (by_columns) target = target.transpose();
  if (target.cols() < std::min(shortest_useful_line, target.rows())) {
    return {{target.cols(), target.rows(), true}, !by_columns};
  }
  return {{target.rows(), target.cols(), any_operand(addends, crosses)}, by_columns};
}

template <class V>
struct Operand {
  Strided<const V> elements;
  bool conjugated;

  SPARSA_HOST_DEVICE V operator()(std::int64_t line, std::int64_t position) const {
    V value = elements(line, position);
    if constexpr (!RealValue<V>) value.im = conjugated ? -value.im : value.im;
    return value;
  }
};

template <class V>
struct NativeAddend {
  Factor<V> factor;
  Operand<V> a;  ///< Has no data past the last addend.
  Operand<V> b;  ///< Has no data if there is none.
};

template <class V>
struct Pass {
  V start;
  NativeAddend<V> addends[most_addends_in_a_pass];
  Strided<V> target;

  SPARSA_KERNEL void operator()(Strip strip) const {
    const std::int64_t line = strip.line;
    V sum[Strip::capacity];
    strip.each([&](int slot, std::int64_t) { sum[slot] = start; });
    SPARSA_UNROLL
    for (const NativeAddend<V>& term : addends) {
      if (term.a.elements.data == nullptr) break;
      if (term.b.elements.data == nullptr) {
        strip.each([&](int slot, std::int64_t k) { sum[slot] += term.factor * term.a(line, k); });
      } else {
        strip.each([&](int slot, std::int64_t k) {
          sum[slot] += term.factor * (term.a(line, k) * term.b(line, k));
        });
      }
    }
    strip.each([&](int slot, std::int64_t k) { target(line, k) = sum[slot]; });
  }
};

template <class Backend, Value T>
void run_pass(Backend backend, T start, std::span<const Addend<T>> addends, DenseView<T> target) {
  using V = Native<Backend, T>;
  const Walk walk = choose_walk(addends, target);
  const auto operand = [&](DenseFactor<T> f) {
    return Operand<V>{walk.along(backend, f.view), f.conjugated};
  };
  if constexpr (std::same_as<Backend, cpu::Backend>) {
    // Filling, copying and scaling packed arrays are quick enough to feel the detour through a
    // strip.
    if (walk.is_packed && addends.size() <= 1 && (addends.empty() || !addends[0].b)) {
      V* const out = native(backend, target.data());
      if (addends.empty()) {
        return for_each(backend, target.size(),
                        [out, value = native(backend, start)](std::int64_t k) { out[k] = value; });
      }
      const Factor<V> factor{native(backend, addends[0].factor)};
      const Operand<V> a{{native(backend, addends[0].a.view.data()), 0, 1},
                         addends[0].a.conjugated};
      return for_each(backend, target.size(), [=](std::int64_t k) { out[k] = factor * a(0, k); });
    }
  }
  Pass<V> pass{native(backend, start), {}, walk.along(backend, target)};
  std::ranges::transform(addends, pass.addends, [&](const Addend<T>& addend) {
    return NativeAddend<V>{{native(backend, addend.factor)},
                           operand(addend.a),
                           addend.b ? operand(*addend.b) : Operand<V>{}};
  });
  for_each_strip(backend, walk.lines, pass);
}

/// The output function of SplitMix64.
SPARSA_HOST_DEVICE inline std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31U;
}

}  // namespace

template <class Backend, Value T>
void fill(Backend backend, DenseView<T> target, T value) {
  const bool no_bit_set =
      value == T() && !std::signbit(std::real(value)) && !std::signbit(std::imag(value));
  if (backend.device.is_gpu() && no_bit_set && is_packed(target, target.layout())) {
    return detail::zero_bytes(target.data(), backend.device, target.size() * sizeof(T));
  }
  run_pass(backend, value, {}, target);
}

template <class Backend, Value T>
void write_sum(Backend backend, std::span<const Addend<T>> addends, DenseView<T> target) {
  if (addends.empty()) return fill(backend, target, T());
  const T neutral = -T();  // Unlike +0, it keeps the sign of every zero that is added to it.
  const std::size_t first_count = std::min<std::size_t>(addends.size(), most_addends_in_a_pass);
  std::vector<Addend<T>> next;  // Its memory is taken before anything is written.
  if (first_count < addends.size()) next.reserve(most_addends_in_a_pass);
  run_pass(backend, neutral, addends.first(first_count), target);
  for (auto rest = addends.subspan(first_count); !rest.empty();) {
    const std::size_t count = std::min<std::size_t>(rest.size(), most_addends_in_a_pass - 1);
    next.assign(1, {1, {target}});
    next.insert(next.end(), rest.begin(), rest.begin() + count);
    run_pass<Backend, T>(backend, neutral, next, target);
    rest = rest.subspan(count);
  }
}

template <class Backend, Value T>
void scale(Backend backend, DenseView<T> target, T factor) {
  if (factor == T(0)) return fill(backend, target, T(0));
  if (factor == T(1)) return;
  write_sum<Backend, T>(backend, std::array{Addend<T>{factor, {target}}}, target);
}

template <class Backend, Value T>
void copy(Backend backend, DenseView<const T> source, DenseView<T> target) {
  write_sum<Backend, T>(backend, std::array{Addend<T>{1, {source}}}, target);
}

template <class Backend, Value T>
void fill_random(Backend backend, VectorView<T> x, std::uint64_t seed, std::uint64_t turn,
                 std::int64_t first_row) {
  const auto out = strided<Backend, T>(backend, x);
  const std::uint64_t stream = scrambled(scrambled(seed) + turn);
  for_each(backend, x.size(), [=] SPARSA_KERNEL(std::int64_t i) {
    const auto bits =
        static_cast<std::int64_t>(scrambled(stream + (first_row + i) * 0x9e3779b97f4a7c15U));
    out(i, 0) = static_cast<Real<T>>(static_cast<double>(bits) * 0x1p-63);
  });
}

#define SPARSA_INSTANTIATE(T)                                                                   \
  template void fill_random(Target, VectorView<T>, std::uint64_t, std::uint64_t, std::int64_t); \
  template void fill(Target, DenseView<T>, T);                                                  \
  template void scale(Target, DenseView<T>, T);                                                 \
  template void copy(Target, DenseView<const T>, DenseView<T>);                                 \
  template void write_sum(Target, std::span<const Addend<T>>, DenseView<T>);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
