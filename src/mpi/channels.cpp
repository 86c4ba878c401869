#include "mpi/channels.hpp"

#include <sys/shm.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <random>

namespace sparsa::mpi {
namespace {

/// Processors fetch cache lines in pairs.
constexpr std::int64_t line = 128;
constexpr std::int64_t number_bytes = sizeof(std::int64_t);
static_assert(std::atomic_ref<std::int64_t>::is_always_lock_free);

std::atomic_ref<std::int64_t> number_at(void* place) {
  return std::atomic_ref(*static_cast<std::int64_t*>(place));
}

std::shared_ptr<void> attached(int segment) {
  void* const memory = shmat(segment, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(memory) == -1) return {};
  return {memory, shmdt};
}

/// Zeros but for the first line, on all ranks or on none. A page takes memory once it is touched.
/// This is no MPI window, since freeing one waits for all ranks, of which one may have failed.
std::shared_ptr<void> shared_memory(MPI_Comm host, bool is_first, std::size_t bytes) {
  // Ranks in different containers would find different segments under one number.
  auto [segment, mark] = std::array<std::int64_t, 2>{-1, 0};
  std::shared_ptr<void> memory;
  if (is_first) {
    segment = shmget(IPC_PRIVATE, bytes, SHM_NORESERVE | 0600);
    memory = attached(static_cast<int>(segment));
    shmctl(static_cast<int>(segment), IPC_RMID, nullptr);  // It goes with the last rank.
    mark = std::int64_t{1} + std::random_device()();
    if (memory) number_at(memory.get()) = mark;
  }
  MPI_Bcast(&segment, 1, MPI_INT64_T, 0, host);
  MPI_Bcast(&mark, 1, MPI_INT64_T, 0, host);
  if (!is_first) memory = attached(static_cast<int>(segment));
  int is_shared = memory && number_at(memory.get()) == mark ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &is_shared, 1, MPI_INT, MPI_MIN, host);
  return is_shared != 0 ? memory : nullptr;
}

}  // namespace

Channels::Channels(MPI_Comm ranks, MPI_Comm host) {
  int size = 0;
  int rank = 0;
  int count = 0;
  int own = 0;
  MPI_Comm_size(ranks, &size);
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(host, &count);
  MPI_Comm_rank(host, &own);
  if (count == 1) return;
  std::vector<int> members(count);
  MPI_Allgather(&rank, 1, MPI_INT, members.data(), 1, MPI_INT, host);

  // A rank's slots take about 2 MiB. MPI copies a longer message once, and these twice.
  const std::int64_t slot_bytes = ((1 << 20) / count / line + 1) * line;
  const std::int64_t channel_bytes = line + 2 * slot_bytes;
  memory_ = shared_memory(host, own == 0, line + channel_bytes * count * count);
  if (!memory_) return;
  capacity_ = slot_bytes - number_bytes;
  peers_.resize(size);
  const auto channel = [&](std::int64_t from, std::int64_t to) {
    return static_cast<std::byte*>(memory_.get()) + line + (from * count + to) * channel_bytes;
  };
  for (int other = 0; other < count; ++other) {
    peers_[members[other]] = {channel(own, other), channel(other, own)};
  }
}

std::byte* Channels::slot(std::byte* channel, std::int64_t number) const {
  return channel + line + number % 2 * (capacity_ + number_bytes);
}

bool Channels::try_send(int rank, std::span<const std::byte> message) {
  Peer& peer = peers_[rank];
  if (peer.sent - peer.known_taken == 2) {
    peer.known_taken = number_at(peer.out).load(std::memory_order_acquire);
    if (peer.sent - peer.known_taken == 2) return false;
  }
  std::byte* const free = slot(peer.out, ++peer.sent);
  std::memcpy(free + number_bytes, message.data(), message.size());
  number_at(free).store(peer.sent, std::memory_order_release);
  return true;
}

bool Channels::try_receive(int rank, std::span<std::byte> message) {
  Peer& peer = peers_[rank];
  std::byte* const next = slot(peer.in, peer.received + 1);
  if (number_at(next).load(std::memory_order_acquire) <= peer.received) return false;
  std::memcpy(message.data(), next + number_bytes, message.size());
  number_at(peer.in).store(++peer.received, std::memory_order_release);
  return true;
}

void Channels::clear() {
  for (Peer& peer : peers_) {
    if (peer.in == nullptr) continue;
    peer.received =
        std::max<std::int64_t>(number_at(slot(peer.in, 0)), number_at(slot(peer.in, 1)));
    number_at(peer.in) = peer.received;
  }
}

}  // namespace sparsa::mpi
