// Blocks run one after another. Within a block, a fiber runs thread after thread until one has to
// wait; that thread keeps the fiber, and another fiber goes on. The threads that were woken last
// run first, so a team races as far ahead of the others as the barriers allow: the order in which a
// missing barrier does the most harm. The seed decides which team and which lane that is.

#include "emulator/scheduler.hpp"

#include <sanitizer/common_interface_defs.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <random>
#include <vector>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include "emulator/hardware.hpp"
#include "emulator/shared_memory.hpp"

namespace sparsa::emulator {
namespace {

using boost::context::fiber;

/// AddressSanitizer writes its reports on the stack of the thread at fault.
constexpr std::size_t stack_bytes = std::size_t{256} * 1024;

[[noreturn]] void abort_kernel(const char* reason) {
  std::fprintf(stderr, "emulated GPU, thread %u of block %u: %s\n", threadIdx.x, blockIdx.x,
               reason);
  __sanitizer_print_stack_trace();
  std::abort();
}

/// [0, count) in a random order that keeps each aligned group of a power of two together.
class Permutation {
 public:
  Permutation() = default;
  Permutation(unsigned count, unsigned random)
      : count_(count), left_(count), flip_(random & (std::bit_ceil(count) - 1)) {}

  bool empty() const { return left_ == 0; }

  unsigned take() {
    while ((step_ ^ flip_) >= count_) ++step_;
    --left_;
    return step_++ ^ flip_;
  }

 private:
  unsigned count_ = 0;
  unsigned left_ = 0;
  unsigned flip_ = 0;
  unsigned step_ = 0;
};

class Scheduler {
 public:
  Scheduler() { idle_.reserve(most_threads + 1); }  // `switch_to` holds on to an element.

  void run_grid(gpu::LaunchShape shape, Kernel kernel) {
    kernel_ = kernel;
    lanes_in_warp = hardware().lanes;
    gridDim.x = static_cast<unsigned>(shape.blocks);
    blockDim.x = shape.threads;
    for (Permutation blocks = permutation(gridDim.x); !blocks.empty();) {
      blockIdx.x = blocks.take();
      unstarted_ = permutation(blockDim.x);
      unfinished_ = blockDim.x;
      spoil_dynamic_shared_memory();
      run_another(host_);
    }
  }

  bool meet_block(bool vote) {
    Thread& self = threads_[threadIdx.x];
    self.at_barrier = true;
    barrier_vote_ |= vote;
    ++at_barrier_;
    open_barrier_if_full();
    wait();
    return self.result != 0;
  }

  std::uint64_t meet_lanes(Collective collective, std::uint64_t members, std::uint32_t word,
                           unsigned source) {
    const unsigned lane = threadIdx.x & (lanes_in_warp - 1);
    if ((members >> lane & 1U) == 0) abort_kernel("a lane is missing from its own mask");
    const unsigned size = std::popcount(members);
    const unsigned first = threadIdx.x & ~(size - 1);
    if (!std::has_single_bit(size) || members != ~0ULL >> (64 - size) << (lane & ~(size - 1))) {
      abort_kernel("the lanes in a mask are not an aligned group");
    }

    Thread& self = threads_[threadIdx.x];
    self.word = word;
    self.source = threadIdx.x - lane + source;
    Meeting& meeting = meetings_[(most_threads + first) >> std::countr_zero(size)];
    if (meeting.present++ == 0) meeting.collective = collective;
    if (meeting.collective != collective) abort_kernel("the lanes of a team make different calls");
    if (meeting.present == size) {
      meeting.present = 0;
      hand_out_results(collective, members, first, size);
    }
    wait();
    return self.result;
  }

  void maybe_give_way() {
    if (random_() % 8 != 0) return;
    postponed_.push_back(threadIdx.x);
    wait();
  }

 private:
  struct Thread {
    fiber waiting;
    std::uint64_t result = 0;
    std::uint32_t word = 0;
    unsigned source = 0;
    bool at_barrier = false;
  };

  struct Meeting {
    unsigned present = 0;
    Collective collective = Collective::sync;
  };

  Permutation permutation(unsigned count) { return {count, static_cast<unsigned>(random_())}; }

  void hand_out_results(Collective collective, std::uint64_t members, unsigned first,
                        unsigned size) {
    std::uint64_t votes = ~members;  // The other lanes' bits are unspecified.
    if (collective == Collective::ballot) {
      for (unsigned id = first; id < first + size; ++id) {
        if (threads_[id].word != 0) votes |= 1ULL << (id & (lanes_in_warp - 1));
      }
    }
    for (Permutation ranks = permutation(size); !ranks.empty();) {
      Thread& thread = threads_[ready_.emplace_back(first + ranks.take())];
      const std::uint32_t word =
          thread.source - first < size ? threads_[thread.source].word : garbage;
      thread.result = collective == Collective::ballot ? votes : word;
    }
  }

