// Reading and writing for commands: with progress, and with no half-written file after Ctrl-C.
#pragma once

#include <filesystem>
#include <functional>

#include <sparsa/io.hpp>

namespace sparsa::cli {

Progress read_progress(const std::filesystem::path& path);
MatrixFile open_matrix(const std::filesystem::path& path);

/// Calls `write` with a Progress that draws a bar, and that cancels it when a signal comes.
void with_write_progress(const std::filesystem::path& path,
                         const std::function<void(const Progress&)>& write);

/// Does nothing if the path is empty.
template <class Matrix>
void save(const std::filesystem::path& path, const Matrix& a) {
  if (path.empty()) return;
  with_write_progress(path, [&](const Progress& progress) { write(path, a, progress); });
}

/// A single row or column may go out as an array of one dimension.
template <Value T>
void save(const std::filesystem::path& path, const Dense<T>& a, bool as_vector) {
  if (!as_vector) return save(path, a);
  save(path, VectorView<const T>(a.size(), a.data(), a.device()));
}

}  // namespace sparsa::cli
