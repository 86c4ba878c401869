#include "cpu/tasks.hpp"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace sparsa::cpu {

std::optional<std::int64_t> TaskQueue::next() {
  for (; emptied_ < shares_.size(); ++emptied_) {
    Share& share = shares_[(own_ + emptied_) % shares_.size()];
    // Looking leaves the cache line shared, where taking would have all threads queue for it.
    if (share.next.load(std::memory_order_relaxed) >= share.end) continue;
    const std::int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
    if (task < share.end) return task;
  }
  return std::nullopt;
}

void run_workers(std::int64_t count, int threads, const std::function<void(TaskQueue&)>& worker) {
  threads = static_cast<int>(std::clamp<std::int64_t>(count, 1, threads));
  std::vector<TaskQueue::Share> shares(threads);
  for (int t = 0; t < threads; ++t) {
    shares[t].next = count * t / threads;
    shares[t].end = count * (t + 1) / threads;
  }
  if (threads == 1) {
    TaskQueue queue(shares, 0);
    return worker(queue);
  }

  // OpenMP may grant fewer threads, as within a caller's parallel region. They then do all shares.
  std::exception_ptr failure;
#pragma omp parallel
  try {
    TaskQueue queue(shares, omp_get_thread_num());
    if (omp_get_thread_num() < threads) worker(queue);
  } catch (...) {
    for (TaskQueue::Share& share : shares) share.next = share.end;
#pragma omp critical(sparsa_failure)
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sparsa::cpu
