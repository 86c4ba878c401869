// How a rank that has failed stops those that wait for its messages, so that a transfer needs no
// roll call. It tells every rank how many transfers it has finished. They finish those too, and
// leave any later one for the roll call, in which it waits.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

namespace sparsa::mpi {

enum Tag : std::uint8_t { data_tag, alarm_tag, last_message_tag };

class Alarm {
 public:
  Alarm() = default;
  explicit Alarm(MPI_Comm ranks);

  void begin_transfer() { ++transfers_; }

  void raise();

  /// Whether a rank has failed before the present transfer. Lets MPI make progress.
  bool is_heard();

  /// Receives and drops all messages that are under way. Every rank calls it after a failure.
  void clear() noexcept;

 private:
  void tell_all(Tag tag, MPI_Request* requests) const;

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int size_ = 0;
  std::int64_t transfers_ = 0;
  std::int64_t last_transfer_ = INT64_MAX;  ///< That all ranks will finish.
  std::vector<MPI_Request> requests_;       ///< Held ready, since memory may be what has failed.
};

}  // namespace sparsa::mpi
