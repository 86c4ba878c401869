#include "io/errors.hpp"

#include <system_error>

#include <fmt/format.h>

#include <sparsa/error.hpp>

namespace sparsa::io {
namespace {

template <class... Errors>
[[noreturn]] void rethrow_with(const Error& error, const std::string& message) {
  ((typeid(error) == typeid(Errors) ? throw Errors(message) : void()), ...);
  throw;
}

}  // namespace

void naming_the_file(const std::filesystem::path& path, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    rethrow_with<FileError, FormatError, IndexOverflow, InvalidArgument, OutOfMemory>(
        error, path.string() + ": " + error.what());
  }
}

void refuse_line(std::int64_t line, std::string_view cause) {
  throw FormatError(fmt::format("line {}: {}", line, cause));
}

void throw_system_error(std::string_view action, int code) {
  throw FileError(fmt::format("cannot {}: {}", action, std::generic_category().message(code)));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c)
                                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace sparsa::io
