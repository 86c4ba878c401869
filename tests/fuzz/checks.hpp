// What the fuzzers share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>

#include <sparsa/error.hpp>
#include <sparsa/io.hpp>

namespace sparsa::fuzz {

/// A header may claim any size, and most inputs should be quick.
inline void keep_runs_small() {
  set_cpu_threads(1);
  Device::cpu().set_memory_limit(std::size_t{16} << 20);
}

/// Empty if the file is refused. Any exception but sparsa's own is a finding.
template <class Matrix>
std::optional<Matrix> try_to_read(const std::filesystem::path& path) {
  try {
    return read<Matrix>(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Wrapping arrays in a view checks them, and throws if the reader has let bad ones through.
template <Value T, Index I, Layout L>
void check_arrays(const Compressed<T, I, L>& a) {
  const CompressedView<const T, I, L> checked(a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(),
                                              a.values(), a.device());
}

}  // namespace sparsa::fuzz
