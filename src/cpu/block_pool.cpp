#include "cpu/block_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "core/arithmetic.hpp"
#include "cpu/system_memory.hpp"

namespace sparsa::cpu {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_pooled = std::size_t{64} << 10;
/// From here on a block matters to the machine, and a system call is nothing beside filling it.
constexpr std::size_t large_block = 32 * huge_page;

/// A buffer starts within the first so many bytes of its block, and each at another place. A load
/// waits for an earlier store to an address with the same low bits, so `y = A * x` would take three
/// times as long for a banded matrix if x and y started alike.
std::size_t stagger_for(std::size_t bytes) { return bytes < huge_page ? 4 << 10 : 256 << 10; }

std::size_t next_start(std::size_t bytes) {
  constexpr std::size_t step = 1571 * cache_line;  // Near the golden section of either stagger.
  thread_local std::size_t start = 0;
  return (start += step) % stagger_for(bytes);
}

/// Sixteen sizes to each doubling, so that a block also serves requests of nearly the same size.
std::size_t block_size(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 16;
  return round_up(bytes, bytes < huge_page ? step : std::max(step, huge_page)) + stagger_for(bytes);
}

void* aligned(std::size_t alignment, std::size_t size) {
  void* data = nullptr;
  return posix_memalign(&data, alignment, size) == 0 ? data : nullptr;
}

void* new_block(std::size_t size) {
  if (size < huge_page) return aligned(stagger_for(size), size);
  void* const block = aligned(huge_page, size);
  if (block != nullptr) madvise(block, size / huge_page * huge_page, MADV_HUGEPAGE);
  return block;
}

/// Tells AddressSanitizer, if it is there, how much of a block belongs to a buffer.
void allow_access([[maybe_unused]] void* block, [[maybe_unused]] std::size_t size,
                  [[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  ASAN_POISON_MEMORY_REGION(block, size);
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
#endif
}

/// The blocks in use and the idle ones together stay within the most that was ever in use at once,
/// so the pool does not raise a program's peak.
class Pool {
 public:
  Pool() {
    idle_.reserve(most_idle_blocks);
    large_.reserve(total_bytes_ / large_block);
  }

  /// An idle block, or else null once there is room for a new one.
  void* take(std::size_t size) {
    const std::lock_guard lock(mutex_);
    in_use_ += size;
    const auto latest = std::ranges::find(idle_.rbegin(), idle_.rend(), size, &Block::size);
    if (latest != idle_.rend()) return remove(latest.base() - 1);
    shrink_to(peak_ - std::min(peak_, in_use_));
    return nullptr;
  }

  /// Whether the system can provide that block too. Linux grants memory that it lacks, and kills
  /// the process on first use.
  bool can_afford(std::size_t size) try {
    const std::lock_guard lock(mutex_);
    unchecked_bytes_ += size;
    if (unchecked_bytes_ < large_block) return true;
    const std::size_t available = system_memory().available;
    if (in_use_ > total_bytes_ || (in_use_ > available && size + unwritten() > available)) {
      return false;
    }
    unchecked_bytes_ = 0;
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  /// Reports on what has come of a `take`; `data` is null if nothing has.
  void settle(void* data, std::size_t size) {
    const std::lock_guard lock(mutex_);
    if (data == nullptr) in_use_ -= size;
    if (data != nullptr && size >= large_block) large_.push_back({data, size});
    peak_ = std::max(peak_, in_use_);
  }

  void give(void* data, std::size_t size) {
    const std::lock_guard lock(mutex_);
    in_use_ -= size;
    if (size >= large_block) large_.erase(std::ranges::find(large_, data, &Block::data));
    if (idle_.size() == most_idle_blocks) std::free(remove(idle_.begin()));
    idle_.push_back({data, size});
    idle_bytes_ += size;
    shrink_to(total_bytes_ / 4);
  }

  /// False if there were none.
  bool free_idle() {
    const std::lock_guard lock(mutex_);
    const bool any = !idle_.empty();
    shrink_to(0);
    return any;
  }

  void release() {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
    peak_ = in_use_;
  }

  std::size_t available() {
    const std::lock_guard lock(mutex_);
    const std::size_t physical = system_memory().available;
    return std::min(physical - std::min(physical, unwritten()),
                    std::min(address_space_left(), physical) + idle_bytes_);
  }

 private:
  struct Block {
    void* data;
    std::size_t size;
  };

  static constexpr std::size_t most_idle_blocks = 1024;

  /// The system still counts these bytes as available.
  std::size_t unwritten() const {
    std::size_t bytes = 0;
    for (const Block& block : large_) bytes += unwritten_bytes(block.data, block.size);
    return bytes;
  }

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
  std::vector<Block> idle_;   // Oldest first.
  std::vector<Block> large_;  // Those in use.
  std::size_t idle_bytes_ = 0;
  std::size_t total_bytes_ = system_memory().total;
  std::size_t unchecked_bytes_ = 0;  // Of new blocks since the system was last asked.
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
  if (bytes < smallest_pooled) return aligned(cache_line, bytes);
  const std::size_t size = block_size(bytes);
  const auto fresh = [=] { return pool().can_afford(size) ? new_block(size) : nullptr; };
  void* block = pool().take(size);
  if (block == nullptr) block = fresh();
  if (block == nullptr && pool().free_idle()) block = fresh();
  pool().settle(block, size);
  if (block == nullptr) return nullptr;
  void* const data = static_cast<std::byte*>(block) + next_start(bytes);
  allow_access(block, size, data, bytes);
  return data;
}

void deallocate(void* data, std::size_t bytes) noexcept {
  if (bytes < smallest_pooled) return std::free(data);
  const std::size_t size = block_size(bytes);
  void* const block =
      static_cast<std::byte*>(data) - reinterpret_cast<std::uintptr_t>(data) % stagger_for(bytes);
  // The system may take these pages whenever it runs short, and counts them as available.
  if (bytes >= large_block) madvise(block, size, MADV_FREE);
  allow_access(block, size, data, 0);
  pool().give(block, size);
}

void discard_pages(void* data, std::size_t bytes) noexcept {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  if (std::align(page, page, data, bytes) != nullptr)
    madvise(data, bytes / page * page, MADV_DONTNEED);
}

std::size_t available_memory() { return pool().available(); }

void release_memory() { pool().release(); }

}  // namespace sparsa::cpu
