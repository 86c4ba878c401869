// Compares two results where they lie, on the GPU.
#pragma once

#include <cstdint>

namespace sparsa::bench {

/// The largest |x[i] - y[i]| over the largest |y[i]|; infinite if either has a NaN. N is float,
/// double or an index type. Complex arrays are compared as twice as many reals.
template <class N>
double relative_difference(const N* x, const N* y, std::int64_t count);

}  // namespace sparsa::bench
