// The passes behind steps::Engine.
#pragma once

#include "core/backend.hpp"
#include "core/vector_steps.hpp"

namespace sparsa::gpu {

/// Returns the number of parts.
template <Value T>
int run_step(Backend backend, const steps::Step<T>& step, steps::Totals totals);

template <class V>
void project_on(Backend backend, steps::Projection<V> job, steps::Totals totals);

template <class V>
void add_columns(Backend backend, steps::Combination<V> job, steps::Totals totals);

}  // namespace sparsa::gpu
