// Searches for the first fault in a caller's index arrays.
#pragma once

#include <cstdint>

#include <sparsa/types.hpp>

namespace sparsa::portable {

/// The first position whose index is outside [0, size), or else `count`.
template <class Backend, Index I>
std::int64_t first_out_of_range(Backend backend, const I* indices, std::int64_t count,
                                std::int64_t size);

/// The first offset that breaks the rise from 0 to `nnz`, or else `segments + 1`.
template <class Backend, Index I>
std::int64_t first_bad_offset(Backend backend, const I* offsets, std::int64_t segments,
                              std::int64_t nnz);

/// The first segment whose indices do not ascend strictly, or else `segments`.
template <class Backend, Index I>
std::int64_t first_unsorted_segment(Backend backend, const I* offsets, std::int64_t segments,
                                    const I* indices, std::int64_t nnz);

}  // namespace sparsa::portable
