#include <sparsa/mpi/partition.hpp>

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <sparsa/error.hpp>

namespace sparsa::mpi {
namespace {

void check_count(std::int64_t count) {
  if (count < 0) throw InvalidArgument(fmt::format("{} rows cannot be spread over ranks", count));
}

}  // namespace

Partition::Partition(const Communicator& ranks, std::vector<std::int64_t> starts)
    : state_(std::make_shared<State>(State{ranks, std::move(starts)})) {}

Partition Partition::even(const Communicator& ranks, std::int64_t size) {
  detail::check_agreed(ranks, size, "size");
  check_count(size);
  return of_counts(ranks, size / ranks.size() + (ranks.rank() < size % ranks.size() ? 1 : 0));
}

Partition Partition::of_counts(const Communicator& ranks, std::int64_t own_count) {
  std::vector<std::int64_t> starts = ranks.from_each(own_count);
  std::ranges::for_each(starts, check_count);
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
  return {ranks, std::move(starts)};
}

Partition Partition::balanced(const Communicator& ranks, std::int64_t size,
                              const std::function<double(std::int64_t)>& work_before) {
  detail::check_agreed(ranks, size, "size");
  check_count(size);
  return ranks.together([&] {
    double total = work_before(size);
    ranks.sum(std::span(&total, 1));
    // One bisection for each boundary between two ranks, all in step.
    const int count = ranks.size();
    std::vector<std::int64_t> low(count + 1, 0);
    std::vector<std::int64_t> high(count + 1, size);
    high.front() = 0;
    low.back() = size;
    std::vector<double> work(count);
    while (low != high) {
      for (int r = 1; r < count; ++r) work[r] = work_before(std::midpoint(low[r], high[r]));
      ranks.sum(work);
      for (int r = 1; r < count; ++r) {
        const std::int64_t middle = std::midpoint(low[r], high[r]);
        if (work[r] * count < total * r) {
          low[r] = std::min(middle + 1, high[r]);
        } else {
          high[r] = middle;
        }
      }
    }
    return Partition(ranks, std::move(low));
  });
}

const Communicator& Partition::communicator() const {
  if (!state_) throw InvalidArgument("a default-constructed or moved-from operand has no ranks");
  return state_->ranks;
}

int Partition::owner(std::int64_t index) const {
  const auto& starts = state_->starts;
  return static_cast<int>(std::ranges::upper_bound(starts, index) - starts.begin()) - 1;
}

void detail::check_same_parts(const Partition& a, const Partition& b, const char* what) {
  if (a.communicator() != b.communicator()) {
    throw InvalidArgument(fmt::format("{} belong to different mpi::Communicator objects", what));
  }
  if (a == b) return;
  if (a.size() != b.size()) {
    throw InvalidArgument(fmt::format("{} differ in number: {} and {}", what, a.size(), b.size()));
  }
  throw InvalidArgument(
      fmt::format("{} are spread over the ranks in different ways; use redistribute", what));
}

void detail::check_agreed(const Communicator& ranks, std::int64_t number, const char* what) {
  const auto [least, most] = std::ranges::minmax(ranks.from_each(number));
  if (least == most) return;
  throw InvalidArgument(
      fmt::format("the ranks disagree on the {}: it goes from {} to {}", what, least, most));
}

}  // namespace sparsa::mpi
