// Starting MPI, and what a rank learns of its host.

#include "mpi/ranks.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include <sparsa/error.hpp>

#include "mpi/gpu_aware.hpp"

namespace sparsa::mpi {
namespace {

/// The cores that this rank may use, over the ranks that may use some of them too.
int share_of_cores(MPI_Comm host) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  int count = 0;
  MPI_Comm_size(host, &count);
  std::vector<cpu_set_t> all(count);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, host);
  const auto rivals = std::ranges::count_if(all, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  });
  return std::max(1, CPU_COUNT(&own) / std::max(1, static_cast<int>(rivals)));
}

/// With less than MPI_THREAD_FUNNELED, a program has promised MPI to start no threads.
bool may_start_threads() {
  int level = 0;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_FUNNELED;
}

bool is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace

Session::Session() {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) throw InvalidArgument("MPI has been started already, and needs no Session");
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
}

Session::~Session() { MPI_Finalize(); }

Communicator::State::State(MPI_Comm callers) {
  if (!is_running()) throw InvalidArgument("MPI is not running; make an mpi::Session first");
  if (callers == MPI_COMM_NULL) throw InvalidArgument("the communicator is MPI_COMM_NULL");
  int has_two_groups = 0;
  MPI_Comm_test_inter(callers, &has_two_groups);
  if (has_two_groups != 0) throw InvalidArgument("the communicator is an intercommunicator");
  // The caller's error handler may let a call return.
  if (MPI_Comm_dup(callers, &handle) != MPI_SUCCESS) {
    throw Error("MPI cannot duplicate the communicator");
  }
  // After a failure of MPI itself, there is no way left to tell the other ranks.
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(handle, &rank);
  MPI_Comm_size(handle, &size);
  alarm = Alarm(handle);

  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(handle, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &rank_on_host);
  const int cores = share_of_cores(host);
  channels = Channels(handle, host);
  MPI_Comm_free(&host);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  set_cpu_threads(may_start_threads() ? std::min(cpu_threads(), cores) : 1);
}

Communicator::State::~State() {
  if (is_running()) MPI_Comm_free(&handle);
}

Communicator::Communicator(MPI_Comm ranks) : state_(std::make_shared<State>(ranks)) {}

int Communicator::rank() const { return state_->rank; }
int Communicator::size() const { return state_->size; }
bool Communicator::is_gpu_aware() const { return takes_device_memory(); }
bool Communicator::is_together() const { return state_->depth > 0; }
Traffic Communicator::traffic() const { return state_->traffic; }

Device Communicator::best_device() const {
  return gpu_count() == 0 ? Device::cpu() : Device::gpu(state_->rank_on_host % gpu_count());
}

}  // namespace sparsa::mpi
