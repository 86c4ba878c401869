#include "io/archive/matrix_member.hpp"

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "io/file_type.hpp"

namespace sparsa::io {
namespace {

namespace fs = std::filesystem;

/// macOS adds a hidden "._name.mtx" for each file that it packs.
bool is_matrix(const fs::path& member) {
  return lower_case(member.extension().native()) == ".mtx" &&
         !member.filename().native().starts_with('.');
}

bool is_companion(const fs::path& member, const fs::path& of) {
  return member.stem().native().starts_with(of.native() + '_');
}

fs::path folder(const fs::path& member) { return member.parent_path().filename(); }

}  // namespace

std::string seek_matrix(Input& input, const fs::path& archive, std::string member) {
  std::string passed_over;
  for (std::optional next = std::move(member); next; next = input.next_member()) {
    const fs::path name = *next;
    if (!is_matrix(name)) continue;
    const fs::path matrix = name.has_parent_path() ? folder(name) : archive.stem().stem();
    if (!is_companion(name, matrix)) return *next;
    passed_over = fmt::format("the archive has {} but no {}; unpack it and name the file to read",
                              excerpt(*next), excerpt(matrix.native() + ".mtx"));
  }
  throw FormatError(passed_over.empty() ? "the archive has no .mtx file" : passed_over);
}

void check_no_other_matrix(Input& input, const fs::path& matrix) {
  if (matrix.stem() == folder(matrix)) return;
  while (const auto member = input.next_member()) {
    if (is_matrix(*member) && !is_companion(*member, matrix.stem())) {
      throw FormatError(
          fmt::format("the archive has both {} and {}; unpack it and name the file to read",
                      excerpt(matrix.native()), excerpt(*member)));
    }
  }
}

}  // namespace sparsa::io
