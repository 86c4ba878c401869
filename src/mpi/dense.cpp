#include <sparsa/mpi/dense.hpp>

#include <cmath>

#include "core/instantiate.hpp"
#include "mpi/exchange.hpp"
#include "mpi/triplets.hpp"

namespace sparsa::mpi::detail {

double combined_norm(const Communicator& ranks, double own) {
  double norm = 0;
  // Unlike hypot, a norm of NaN and infinity is NaN.
  for (const double part : ranks.from_each(own)) {
    norm = std::isnan(norm + part) ? norm + part : std::hypot(norm, part);
  }
  return norm;
}

template <Value T>
sparsa::Dense<T> moved_rows(DenseView<const T> x, const Partition& from, const Partition& to) {
  const Exchange exchange = Exchange::between(from, to);
  const sparsa::Dense<T> packed(x, x.device(), Layout::row_major);
  auto moved = sparsa::Dense<T>::uninitialized(exchange.received(), x.cols(), x.device());
  exchange.run(packed.data(), moved.data(), 0, x.cols() * sizeof(T), x.device());
  return moved;
}

template <Value T>
sparsa::Dense<T> moved_columns(DenseView<const T> x, const Partition& from, const Partition& to) {
  return from.communicator().together([&] {
    sparsa::detail::check_length("the rows of the transpose", to.size(), x.cols());
    const auto swapped = [](std::int64_t row, std::int64_t col) { return std::pair(col, row); };
    return assemble_dense(to, from.size(), elements_of(from, x, swapped)).to(x.device());
  });
}

#define SPARSA_INSTANTIATE(T)                                                                   \
  template sparsa::Dense<T> moved_rows(DenseView<const T>, const Partition&, const Partition&); \
  template sparsa::Dense<T> moved_columns(DenseView<const T>, const Partition&, const Partition&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi::detail
