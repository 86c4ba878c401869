// Carrying out an exchange. This is the only code that sends data point to point.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "mpi/channels.hpp"
#include "mpi/exchange.hpp"

namespace sparsa::mpi {

/// An exchange of items of one size on one device, with all the memory that it takes.
class Transfer {
 public:
  /// Ends with a roll call.
  Transfer(const Exchange& exchange, std::size_t item_bytes, Device device);

  /// As Exchange::run, but with no roll call: `pack` fills `out`, and `meanwhile` runs while the
  /// messages travel. If either throws, the messages still go, so that no other rank is left
  /// waiting. Their work is on the stream of `device`.
  void run(
      const void* out, void* in, std::int64_t gap, Device device,
      const std::function<void()>& pack = [] {}, const std::function<void()>& meanwhile = [] {});

 private:
  struct Message {
    int rank;
    std::int64_t at;  ///< Its first byte, among all that are sent or received.
    int bytes;
  };

  struct Messages {
    Messages() = default;
    Messages(const std::vector<Run>& runs, std::int64_t item_bytes, const Channels* channels);

    std::vector<Message> by_mpi;
    std::vector<Message> by_channel;
  };

  /// Where the messages arrive: those of lower ranks, and the rest.
  struct Inbox {
    std::byte* place_of(const Message& message) const {
      return data + message.at + (message.at < lower_bytes ? 0 : gap_bytes);
    }

    std::byte* data;
    std::int64_t lower_bytes;
    std::int64_t gap_bytes;
  };

  void start(const std::byte* out, Inbox in);
  void finish(Inbox in);
  /// Calls `try_one` for each of `messages` until it has succeeded.
  template <class Try>
  void complete(std::vector<Message>& messages, Try try_one);
  template <class Done>
  void wait_until(Done is_done);
  void leave_for_the_roll_call();

  Communicator ranks_;
  Device device_;
  std::int64_t item_bytes_;
  std::int64_t sent_bytes_;
  std::int64_t received_bytes_;
  std::int64_t lower_bytes_;
  Traffic traffic_;
  // A GPU's items pass through memory that MPI can take: the GPU's own, or else the host's.
  bool is_direct_;
  std::shared_ptr<std::byte> staging_;
  Messages sends_;
  Messages receives_;
  std::vector<MPI_Request> requests_;  ///< The receives' first.
};

}  // namespace sparsa::mpi
