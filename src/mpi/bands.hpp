// A rank's rows in three bands. The middle one has no ghosts, so it is multiplied by the rank's own
// x while the messages travel. The other two then read a vector that has the ghosts on either side
// of a copy of as much of x as they reach. Only indices are copied: values are read where they are.
#pragma once

#include <array>
#include <memory>

#include "mpi/halo.hpp"

namespace sparsa::mpi {

template <Index I>
struct Band {
  template <Value T>
  sparsa::CsrView<const T, I> of(sparsa::CsrView<const T, I> a) const {
    if (offsets.empty()) return a;
    return {unchecked,
            rows.size(),
            cols,
            indices.size(),
            offsets.data(),
            indices.data(),
            a.values() + first_entry,
            a.device(),
            analysis.get()};
  }

  Window rows;
  Window reach;  ///< The own columns that are copied for an outer band.
  std::int64_t cols = 0;
  std::int64_t first_entry = 0;
  Buffer<I> offsets;  ///< Empty where the band is the whole matrix, numbered as it is.
  Buffer<I> indices;
  std::unique_ptr<sparsa::detail::PatternAnalysis> analysis;
};

template <Index I>
struct Bands {
  Bands(LocalPattern<I> a, const Columns& columns, const Halo<I>& halo);

  Band<I> inner;
  std::array<Band<I>, 2> outer;
};

}  // namespace sparsa::mpi
