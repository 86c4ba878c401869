#include "mpi/transfer.hpp"

#include <algorithm>
#include <exception>

#include <sparsa/checks.hpp>

#include "mpi/ranks.hpp"

namespace sparsa::mpi {
namespace {

/// A longer run goes as several messages, which MPI keeps in order. It counts in `int`, and after a
/// failure a rank needs room for one that it drops.
constexpr std::int64_t longest_message = std::int64_t{1} << 24;

}  // namespace

Transfer::Messages::Messages(const std::vector<Run>& runs, std::int64_t item_bytes,
                             const Channels* channels) {
  for (const auto& [rank, items] : runs) {
    const bool is_near =
        channels != nullptr && channels->can_carry(rank, items.size() * item_bytes);
    const std::int64_t last = items.last * item_bytes;
    for (std::int64_t at = items.first * item_bytes; at < last; at += longest_message) {
      (is_near ? by_channel : by_mpi)
          .push_back({rank, at, static_cast<int>(std::min(longest_message, last - at))});
    }
  }
}

Transfer::Transfer(const Exchange& exchange, std::size_t item_bytes, Device device)
    : ranks_(exchange.communicator()),
      device_(device),
      item_bytes_(static_cast<std::int64_t>(item_bytes)),
      sent_bytes_(exchange.sent() * item_bytes_),
      received_bytes_(exchange.received() * item_bytes_),
      lower_bytes_(exchange.received_from_lower() * item_bytes_),
      is_direct_(device.is_gpu() && ranks_.is_gpu_aware()) {
  if (device.is_gpu()) {
    staging_ = part_steps::exportable_bytes(sent_bytes_ + received_bytes_,
                                            is_direct_ ? device : Device::cpu());
  }
  const bool all_on_hosts = ranks_.sum(is_direct_ ? 1 : 0) == 0;
  const Channels* const channels = all_on_hosts ? &ranks_.state().channels : nullptr;
  sends_ = {exchange.sends(), item_bytes_, channels};
  receives_ = {exchange.receives(), item_bytes_, channels};
  requests_.assign(sends_.by_mpi.size() + receives_.by_mpi.size(), MPI_REQUEST_NULL);
  for (const auto& [rank, items] : exchange.sends()) {
    if (rank == ranks_.rank()) continue;
    ++traffic_.messages;
    traffic_.bytes += items.size() * item_bytes_;
  }
}

void Transfer::leave_for_the_roll_call() {
  const int receives = static_cast<int>(receives_.by_mpi.size());
  for (MPI_Request& request : std::span(requests_).first(receives)) {
    if (request != MPI_REQUEST_NULL) MPI_Cancel(&request);
  }
  MPI_Waitall(receives, requests_.data(), MPI_STATUSES_IGNORE);
  try {
    ranks_.check();  // It throws, once all that was sent has been received.
  } catch (...) {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    throw;
  }
}

template <class Done>
void Transfer::wait_until(Done is_done) {
  constexpr int polls_a_look = 16;
  while (true) {
    for (int poll = 0; poll < polls_a_look; ++poll) {
      if (is_done()) return;
    }
    if (ranks_.state().alarm.is_heard()) leave_for_the_roll_call();
  }
}

template <class Try>
void Transfer::complete(std::vector<Message>& messages, Try try_one) {
  auto pending = messages.begin();
  wait_until([&] {
    for (auto message = pending; message != messages.end(); ++message) {
      if (try_one(*message)) std::iter_swap(message, pending++);
    }
    return pending == messages.end();
  });
}

void Transfer::start(const std::byte* out, Inbox in) {
  Communicator::State& ranks = ranks_.state();
  ranks.alarm.begin_transfer();
  ranks.traffic.messages += traffic_.messages;
  ranks.traffic.bytes += traffic_.bytes;
  MPI_Request* request = requests_.data();
  for (const Message& message : receives_.by_mpi) {
    MPI_Irecv(in.place_of(message), message.bytes, MPI_BYTE, message.rank, data_tag, ranks.handle,
              request++);
  }
  for (const auto& [rank, at, bytes] : sends_.by_mpi) {
    MPI_Isend(out + at, bytes, MPI_BYTE, rank, data_tag, ranks.handle, request++);
  }
  complete(sends_.by_channel, [&](const Message& message) {
    return ranks.channels.try_send(message.rank, std::span(out + message.at, message.bytes));
  });
}

void Transfer::finish(Inbox in) {
  Channels& channels = ranks_.state().channels;
  complete(receives_.by_channel, [&](const Message& message) {
    return channels.try_receive(message.rank, std::span(in.place_of(message), message.bytes));
  });
  if (requests_.empty()) return;
  wait_until([&] {
    int is_done = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &is_done,
                MPI_STATUSES_IGNORE);
    return is_done != 0;
  });
}

void Transfer::run(const void* out, void* in, std::int64_t gap, Device device,
                   const std::function<void()>& pack, const std::function<void()>& meanwhile) {
  std::exception_ptr error;
  const auto attempt = [&](const auto& step) {
    try {
      if (!error) step();
    } catch (...) {
      error = std::current_exception();
    }
  };

  const auto* const from = static_cast<const std::byte*>(out);
  const Inbox to{static_cast<std::byte*>(in), lower_bytes_, gap * item_bytes_};
  const Device stage = is_direct_ ? device : Device::cpu();
  attempt([&] {
    sparsa::detail::check_same_place(device_, device);
    pack();
    if (!staging_) return;
    copy(from, device, staging_.get(), stage, sent_bytes_);
    stage.synchronize();  // MPI knows no streams, and the last run's arrivals may still be read.
  });

  const Inbox inbox = staging_ ? Inbox{staging_.get() + sent_bytes_, 0, 0} : to;
  const auto travel = [&] {
    start(staging_ ? staging_.get() : from, inbox);
    attempt(meanwhile);
    finish(inbox);
  };
  part_steps::with_current(is_direct_ ? device_ : Device::cpu(), std::ref(travel));
  if (error) std::rethrow_exception(error);

  if (!staging_) return;
  const std::int64_t before_gap = gap == 0 ? received_bytes_ : lower_bytes_;
  copy(inbox.data, stage, to.data, device, before_gap);
  copy(inbox.data + before_gap, stage, to.data + before_gap + to.gap_bytes, device,
       received_bytes_ - before_gap);
}

}  // namespace sparsa::mpi
