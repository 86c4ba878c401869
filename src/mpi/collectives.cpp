// Every collective opens with a roll call: one small sum, always of the same length. A rank that
// has thrown skips to the end of its `together` and answers the next roll call from there,
// whichever that is, so the others learn of it before they could wait for it. Its alarm fetches
// those that are in a transfer.

#include <algorithm>
#include <array>
#include <climits>
#include <new>
#include <numeric>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "mpi/ranks.hpp"

namespace sparsa::mpi {
namespace {

/// How many ranks have failed, and then room for a solver's inner products.
using RollCall = std::array<double, 9>;

template <class... Errors>
struct Kinds {
  static int of(const std::exception& error) {
    const std::array is{(dynamic_cast<const Errors*>(&error) != nullptr)...};
    return static_cast<int>(std::ranges::find(is, true) - is.begin());
  }

  [[noreturn]] static void raise(int kind, const std::string& message) {
    ((kind-- == 0 ? throw Errors(message) : void()), ...);
    throw Error(message);
  }
};
using Kind =
    Kinds<InvalidArgument, IndexOverflow, OutOfMemory, DeviceError, FileError, FormatError>;

/// Takes each rank out to the `together` in which the failure was. It is no std::exception, so that
/// no handler on the way keeps a rank inside.
struct Failure {
  int depth = INT_MAX;
  int kind = -1;
  std::string message;
  bool names_rank = true;
};

Failure current_failure(int depth) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return {depth, Kind::of(OutOfMemory("")), "out of memory on cpu"};
  } catch (const FormatError& error) {
    return {depth, Kind::of(error), error.what(), false};
  } catch (const std::exception& error) {
    return {depth, Kind::of(error), error.what()};
  } catch (...) {
    return {depth, -1, "an exception of unknown type"};
  }
}

/// Calls `post(first, count)` for pieces whose counts fit MPI's `int`.
template <class Element, class Post>
void in_pieces(std::span<Element> all, Post post) {
  for (std::size_t at = 0; at < all.size(); at += INT_MAX) {
    post(&all[at], static_cast<int>(std::min<std::size_t>(INT_MAX, all.size() - at)));
  }
}

std::int64_t length_on(MPI_Comm ranks, int root, const std::string& text) {
  std::int64_t length = std::ssize(text);
  MPI_Bcast(&length, 1, MPI_INT64_T, root, ranks);
  return length;
}

void broadcast(MPI_Comm ranks, int root, std::span<char> text) {
  in_pieces(text, [&](char* first, int count) { MPI_Bcast(first, count, MPI_CHAR, root, ranks); });
}

/// Throws, on all ranks, the outermost failure that any has.
void call_roll(Communicator::State& ranks, RollCall& sums, Failure failure = {}) {
  sums[0] = failure.depth == INT_MAX ? 0 : 1;
  if (sums[0] != 0) ranks.alarm.raise();
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_DOUBLE, MPI_SUM, ranks.handle);
  if (sums[0] == 0) return;

  ranks.alarm.clear();
  ranks.channels.clear();
  std::array first{failure.depth, ranks.rank};
  MPI_Allreduce(MPI_IN_PLACE, first.data(), 1, MPI_2INT, MPI_MINLOC, ranks.handle);
  const auto [depth, rank] = first;
  if (failure.names_rank && sums[0] < ranks.size) {
    failure.message += fmt::format(" (on rank {})", rank);
  }
  failure.depth = depth;
  MPI_Bcast(&failure.kind, 1, MPI_INT, rank, ranks.handle);
  failure.message.resize(length_on(ranks.handle, rank, failure.message));
  broadcast(ranks.handle, rank, failure.message);
  throw std::move(failure);
}

}  // namespace

void Communicator::run_together(const std::function<void()>& work) const {
  const int depth = ++state_->depth;
  try {
    Failure own;
    try {
      work();
    } catch (const Failure&) {
      throw;
    } catch (...) {
      own = current_failure(depth);
    }
    RollCall sums{};
    call_roll(*state_, sums, std::move(own));
  } catch (const Failure& failure) {
    --state_->depth;
    if (failure.depth < depth) throw;
    // A launcher kills all ranks once one has left, so each must have cleaned up by then.
    MPI_Barrier(state_->handle);
    Kind::raise(failure.kind, failure.message);
  }
  --state_->depth;
}

void Communicator::sum(std::span<double> numbers) const {
  RollCall sums{};
  const bool fits = numbers.size() < sums.size();
  if (fits) std::ranges::copy(numbers, sums.begin() + 1);
  call_roll(*state_, sums);
  if (fits) {
    std::copy_n(sums.begin() + 1, numbers.size(), numbers.begin());
  } else {
    in_pieces(numbers, [&](double* first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, first, count, MPI_DOUBLE, MPI_SUM, state_->handle);
    });
  }
}

std::int64_t Communicator::sum(std::int64_t number) const {
  // Doubles add these two halves exactly.
  constexpr std::int64_t base = std::int64_t{1} << 32;
  const auto [high, low] = std::div(number, base);
  std::array halves{static_cast<double>(high), static_cast<double>(low)};
  sum(halves);
  return static_cast<std::int64_t>(halves[0]) * base + static_cast<std::int64_t>(halves[1]);
}

void Communicator::gather_bytes(const void* own, void* all, int bytes) const {
  check();
  MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, state_->handle);
}

std::string Communicator::from_first(std::string text) const {
  check();
  together([&] { text.resize(length_on(state_->handle, 0, text)); });
  broadcast(state_->handle, 0, text);
  return text;
}

}  // namespace sparsa::mpi
