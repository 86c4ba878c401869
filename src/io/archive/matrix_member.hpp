// Finds the matrix in a tar or zip archive. SuiteSparse's name.tar.gz has it in name/name.mtx, and
// beside it, in any order, companions such as name/name_b.mtx.
#pragma once

#include <filesystem>
#include <string>

#include "io/archive/input.hpp"

namespace sparsa::io {

/// Moves on from `member`, the current one, to the first .mtx that is no companion, and names it.
std::string seek_matrix(Input& input, const std::filesystem::path& archive, std::string member);

/// Throws if the rest of the archive has another matrix that the user may have meant.
void check_no_other_matrix(Input& input, const std::filesystem::path& matrix);

}  // namespace sparsa::io
