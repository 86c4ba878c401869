// Which rank has which rows.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <sparsa/mpi/communicator.hpp>
#include <sparsa/parts.hpp>

namespace sparsa::mpi {

using part_steps::Window;

/// Gives each rank a run of the indices below `size()`, in the order of the ranks. A run may be
/// empty. Cheap to copy. Only making one involves other ranks.
class Partition {
 public:
  /// Of nothing, over no ranks.
  Partition() = default;

  static Partition even(const Communicator& ranks, std::int64_t size);
  static Partition of_counts(const Communicator& ranks, std::int64_t own_count);

  /// Runs of nearly equal work. `work_before(i)` is what this rank knows of the work of the indices
  /// below i; the ranks' answers add up.
  static Partition balanced(const Communicator& ranks, std::int64_t size,
                            const std::function<double(std::int64_t)>& work_before);

  /// Throws InvalidArgument if there is none.
  const Communicator& communicator() const;

  std::int64_t size() const { return state_ ? state_->starts.back() : 0; }
  Window of(int rank) const { return {state_->starts[rank], state_->starts[rank + 1]}; }
  Window own() const { return of(communicator().rank()); }
  int owner(std::int64_t index) const;

  friend bool operator==(const Partition& a, const Partition& b) {
    return a.state_ == b.state_ || (a.state_ && b.state_ && *a.state_ == *b.state_);
  }

 private:
  struct State {
    Communicator ranks;
    std::vector<std::int64_t> starts;

    bool operator==(const State&) const = default;
  };

  Partition(const Communicator& ranks, std::vector<std::int64_t> starts);

  std::shared_ptr<const State> state_;
};

namespace detail {

/// Throws InvalidArgument, in which `what` names the two, unless they are equal.
void check_same_parts(const Partition& a, const Partition& b, const char* what);

/// Throws InvalidArgument unless all ranks pass the same number.
void check_agreed(const Communicator& ranks, std::int64_t number, const char* what);

}  // namespace detail
}  // namespace sparsa::mpi
