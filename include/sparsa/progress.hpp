// How long operations say how far they are.
#pragma once

#include <functional>

namespace sparsa {

/// Told the finished fraction, from 0 to 1, on the calling thread. Throwing cancels the work.
using Progress = std::function<void(double)>;

}  // namespace sparsa
