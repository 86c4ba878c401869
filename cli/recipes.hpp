// The matrices that `generate` makes. They depend on the arguments alone, not on the machine.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>

#include "arguments.hpp"

namespace sparsa::cli {

/// Takes a row, a column and a value. A real matrix keeps the real part.
using Emit = std::function<void(std::int64_t, std::int64_t, std::complex<double>)>;

/// A square matrix, as triplets in any order, whose duplicates add.
struct Recipe {
  std::int64_t rows = 0;
  std::int64_t triplets = 0;
  std::function<void(const Emit&)> list;
};

/// Quick: the work is in `list`. Throws if a count passes 64 bits.
Recipe recipe_for(const Generate& job);

}  // namespace sparsa::cli
