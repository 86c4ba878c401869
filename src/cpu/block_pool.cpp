#include "cpu/block_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "core/arithmetic.hpp"
#include "cpu/system.hpp"

namespace sparsa::cpu {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_pooled = std::size_t{64} << 10;
/// From here on a block matters to the machine, and a system call is nothing beside filling it.
constexpr std::size_t large_block = 32 * huge_page;

/// Sixteen sizes to each doubling, so that a block also serves requests of nearly the same size.
std::size_t block_size(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 16;
  return round_up(bytes, bytes < huge_page ? step : std::max(step, huge_page));
}

void* new_block(std::size_t size) {
  if (size < huge_page) return std::aligned_alloc(cache_line, size);
  void* data = std::aligned_alloc(huge_page, size);
  if (data != nullptr) madvise(data, size, MADV_HUGEPAGE);
  return data;
}

/// The blocks in use and the idle ones together stay within the most that was ever in use at once,
/// so the pool does not raise a program's peak.
class Pool {
 public:
  Pool() { idle_.reserve(most_idle_blocks); }

  /// An idle block, or else null once there is room for a new one.
  void* take(std::size_t size) {
    const std::lock_guard lock(mutex_);
    in_use_ += size;
    const auto latest = std::ranges::find(idle_.rbegin(), idle_.rend(), size, &Block::size);
    if (latest != idle_.rend()) return remove(latest.base() - 1);
    shrink_to(peak_ - std::min(peak_, in_use_));
    return nullptr;
  }

  /// Reports on the new block that `take` made room for.
  void settle(std::size_t size, bool granted) {
    const std::lock_guard lock(mutex_);
    if (!granted) in_use_ -= size;
    peak_ = std::max(peak_, in_use_);
  }

  void give(void* data, std::size_t size) {
    const std::lock_guard lock(mutex_);
    in_use_ -= size;
    if (idle_.size() == most_idle_blocks) std::free(remove(idle_.begin()));
    idle_.push_back({data, size});
    idle_bytes_ += size;
    shrink_to(most_idle_bytes_);
  }

  void release() {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
    peak_ = in_use_;
  }

 private:
  struct Block {
    void* data;
    std::size_t size;
  };

  static constexpr std::size_t most_idle_blocks = 1024;

  void* remove(std::vector<Block>::iterator block) {
    void* const data = block->data;
    idle_bytes_ -= block->size;
    idle_.erase(block);
    return data;
  }

  void shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes) std::free(remove(idle_.begin()));
  }

  std::mutex mutex_;
  std::vector<Block> idle_;  // Oldest first.
  std::size_t idle_bytes_ = 0;
  std::size_t most_idle_bytes_ = total_memory() / 4;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
};

// Never destroyed, because a static matrix may be freed after it.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes < smallest_pooled) return std::aligned_alloc(cache_line, round_up(bytes, cache_line));
  const std::size_t size = block_size(bytes);
  if (void* idle = pool().take(size)) return idle;

  // Linux grants memory that it lacks and kills the process on first use; refuse it here instead.
  void* data = bytes < large_block || bytes <= available_memory() ? new_block(size) : nullptr;
  pool().settle(size, data != nullptr);
  return data;
}

void deallocate(void* data, std::size_t bytes) noexcept {
  if (bytes < smallest_pooled) return std::free(data);
  // The system may take these pages whenever it runs short, and counts them as available.
  if (bytes >= large_block) madvise(data, block_size(bytes), MADV_FREE);
  pool().give(data, block_size(bytes));
}

void release_memory() { pool().release(); }

}  // namespace sparsa::cpu
