#include "mpi/exchange.hpp"

#include <algorithm>
#include <exception>
#include <numeric>

#include <sparsa/checks.hpp>

#include "mpi/ranks.hpp"

namespace sparsa::mpi {
namespace {

/// MPI counts in `int`, so a longer run goes as several messages, which MPI keeps in order.
constexpr std::int64_t longest_message = std::int64_t{1} << 30;

std::vector<Run> runs_of(const std::vector<std::int64_t>& counts) {
  std::vector<Run> runs;
  std::int64_t first = 0;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) runs.push_back({rank, {first, first + counts[rank]}});
    first += counts[rank];
  }
  return runs;
}

}  // namespace

Exchange::Exchange(const Communicator& ranks, const std::vector<std::int64_t>& counts)
    : ranks_(ranks), sends_(runs_of(counts)) {
  std::vector<std::int64_t> incoming(ranks.size());
  ranks.check();
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, incoming.data(), 1, MPI_INT64_T,
               ranks.state().handle);
  receives_ = runs_of(incoming);
}

Exchange Exchange::between(const Partition& from, const Partition& to) {
  if (from.size() != to.size() || from.communicator() != to.communicator()) {
    detail::check_same_parts(from, to, "the old and the new rows");
  }
  const Window own = from.own();
  std::vector<std::int64_t> counts(to.communicator().size());
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    const Window theirs = to.of(rank);
    counts[rank] = std::clamp(theirs.last, own.first, own.last) -
                   std::clamp(theirs.first, own.first, own.last);
  }
  return {from.communicator(), counts};
}

Exchange Exchange::reversed() const {
  Exchange result = *this;
  result.sends_.swap(result.receives_);
  return result;
}

template <Index I>
Exchange Exchange::expanded(const I* lengths) const {
  std::vector<std::int64_t> counts(ranks_.size());
  for (const auto& [rank, items] : sends_) {
    counts[rank] = std::accumulate(lengths + items.first, lengths + items.last, std::int64_t{0});
  }
  return {ranks_, counts};
}

template Exchange Exchange::expanded(const std::int32_t*) const;
template Exchange Exchange::expanded(const std::int64_t*) const;

std::int64_t Exchange::received_from_lower() const {
  const auto higher = std::ranges::lower_bound(receives_, ranks_.rank(), {}, &Run::rank);
  return higher == receives_.end() ? received() : higher->items.first;
}

void Exchange::run(const void* out, void* in, std::int64_t gap, std::size_t item_bytes,
                   Device device) const {
  Transfer transfer(*this, item_bytes, device);
  ranks_.check();
  transfer.run(out, in, gap, device, [] {}, [] {});
}

template <class Post>
void Transfer::for_each_message(const std::vector<Run>& runs, Post post) const {
  for (const auto& [rank, items] : runs) {
    const std::int64_t last = items.last * item_bytes_;
    for (std::int64_t at = items.first * item_bytes_; at < last; at += longest_message) {
      post(rank, at, static_cast<int>(std::min(longest_message, last - at)));
    }
  }
}

Transfer::Transfer(Exchange exchange, std::size_t item_bytes, Device device)
    : exchange_(std::move(exchange)),
      item_bytes_(static_cast<std::int64_t>(item_bytes)),
      device_(device),
      is_staged_(device.is_gpu() && !exchange_.ranks_.is_gpu_aware()) {
  if (is_staged_) {
    staged_out_ = {exchange_.sent() * item_bytes_, Device::cpu()};
    staged_in_ = {exchange_.received() * item_bytes_, Device::cpu()};
  }
  const auto count = [&](auto...) { requests_.push_back(MPI_REQUEST_NULL); };
  for_each_message(exchange_.sends_, count);
  for_each_message(exchange_.receives_, count);
}

void Transfer::run(const void* out, void* in, std::int64_t gap, Device device,
                   const std::function<void()>& pack, const std::function<void()>& meanwhile) {
  Communicator::State& ranks = exchange_.ranks_.state();
  const Device host = Device::cpu();
  std::exception_ptr error;
  const auto attempt = [&](const auto& step) {
    try {
      if (!error) step();
    } catch (...) {
      error = std::current_exception();
    }
  };

  const auto* from = static_cast<const std::byte*>(out);
  auto* const to = static_cast<std::byte*>(in);
  attempt([&] {
    sparsa::detail::check_same_place(device_, device);
    pack();
    copy(from, device, staged_out_.data(), host, staged_out_.size());
    // MPI knows no streams, and earlier work may still read `in`.
    if (!is_staged_ && !requests_.empty()) device.synchronize();
  });
  if (is_staged_) from = staged_out_.data();

  const std::int64_t lower = exchange_.received_from_lower() * item_bytes_;
  std::byte* const after_gap = to + gap * item_bytes_;
  const auto travel = [&] {
    MPI_Request* request = requests_.data();
    for_each_message(exchange_.receives_, [&](int rank, std::int64_t at, int bytes) {
      std::byte* const direct = at < lower ? to : after_gap;
      MPI_Irecv((is_staged_ ? staged_in_.data() : direct) + at, bytes, MPI_BYTE, rank, 0,
                ranks.handle, request++);
    });
    for_each_message(exchange_.sends_, [&](int rank, std::int64_t at, int bytes) {
      MPI_Isend(from + at, bytes, MPI_BYTE, rank, 0, ranks.handle, request++);
      if (rank == ranks.rank) return;
      ++ranks.traffic.messages;
      ranks.traffic.bytes += bytes;
    });
    attempt(meanwhile);
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  };
  parts::with_current(is_staged_ ? host : device_, std::ref(travel));
  if (error) std::rethrow_exception(error);

  if (!is_staged_) return;
  copy(staged_in_.data(), host, to, device, lower);
  copy(staged_in_.data() + lower, host, after_gap + lower, device, staged_in_.size() - lower);
}

}  // namespace sparsa::mpi
