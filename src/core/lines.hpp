// How a loop walks a dense matrix.
#pragma once

#include <cstdint>

namespace sparsa {

/// `count` lines of `length` elements. Neighbours along a line are close in memory, unless the
/// lines are `crossed`: then some operand has its neighbours in the next line instead.
struct Lines {
  std::int64_t count;
  std::int64_t length;
  bool crossed = false;
};

}  // namespace sparsa
