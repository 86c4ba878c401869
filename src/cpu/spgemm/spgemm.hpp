// Sparse x sparse products on the CPU.
#pragma once

#include <sparsa/compressed.hpp>

#include "core/backend.hpp"

namespace sparsa::cpu {

/// A * B, where the shapes match and both have entries.
template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b);

}  // namespace sparsa::cpu
