// Telling whether a matrix has the pattern that a plan was made for.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "core/native.hpp"
#include "core/stored_pattern.hpp"

namespace sparsa::detail {

/// A copy of a pattern. An owner is compared with it once, because its pattern is fixed for life;
/// borrowed arrays are compared each time. Thread-safe.
template <Index I>
class KnownPattern {
 public:
  explicit KnownPattern(const StoredPattern<I>& a);

  /// Compares on the stream of `a`.
  bool matches(const StoredPattern<I>& a) const;
  /// Takes the caller's word that `a` matches.
  void remember(const StoredPattern<I>& a) const;

  const Storage& storage() const { return storage_; }
  Device device() const { return device_; }
  std::size_t bytes() const { return arrays_[0].bytes() + arrays_[1].bytes(); }

  /// For a pattern that is stored by rows, of scalars or of blocks.
  Pattern<I> by_rows() const;

 private:
  struct Owner {
    std::weak_ptr<const void> identity;
    const I* first_array;  ///< Tells triplets from their transposed view.
  };

  bool remembers(const StoredPattern<I>& a) const;

  Storage storage_;
  Device device_;
  std::array<Buffer<I>, 2> arrays_;
  mutable std::mutex mutex_;
  mutable std::vector<Owner> owners_;
};

}  // namespace sparsa::detail
