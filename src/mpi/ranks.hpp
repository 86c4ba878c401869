// What the copies of a Communicator share.
#pragma once

#include <sparsa/mpi/communicator.hpp>

#include "mpi/alarm.hpp"
#include "mpi/channels.hpp"

namespace sparsa::mpi {

struct Communicator::State {
  explicit State(MPI_Comm callers);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  State(State&&) = delete;
  State& operator=(State&&) = delete;
  ~State();

  MPI_Comm handle = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  int rank_on_host = 0;
  int depth = 0;  ///< How many calls of `together` are under way.
  Traffic traffic;
  Alarm alarm;
  Channels channels;
};

}  // namespace sparsa::mpi
