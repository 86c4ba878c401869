// From global column numbers to a rank's own.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include <sparsa/mpi/csr.hpp>

namespace sparsa::mpi {

using Ids = std::span<const std::int64_t>;

template <class T>
std::span<const T> span_of(const Buffer<T>& host) {
  return {host.data(), static_cast<std::size_t>(host.size())};
}

/// Finds the ghosts among some lists of global columns. It marks them in a bitmap where that is no
/// larger than the lists, and sorts them otherwise.
class Numbering {
 public:
  Numbering(const Partition& parts, std::initializer_list<Ids> lists);

  const Columns& columns() const& { return columns_; }
  Columns columns() && { return std::move(columns_); }

  /// The local numbers of columns from those lists, on the host. Throws if I is too narrow.
  template <Index I>
  Buffer<I> of(Ids ids) const;

 private:
  struct Word {
    std::uint64_t bits;
    std::int64_t ghosts_before;
  };

  void mark(std::initializer_list<Ids> lists, std::int64_t highest);
  void sort(std::initializer_list<Ids> lists);

  Columns columns_;
  Window own_;               // In global numbers.
  std::int64_t lowest_ = 0;  // Of the first bit, among the other ranks' columns.
  Buffer<Word> words_;
};

/// The columns with these ghosts, which ascend.
Columns columns_with(const Partition& parts, std::vector<std::int64_t> ghosts);

/// Writes `count` indices, which mean columns of `from`, in a numbering that has them all.
template <Index I>
void renumber(const I* indices, std::int64_t count, const Columns& from, const Numbering& to,
              I* result, Device device);

}  // namespace sparsa::mpi
