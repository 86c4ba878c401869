#include "mpi/exchange.hpp"

#include <algorithm>
#include <numeric>

#include "mpi/ranks.hpp"
#include "mpi/transfer.hpp"

namespace sparsa::mpi {
namespace {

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
  Transfer(*this, item_bytes, device).run(out, in, gap, device);
}

}  // namespace sparsa::mpi