  void open_barrier_if_full() {
    if (at_barrier_ == 0 || at_barrier_ < unfinished_) return;
    for (Permutation ids = permutation(blockDim.x); !ids.empty();) {
      const unsigned id = ids.take();
      if (!std::exchange(threads_[id].at_barrier, false)) continue;
      threads_[id].result = barrier_vote_ ? 1 : 0;
      ready_.push_back(id);
    }
    at_barrier_ = 0;
    barrier_vote_ = false;
  }

  void wait() {
    run_another(threads_[threadIdx.x].waiting);
    if (deadlocked_) abort_kernel("deadlock: it waits for a lane of its team that never calls");
  }

  /// Leaves the running fiber in `place` and goes on with whatever is next.
  void run_another(fiber& place) {
    if (ready_.empty()) {
      if (unfinished_ == 0) return switch_to(host_, place);
      if (!unstarted_.empty()) return start_threads(place);
      ready_.push_back(postponed_.empty() ? stuck_thread() : take_postponed());
    }
    threadIdx.x = ready_.back();
    ready_.pop_back();
    fiber& next = threads_[threadIdx.x].waiting;
    if (&next != &place) switch_to(next, place);
  }

  unsigned take_postponed() {
    const unsigned id = postponed_.front();
    postponed_.pop_front();
    return id;
  }

  /// The thread that is woken to report a deadlock, so that the report has its stack.
  unsigned stuck_thread() {
    deadlocked_ = true;
    for (unsigned id = 0; id < blockDim.x; ++id) {
      if (threads_[id].waiting && !threads_[id].at_barrier) return id;
    }
    return threadIdx.x;
  }

  void start_threads(fiber& place) {
    fiber worker;
    if (idle_.empty()) {
      // Stacks of one size would all begin in the same few sets of the cache.
      const std::size_t stagger = random_() % 64 * 64;
      boost::context::protected_fixedsize_stack allocator(stack_bytes);
      const boost::context::stack_context stack = allocator.allocate();
      const boost::context::preallocated top(static_cast<char*>(stack.sp) - stagger,
                                             stack.size - stagger, stack);
      worker = fiber(std::allocator_arg, top, allocator,
                     [this](fiber&& previous) -> fiber { work(std::move(previous)); });
    } else {
      worker = std::move(idle_.back());
      idle_.pop_back();
    }
    switch_to(worker, place);
  }

  [[noreturn]] void work(fiber previous) {
    *place_of_previous_ = std::move(previous);
    while (true) {
      while (ready_.empty() && !unstarted_.empty()) {
        threadIdx.x = unstarted_.take();
        kernel_.call(kernel_.arguments);
        --unfinished_;
        open_barrier_if_full();
      }
      run_another(idle_.emplace_back());
    }
  }

  void switch_to(fiber& next, fiber& place) {
    place_of_previous_ = &place;
    fiber previous = std::move(next).resume();
    place_of_previous_->swap(previous);
  }

  std::minstd_rand random_{hardware().seed};
  Kernel kernel_{};

  std::array<Thread, most_threads> threads_;
  Permutation unstarted_;
  std::vector<unsigned> ready_;
  std::deque<unsigned> postponed_;
  unsigned unfinished_ = 0;
  bool deadlocked_ = false;

  /// One for each aligned group of threads, numbered as the nodes of a binary heap.
  std::array<Meeting, std::size_t{2} * most_threads> meetings_;
  unsigned at_barrier_ = 0;
  bool barrier_vote_ = false;

  fiber host_;
  std::vector<fiber> idle_;
  fiber* place_of_previous_ = nullptr;
};

// Never destroyed: that would unwind stacks which AddressSanitizer does not know.
Scheduler* scheduler = nullptr;

}  // namespace

void run_grid(gpu::LaunchShape shape, Kernel kernel) {
  if (scheduler == nullptr) scheduler = new Scheduler;
  scheduler->run_grid(shape, kernel);
}

bool meet_block(bool vote) { return scheduler->meet_block(vote); }

std::uint64_t meet_lanes(Collective collective, std::uint64_t members, std::uint32_t word,
                         unsigned source) {
  return scheduler->meet_lanes(collective, members, word, source);
}

void maybe_give_way() { scheduler->maybe_give_way(); }

}  // namespace sparsa::emulator
