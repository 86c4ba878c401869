// The wording of errors about files. Code in this folder states the cause; `naming_the_file`, at
// the entry points, puts the file's name before it.
#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace sparsa::io {

/// Runs `work`. A sparsa::Error comes out with the same type and with the file's name.
void naming_the_file(const std::filesystem::path& path, const std::function<void()>& work);

/// Throws FormatError.
[[noreturn]] void refuse_line(std::int64_t line, std::string_view cause);

/// Throws FileError: "cannot `action`", and the system's reason.
[[noreturn]] void throw_system_error(std::string_view action, int code = errno);

/// A piece of a file in quotes, shortened, and with nothing that a terminal would obey.
std::string excerpt(std::string_view text);

}  // namespace sparsa::io
