// Functions of each element of an array.
#pragma once

#include <cstdint>

#include <sparsa/toolbox/entrywise.hpp>

namespace sparsa::portable {

/// A real target takes the real part.
template <class Backend, Value To, Value From>
void cast_values(Backend backend, const From* from, To* to, std::int64_t count);

template <class Backend, Index To, Index From>
void cast_indices(Backend backend, const From* from, To* to, std::int64_t count);

/// `part` is the imaginary part or the magnitude.
template <class Backend, Value T>
void take_parts(Backend backend, detail::ValueMap part, const T* from, Real<T>* to,
                std::int64_t count);

template <class Backend, Value T>
void take_reciprocals(Backend backend, const T* from, T* to, std::int64_t count);

}  // namespace sparsa::portable
