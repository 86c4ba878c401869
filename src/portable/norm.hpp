// The Euclidean norm of an array.
#pragma once

#include <cstdint>

#include <sparsa/types.hpp>

namespace sparsa::portable {

template <class Backend, RealValue R>
R norm(Backend backend, const R* values, std::int64_t count);

}  // namespace sparsa::portable
