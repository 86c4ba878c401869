#include "portable/norm.hpp"

#include "portable/sum_of_squares.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, RealValue R>
R norm(Backend backend, const R* values, std::int64_t count) {
  const SumOfSquares sum =
      reduce(backend, count, SumOfSquares{}, Plus{},
             [=] SPARSA_KERNEL(std::int64_t k) { return SumOfSquares::of(values[k]); });
  return static_cast<R>(sum.root());
}

template float norm(Target, const float*, std::int64_t);
template double norm(Target, const double*, std::int64_t);

}  // namespace sparsa::portable
