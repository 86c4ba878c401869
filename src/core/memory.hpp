// The way in which tests make any one allocation fail.
#pragma once

#include <atomic>
#include <cstdint>

namespace sparsa::detail {

/// While this is positive, each buffer on any device counts it down. The last one is refused.
extern std::atomic<std::int64_t> allocations_until_failure;

}  // namespace sparsa::detail
