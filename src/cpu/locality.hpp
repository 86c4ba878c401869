// How scattered an array of indices is, judging by a sample.
#pragma once

#include <bitset>
#include <cstdint>

#include <sparsa/types.hpp>

namespace sparsa::cpu {

using Touched = std::bitset<1 << 15>;

/// The groups of `group` neighbours that these indices fall into. Distant groups may share a bit.
template <Index I>
Touched touched_by(const I* indices, std::int64_t count, unsigned group) {
  Touched touched;
  for (std::int64_t k = 0; k < count; ++k) touched[indices[k] / group % touched.size()] = true;
  return touched;
}

}  // namespace sparsa::cpu
