// The ranks that share a matrix, and how they fail together.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <sparsa/device.hpp>

namespace sparsa::mpi {

/// Starts MPI and ends it, for a program that has no other use for it.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  Session(Session&&) = delete;
  Session& operator=(Session&&) = delete;
  ~Session();
};

/// The vectors and matrix rows that one rank has sent to others.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
};

/// A handle to a duplicate of the caller's communicator, so that their messages never meet.
/// Operands that are used together come from copies of one handle.
class Communicator {
 public:
  /// Unless OMP_NUM_THREADS is set, this lowers `cpu_threads()` to the rank's share of its cores,
  /// or to one where MPI was started with MPI_THREAD_SINGLE.
  explicit Communicator(MPI_Comm ranks);

  // These ask nothing of other ranks.
  int rank() const;
  int size() const;
  /// The ranks of a host take its GPUs in turn. The CPU where there is none.
  Device best_device() const;
  /// Whether MPI is handed device memory: where it says that it takes it, or as
  /// SPARSA_MPI_GPU_AWARE=0 or 1 decides.
  bool is_gpu_aware() const;
  /// Whether a call of `together` is under way.
  bool is_together() const;
  Traffic traffic() const;
  friend bool operator==(const Communicator&, const Communicator&) = default;

  /// Runs `work`, which may call anything of sparsa::mpi. If it throws on any rank, this call
  /// throws on all of them, with the first such rank's message and its type of sparsa::Error.
  template <class Work>
  auto together(Work work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      run_together(std::ref(work));
    } else {
      std::optional<decltype(work())> result;
      run_together([&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  /// Waits for all ranks, and leaves the enclosing `together` if one of them has. Put it before
  /// your own calls of MPI there.
  void check() const { sum(std::span<double>()); }

  /// Replaces each number by its sum over the ranks.
  void sum(std::span<double> numbers) const;
  std::int64_t sum(std::int64_t number) const;

  /// What each rank has passed, by rank.
  template <class Plain>
    requires std::is_trivially_copyable_v<Plain>
  std::vector<Plain> from_each(const Plain& own) const {
    std::vector<Plain> all(size());
    gather_bytes(&own, all.data(), sizeof(Plain));
    return all;
  }

  std::string from_first(std::string text) const;

  struct State;
  State& state() const { return *state_; }

 private:
  void run_together(const std::function<void()>& work) const;
  void gather_bytes(const void* own, void* all, int bytes) const;

  std::shared_ptr<State> state_;
};

}  // namespace sparsa::mpi
