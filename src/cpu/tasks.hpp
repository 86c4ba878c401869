// Parallel work in tasks of uneven cost, by threads that keep scratch memory of their own.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

namespace sparsa::cpu {

/// One thread's source of tasks. It starts with a contiguous share, because neighbouring tasks read
/// the same data and write the same pages, and then helps with the shares of the others.
class TaskQueue {
 public:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  TaskQueue(std::span<Share> shares, std::size_t own) : shares_(shares), own_(own) {}

  std::optional<std::int64_t> next();

 private:
  std::span<Share> shares_;
  std::size_t own_;
  std::size_t emptied_ = 0;
};

/// Calls `worker` once on each of at most `threads` threads; together they get the tasks
/// [0, count). If any of them throws, one such exception is rethrown when all have ended.
void run_workers(std::int64_t count, int threads, const std::function<void(TaskQueue&)>& worker);

/// Calls `body(task)` for each task in [0, count). It may throw.
template <class Body>
void for_each_task(std::int64_t count, int threads, Body body) {
  run_workers(count, threads, [&](TaskQueue& queue) {
    while (const auto task = queue.next()) body(*task);
  });
}

}  // namespace sparsa::cpu
