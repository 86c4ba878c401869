#include <sparsa/toolbox/entrywise.hpp>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "portable/elementwise.hpp"
#include "portable/toolbox/entrywise.hpp"

namespace sparsa::detail {

template <Value To, Value From>
Buffer<To> mapped_values(ValueMap map, const From* values, std::int64_t count, Device device) {
  Buffer<To> result(count, device);
  To* const to = result.data();
  if (map == ValueMap::one) {
    fill<To>(VectorView<To>(unchecked, count, to, 1, device), 1);
    return result;
  }
  dispatch(device, [&](auto backend) {
    if constexpr (std::same_as<To, From>) {
      if (map == ValueMap::reciprocal)
        return portable::take_reciprocals(backend, values, to, count);
    }
    if constexpr (std::same_as<To, Real<From>>) {
      if (map != ValueMap::same) return portable::take_parts(backend, map, values, to, count);
    }
    portable::cast_values(backend, values, to, count);
  });
  return result;
}

template <Index To, Index From>
Buffer<To> cast_indices(const From* indices, std::int64_t count, Device device) {
  if constexpr (std::same_as<To, From>) {
    return {indices, count, device, device};
  } else {
    Buffer<To> result(count, device);
    dispatch(device,
             [&](auto backend) { portable::cast_indices(backend, indices, result.data(), count); });
    return result;
  }
}

template <Value T>
void scale_values(T factor, T* values, std::int64_t count, Device device) {
  const DenseView<T> all(unchecked, 1, count, values, count, 1, device);
  dispatch(device, [&](auto backend) { portable::scale(backend, all, factor); });
}

#define SPARSA_INSTANTIATE_MAP(To, From) \
  template Buffer<To> mapped_values(ValueMap, const From*, std::int64_t, Device);
#define SPARSA_INSTANTIATE(T)                           \
  SPARSA_FOR_EACH_VALUE_WITH(SPARSA_INSTANTIATE_MAP, T) \
  template void scale_values(T, T*, std::int64_t, Device);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_INDICES(I)                                         \
  template Buffer<std::int32_t> cast_indices(const I*, std::int64_t, Device); \
  template Buffer<std::int64_t> cast_indices(const I*, std::int64_t, Device);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_INDICES)

}  // namespace sparsa::detail
