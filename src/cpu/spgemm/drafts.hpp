// Counting a crowded row, or one with few products, costs nearly as much as computing it. So the
// first pass computes such rows in full and keeps them here, for the second to copy, as far as the
// room goes.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include <sparsa/buffer.hpp>

#include "cpu/spgemm/schedule.hpp"

namespace sparsa::cpu {

template <class V, Index I>
class Drafts {
 public:
  /// Entries one after another: room to write them, or some that have been written.
  struct Span {
    I* columns = nullptr;
    V* values = nullptr;
    std::int64_t size = 0;

    void drop_front(std::int64_t count) { *this = {columns + count, values + count, size - count}; }
  };

  /// Takes no more than `most_entries`.
  Drafts(const Schedule<I>& schedule, std::int64_t most_entries)
      : share_(std::min(schedule.most_drafted, most_entries / schedule.threads())),
        columns_(share_ * schedule.threads(), Device::cpu()),
        values_(columns_.size(), Device::cpu()),
        tasks_(schedule.tasks()) {}

  /// Each thread calls this once.
  Span take_room() {
    const std::int64_t first = taken_.fetch_add(share_);
    return {columns_.data() + first, values_.data() + first, share_};
  }

  /// The entries of the task's first batches.
  Span& of_task(std::int64_t task) { return tasks_[task]; }

 private:
  std::int64_t share_;
  Buffer<I> columns_;
  Buffer<V> values_;
  std::vector<Span> tasks_;
  std::atomic<std::int64_t> taken_ = 0;
};

}  // namespace sparsa::cpu
