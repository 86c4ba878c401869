// What the readers of sparse matrices return.
#pragma once

#include <variant>

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

namespace sparsa::io {

/// A sparse matrix in whichever form was the cheapest to get from its file.
template <Value T, Index I>
using Stored = std::variant<Csr<T, I>, Csc<T, I>, Coo<T, I>>;

}  // namespace sparsa::io
