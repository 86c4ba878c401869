// Steps that write each element of a dense matrix once.
#pragma once

#include <span>

#include <sparsa/dense_view.hpp>

#include "core/addend.hpp"

namespace sparsa::portable {

template <class Backend, Value T>
void fill(Backend backend, DenseView<T> target, T value);

/// Does not read the target if the factor is zero.
template <class Backend, Value T>
void scale(Backend backend, DenseView<T> target, T factor);

template <class Backend, Value T>
void copy(Backend backend, DenseView<const T> source, DenseView<T> target);

/// target = the sum of the addends. Those of the first pass may coincide with the target.
template <class Backend, Value T>
void write_sum(Backend backend, std::span<const Addend<T>> addends, DenseView<T> target);

/// As `vector_steps::Engine::draw`.
template <class Backend, Value T>
void fill_random(Backend backend, VectorView<T> x, std::uint64_t seed, std::uint64_t turn,
                 std::int64_t first_row);

}  // namespace sparsa::portable
