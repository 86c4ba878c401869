// The passes behind vector_steps::Engine.
#pragma once

#include "core/backend.hpp"
#include "core/vector_steps.hpp"

namespace sparsa::cpu {

/// Returns the number of parts.
template <Value T>
int run_step(Backend backend, const vector_steps::Step<T>& step, vector_steps::Totals totals);

template <class V>
void project_on(Backend backend, vector_steps::Projection<V> job, vector_steps::Totals totals);

template <class V>
void add_columns(Backend backend, vector_steps::Combination<V> job, vector_steps::Totals totals);

}  // namespace sparsa::cpu
