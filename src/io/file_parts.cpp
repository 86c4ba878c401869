#include <sparsa/file_parts.hpp>

#include <algorithm>

#include "core/instantiate.hpp"
#include "io/archive/output.hpp"
#include "io/matrix_market/writer.hpp"

namespace sparsa::parts {
namespace {

io::FileType type_of(const std::filesystem::path& path) {
  check_writable(path);
  return io::file_type(path).value_or(io::FileType());
}

}  // namespace

std::string header_text(const FileHeader& header) { return io::header_text(header); }

template <Value T>
void append_lines(std::span<const std::int64_t> rows, std::span<const std::int64_t> cols,
                  std::span<const T> values, std::string& text) {
  const FileHeader header{.entries = std::ssize(values),
                          .field = ComplexValue<T> ? Field::complex : Field::real,
                          .dense = rows.empty()};
  const auto positions = [&](std::int64_t first, auto some_rows, auto some_cols) {
    std::ranges::copy(rows.subspan(first, some_rows.size()), some_rows.begin());
    std::ranges::copy(cols.subspan(first, some_cols.size()), some_cols.begin());
  };
  io::write_entries(
      {header, positions, reinterpret_cast<const Real<T>*>(values.data())},
      [&](std::string_view lines) { text += lines; }, [](double) {});
}

#define SPARSA_INSTANTIATE(T)                                                              \
  template void append_lines(std::span<const std::int64_t>, std::span<const std::int64_t>, \
                             std::span<const T>, std::string&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

void check_destination(const std::filesystem::path& path) {
  io::naming_the_file(path, [&] {
    // Opening a pipe would wait for its reader, and closing it again would end that reader's input.
    if (!io::Destination::is_stream(path)) const io::Destination trial(path);
  });
}

void write_bytes(const std::filesystem::path& path, std::string_view bytes) {
  io::naming_the_file(path, [&] {
    io::Output output(path, {});
    output.begin_member();
    output.write(bytes);
    output.commit();
  });
}

struct TextFile::State {
  State(const std::filesystem::path& file, io::FileType type)
      : path(file), is_plain(type.compression == io::Compression::none), output(file, type) {
    output.begin_member();
  }

  std::filesystem::path path;
  bool is_plain;
  io::Output output;
};

bool TextFile::suits(const std::filesystem::path& path) {
  const io::FileType type = type_of(path);
  return type.format == io::Format::matrix_market && type.container == io::Container::none;
}

TextFile::TextFile(const std::filesystem::path& path) {
  const io::FileType type = type_of(path);
  io::naming_the_file(path, [&] { state_ = std::make_unique<State>(path, type); });
}

TextFile::~TextFile() = default;

void TextFile::write(std::string_view text) {
  io::naming_the_file(state_->path, [&] { state_->output.write(text); });
}

std::filesystem::path TextFile::draft() const {
  return state_->is_plain ? state_->output.destination().temporary() : "";
}

void TextFile::commit() {
  io::naming_the_file(state_->path, [&] { state_->output.commit(); });
}

}  // namespace sparsa::parts
