// The check that every test of a sparse x sparse product makes.
#pragma once

#include <sparsa/device.hpp>

#include "support/reference.hpp"

namespace sparsa::test {

/// Expects A * B on `device` to match plain loops, in each pair of types that can hold it, and
/// a plan for it too. A slow GPU takes one plan, and fewer pairs as the product grows.
void check_product(const Reference& a, const Reference& b, Device device);

}  // namespace sparsa::test
