#include "portable/toolbox/entrywise.hpp"

#include "core/magnitude.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {
namespace {

template <class To, class From>
SPARSA_HOST_DEVICE To converted(From x) {
  if constexpr (RealValue<To>) {
    return static_cast<To>(real(x));
  } else {
    using R = decltype(To::re);
    return {static_cast<R>(real(x)), static_cast<R>(imag(x))};
  }
}

}  // namespace

template <class Backend, Value To, Value From>
void cast_values(Backend backend, const From* from, To* to, std::int64_t count) {
  using V = Native<Backend, To>;
  const auto* const in = native(backend, from);
  V* const out = native(backend, to);
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) { out[k] = converted<V>(in[k]); });
}

template <class Backend, Index To, Index From>
void cast_indices(Backend backend, const From* from, To* to, std::int64_t count) {
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) { to[k] = static_cast<To>(from[k]); });
}

template <class Backend, Value T>
void take_parts(Backend backend, detail::ValueMap part, const T* from, Real<T>* to,
                std::int64_t count) {
  const auto* const in = native(backend, from);
  const bool is_abs = part == detail::ValueMap::magnitude;
  for_each(backend, count,
           [=] SPARSA_KERNEL(std::int64_t k) { to[k] = is_abs ? magnitude(in[k]) : imag(in[k]); });
}

template <class Backend, Value T>
void take_reciprocals(Backend backend, const T* from, T* to, std::int64_t count) {
  using V = Native<Backend, T>;
  const V* const in = native(backend, from);
  V* const out = native(backend, to);
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) { out[k] = V(1) / in[k]; });
}

#define SPARSA_INSTANTIATE_CAST(To, From) \
  template void cast_values(Target, const From*, To*, std::int64_t);
#define SPARSA_INSTANTIATE(T)                                                           \
  SPARSA_FOR_EACH_VALUE_WITH(SPARSA_INSTANTIATE_CAST, T)                                \
  template void take_parts(Target, detail::ValueMap, const T*, Real<T>*, std::int64_t); \
  template void take_reciprocals(Target, const T*, T*, std::int64_t);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

template void cast_indices(Target, const std::int32_t*, std::int64_t*, std::int64_t);
template void cast_indices(Target, const std::int64_t*, std::int32_t*, std::int64_t);

}  // namespace sparsa::portable
