// Moving runs of items between ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <sparsa/buffer.hpp>
#include <sparsa/mpi/partition.hpp>

namespace sparsa::mpi {

/// The items that go to one rank, or come from it.
struct Run {
  int rank;
  Window items;
};

/// Who sends how many items to whom. A rank's runs follow each other in the order of the ranks.
class Exchange {
 public:
  /// This rank sends `counts[r]` items to rank r, and learns what it is sent.
  Exchange(const Communicator& ranks, const std::vector<std::int64_t>& counts);

  /// Takes each index from its owner under `from` to its owner under `to`.
  static Exchange between(const Partition& from, const Partition& to);

  /// For the answers.
  Exchange reversed() const;

  /// Where item k of those sent stands for `lengths[k]` smaller ones.
  template <Index I>
  Exchange expanded(const I* lengths) const;

  const Communicator& communicator() const { return ranks_; }
  const std::vector<Run>& sends() const { return sends_; }
  const std::vector<Run>& receives() const { return receives_; }
  std::int64_t sent() const { return sends_.empty() ? 0 : sends_.back().items.last; }
  std::int64_t received() const { return receives_.empty() ? 0 : receives_.back().items.last; }
  std::int64_t received_from_lower() const;

  /// Leaves `gap` items of `in` untouched between those from lower ranks and the rest.
  void run(const void* out, void* in, std::int64_t gap, std::size_t item_bytes,
           Device device) const;

  template <class T>
  Buffer<T> operator()(const T* out, Device device = Device::cpu()) const {
    Buffer<T> in(received(), device);
    run(out, in.data(), 0, sizeof(T), device);
    return in;
  }

 private:
  Communicator ranks_;
  std::vector<Run> sends_;
  std::vector<Run> receives_;
};

}  // namespace sparsa::mpi
