// Short messages between the ranks of one host, through memory that they share. MPI spends a few
// microseconds on each, which is most of a small product's time where a rank has many neighbours.
//
// Each ordered pair of ranks has two slots, which the sender fills in turn and then numbers. The
// receiver says which number it has taken, and so frees the slot.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace sparsa::mpi {

class Channels {
 public:
  Channels() = default;
  /// `host` has those of `ranks` that are on this host. Where they cannot share memory, the
  /// channels carry nothing.
  Channels(MPI_Comm ranks, MPI_Comm host);

  /// The rank at the other end gets the same answer.
  bool can_carry(int rank, std::int64_t bytes) const {
    return bytes <= capacity_ && peers_[rank].out != nullptr;
  }

  // Both return false where they would have to wait.
  bool try_send(int rank, std::span<const std::byte> message);
  bool try_receive(int rank, std::span<std::byte> message);

  /// Drops the messages that have come. No rank may be sending.
  void clear();

 private:
  struct Peer {
    std::byte* out = nullptr;
    std::byte* in = nullptr;
    std::int64_t sent = 0;
    std::int64_t known_taken = 0;  ///< Of those, when last looked up.
    std::int64_t received = 0;
  };

  std::byte* slot(std::byte* channel, std::int64_t number) const;

  std::shared_ptr<void> memory_;
  std::int64_t capacity_ = -1;
  std::vector<Peer> peers_;
};

}  // namespace sparsa::mpi
