#include "mpi/alarm.hpp"

#include <algorithm>
#include <cstddef>

namespace sparsa::mpi {

Alarm::Alarm(MPI_Comm ranks) : ranks_(ranks) {
  MPI_Comm_size(ranks, &size_);
  requests_.assign(std::size_t{2} * size_, MPI_REQUEST_NULL);
}

void Alarm::tell_all(Tag tag, MPI_Request* requests) const {
  for (int rank = 0; rank < size_; ++rank) {
    MPI_Isend(&transfers_, sizeof transfers_, MPI_BYTE, rank, tag, ranks_, requests + rank);
  }
}

void Alarm::raise() { tell_all(alarm_tag, requests_.data()); }

bool Alarm::is_heard() {
  int has_come = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Improbe(MPI_ANY_SOURCE, alarm_tag, ranks_, &has_come, &message, MPI_STATUS_IGNORE);
  if (has_come != 0) {
    std::int64_t finished = 0;
    MPI_Mrecv(&finished, sizeof finished, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    last_transfer_ = std::min(last_transfer_, finished);
  }
  return transfers_ > last_transfer_;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a rank that cannot go on here has to end the job.
void Alarm::clear() noexcept {
  // A send cannot be cancelled, but messages between two ranks keep their order.
  tell_all(last_message_tag, requests_.data() + size_);
  std::vector<std::byte> dropped;
  for (int rank = 0; rank < size_; ++rank) {
    MPI_Status status{};
    do {
      MPI_Probe(rank, MPI_ANY_TAG, ranks_, &status);
      int bytes = 0;
      MPI_Get_count(&status, MPI_BYTE, &bytes);
      dropped.resize(bytes);
      MPI_Recv(dropped.data(), bytes, MPI_BYTE, rank, status.MPI_TAG, ranks_, MPI_STATUS_IGNORE);
    } while (status.MPI_TAG != last_message_tag);
  }
  MPI_Waitall(2 * size_, requests_.data(), MPI_STATUSES_IGNORE);
  transfers_ = 0;
  last_transfer_ = INT64_MAX;
}

}  // namespace sparsa::mpi
