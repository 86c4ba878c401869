// Words for sizes and shapes in error messages.
#pragma once

#include <cstdint>
#include <string>

namespace sparsa {

/// "512 bytes", "1.50 GB".
std::string describe_bytes(double bytes);

/// "3 x 4".
std::string describe_shape(std::int64_t rows, std::int64_t cols);

}  // namespace sparsa
