#include "io/pipeline.hpp"

#include <omp.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

namespace sparsa::io {
namespace {

/// Runs `step` unless there is an error already. No exception may leave an OpenMP region.
template <class Step>
void attempt(std::exception_ptr& error, Step step) {
  if (error) return;
  try {
    step();
  } catch (...) {
    error = std::current_exception();
  }
}

class Pipeline {
 public:
  explicit Pipeline(const Stages& stages) : stages_(stages) {}

  void work(int worker) {
    std::exception_ptr error;
    while (const auto ticket = fetch(worker, error)) {
      attempt(error, [&] { stages_.convert(worker); });
      if (!commit(worker, *ticket, error)) return;
      attempt(error, [&] { stages_.finish(worker); });
    }
  }

  void rethrow() const {
    if (first_error_) std::rethrow_exception(first_error_);
  }

 private:
  /// A worker with an error gets a ticket too, so that the error waits for its turn.
  std::optional<std::int64_t> fetch(int worker, std::exception_ptr& error) {
    const std::scoped_lock lock(fetching_);
    bool fetched = false;
    if (!stopping_) attempt(error, [&] { fetched = stages_.fetch(worker); });
    if (!fetched) stopping_ = true;
    if (!fetched && !error) return std::nullopt;
    return tickets_++;
  }

  /// The next in line stays awake for a while, since waking it would take as long as a commit.
  void wait_for_turn(std::int64_t ticket) const {
    int patience = 1000;
    for (std::int64_t turn = turn_; turn != ticket; turn = turn_) {
      turn + 1 == ticket&& patience-- > 0 ? std::this_thread::yield() : turn_.wait(turn);
    }
  }

  bool commit(int worker, std::int64_t ticket, std::exception_ptr& error) {
    wait_for_turn(ticket);
    if (!first_error_) {
      attempt(error, [&] { stages_.commit(worker); });
      first_error_ = error;
    }
    const bool healthy = !first_error_;
    if (!healthy) stopping_ = true;
    ++turn_;
    turn_.notify_all();
    return healthy;
  }

  const Stages& stages_;
  std::atomic<bool> stopping_ = false;

  std::mutex fetching_;
  std::int64_t tickets_ = 0;

  std::atomic<std::int64_t> turn_ = 0;
  std::exception_ptr first_error_;  // Belongs to the worker whose turn it is.
};

}  // namespace

void run_pipeline(int workers, const Stages& stages) {
  Pipeline pipeline(stages);
#pragma omp parallel num_threads(workers) if (workers > 1)
  pipeline.work(omp_get_thread_num());
  pipeline.rethrow();
}

}  // namespace sparsa::io
